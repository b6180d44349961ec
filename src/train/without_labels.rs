//! The model that ranks transfers while there are no labels: by how unusual their entities' behaviour is.

use anyhow::Result;

use super::metrics::threshold_for_top;
use super::spec;
use super::threshold::SHARE_WITHOUT_LABELS;
use crate::data::Dataset;
use crate::features::{Inputs, Profile};
use crate::model::{Calibration, Compute, Model, Rarity, Recipe, device::DeviceChoice};
use crate::progress::Progress;
use crate::read::{Mapping, ReadOptions};

/// `None` unless the rows are transfers or have times, and name entities that could show anything.
#[tracing::instrument(name = "rank_without_labels", skip_all)]
pub fn model_without_labels(
    data: &Dataset,
    options: &ReadOptions,
    progress: &Progress,
) -> Result<Option<Model>> {
    let spec = spec::of_signs(data, options);
    if spec.signs.is_empty() {
        return Ok(None);
    }
    let rows = Profile::sample(0..data.node_count());
    let inputs = Inputs::streamed(data, &spec, progress)?;
    let inputs = inputs.holding(&rows, progress);
    let mut model = Model {
        recipe: Recipe::default(),
        members: vec![Rarity::fit(&inputs, &rows).into_member()],
        spec,
        calibration: Calibration { weights: vec![1.0], bias: 0.0 },
        threshold: 1.0,
        only_ranks: true,
        own_labels: None,
        mapping: Mapping::default(),
        profile: None,
    };
    let scores = model.score(&inputs, &rows, Compute::new(DeviceChoice::Cpu, None)?, &Progress::hidden())?;
    model.threshold =
        threshold_for_top(&scores, (scores.len() as f64 * SHARE_WITHOUT_LABELS).ceil() as usize);
    Ok(Some(model))
}
