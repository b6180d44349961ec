//! Chooses among groups of features by what each adds on validation, in one quick fit on a sample.

use anyhow::Result;

use super::rows::Sampler;
use super::split::Split;
use crate::data::{Dataset, Entity};
use crate::features::{Feature, FeatureSpec, Inputs};
use crate::model::{Compute, Recipe, TrainingSet, device::DeviceChoice, importance};
use crate::progress::Progress;

pub struct FeatureGroup {
    /// The kind whose histories they are, if they are any.
    pub entity: Option<Entity>,
    /// Whether it stays whatever it adds.
    pub is_wanted: bool,
    pub features: Vec<Feature>,
}

pub struct Selector<'a> {
    pub data: &'a Dataset,
    pub split: &'a Split,
    pub seed: u64,
    pub progress: &'a Progress,
}

impl Selector<'_> {
    /// The groups that add most to the spec's own features, with up to `budget` features in all. They keep their order.
    /// If all fit into that, all stay: on few frauds, the choice is noisier than the features are.
    #[tracing::instrument(name = "select_features", skip_all)]
    pub fn best(
        &self,
        spec: &FeatureSpec,
        groups: Vec<FeatureGroup>,
        budget: usize,
    ) -> Result<Vec<FeatureGroup>> {
        if groups.iter().map(|group| group.features.len()).sum::<usize>() <= budget {
            return Ok(groups);
        }
        let gains = self.gains(spec, &groups)?;
        let mut ranked = Vec::from_iter(groups.into_iter().enumerate());
        ranked.sort_by(|(a, first), (b, second)| {
            second.is_wanted.cmp(&first.is_wanted).then(gains[*b].total_cmp(&gains[*a]))
        });
        let mut room = budget;
        ranked.retain(|(place, group)| {
            let stays = group.is_wanted || (gains[*place] > 0.0 && group.features.len() <= room);
            room = room.saturating_sub(if stays { group.features.len() } else { 0 });
            stays
        });
        ranked.sort_by_key(|(place, _)| *place);
        Ok(ranked.into_iter().map(|(_, group)| group).collect())
    }

    /// For each group, the nats that the validation rows lose when its values are shuffled.
    fn gains(&self, spec: &FeatureSpec, groups: &[FeatureGroup]) -> Result<Vec<f64>> {
        let mut spec = FeatureSpec { is_local: true, ..spec.clone() };
        let mut columns = Vec::new();
        for group in groups {
            columns.push(spec.features.len()..spec.features.len() + group.features.len());
            spec.features.extend(group.features.iter().cloned());
        }
        let rows = Sampler::for_trial(self.data, self.split, self.seed).first_fit(self.split);
        let mut all = [&rows.train[..], &rows.stopping].concat();
        all.sort_unstable();
        let inputs = Inputs::streamed(self.data, &spec, self.progress)?;
        let set = TrainingSet {
            inputs: &inputs.holding(&all, self.progress),
            targets: &self.split.labels,
            recipe: &Recipe { seed: self.seed, ..Recipe::default() },
            train: &rows.train,
            with_unlabelled: false,
            val: &rows.stopping,
            population: &[],
            compute: Compute::new(DeviceChoice::Cpu, None)?,
        };
        self.progress.stage("Choosing features", 0);
        importance(set, &columns)
    }
}
