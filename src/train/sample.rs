//! Trains on a sample of a ledger that is too large for one machine. The sample comes with its features.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use serde::Serialize;

use super::fit::Fitter;
use super::log::Observer;
use super::metrics::Ranking;
use super::split::{Split, is_learnable};
use super::{leaks, spec, threshold};
use crate::data::{Dataset, Note, Part};
use crate::features::entities::NamedEntity;
use crate::features::{FeatureSpec, Inputs};
use crate::graph::Node;
use crate::model::{Compute, Model, ModelKind, Recipe, device};
use crate::progress::Progress;
use crate::read::ReadOptions;
use crate::read::mapping::ColumnUse;
use crate::workspace::run_files::{Job, SplitChoice};

/// Estimates for the whole ledger, from a fit that has not seen these rows.
#[derive(Serialize)]
pub struct SampleFigures {
    learned_from: usize,
    split: String,
    threshold: f32,
    val_auprc: Option<f64>,
    test_auprc: Option<f64>,
}

fn recipe(seed: u64) -> Recipe {
    Recipe { model: ModelKind::Trees, seed, ..Recipe::default() }
}

/// The features that `trees` would learn from on data like this. What is left out is added to `notes`.
pub fn spec_for_sample(data: &Dataset, options: &ReadOptions, notes: &mut Vec<Note>) -> Result<FeatureSpec> {
    let options = &with_sparse_entities(data, options);
    let split = Split::new(data, &SplitChoice::Default, 0, options)?;
    let leaks = leaks::find(data, &split, options);
    notes.extend(leaks.iter().map(|leak| Note::notice("left out", &leak.notice)));
    let has_room_for_table = false;
    let (spec, notices) =
        spec::choose(data, &split, &recipe(0), has_room_for_table, &leaks, options, &Progress::hidden())?;
    notes.extend(notices.into_iter().map(|text| Note::notice("features", text)));
    Ok(spec)
}

/// In a small sample of a huge ledger a device seldom repeats, and its history says nothing. So a column that the mapping
/// takes for an entity is kept if it repeats at all.
fn with_sparse_entities(data: &Dataset, options: &ReadOptions) -> ReadOptions {
    let mut options = options.clone();
    let repeats = |name: &&String| {
        let count =
            |ledger| NamedEntity::count(ledger, Part::Column((*name).clone()).into(), data.node_count());
        data.transfer_ledger().and_then(count).is_some_and(|kind| kind.rows_per_value > 1.0)
    };
    let columns = options.mapping.ledgers().flat_map(|table| &table.columns);
    let named = columns.filter(|(_, own)| **own == ColumnUse::Entity).map(|(name, _)| name);
    let sparse = Vec::from_iter(named.filter(repeats).cloned());
    options.mapping.entities.extend(sparse);
    options
}

/// In the sample, an honest transfer stands for `honest_weight` times as many as a fraud does.
pub fn fit_sample(
    inputs: Inputs,
    honest_weight: f64,
    seed: u64,
    options: &ReadOptions,
) -> Result<(Model, SampleFigures)> {
    let inputs = Arc::new(inputs);
    let data = &inputs.data;
    let split = Split::new(data, &SplitChoice::Default, seed, options)?;
    split.check()?;
    let job = Job { recipe: recipe(seed), ..Job::default() };
    let progress = &Progress::hidden();
    let log = &Observer { progress, stop: &AtomicBool::new(false), on_event: &|_| () };
    let compute = Compute::new(device::DeviceChoice::Cpu, None)?;
    let fitter = Fitter {
        data,
        spec: (*inputs.spec).clone(),
        job: &job,
        compute,
        log,
        digest: 0,
        whole: OnceLock::from(inputs.clone()),
    };

    let mut first = fitter.fit(&split, None)?;
    // Fraud is rarer in the ledger than in the sample by this factor, and so are its odds.
    first.calibration.bias -= honest_weight.ln() as f32;
    let ranking = |part: &[Node]| {
        let scores = first.score(&inputs, part, compute, progress)?;
        anyhow::Ok(
            Ranking::new(scores.into_iter().zip(part.iter().map(|&node| split.is_fraud(node))))
                .with_honest_weight(honest_weight),
        )
    };
    let val = ranking(&split.val)?;
    let test = ranking(&split.test)?;
    first.threshold = threshold::with_best_f1(&val);

    let all = Vec::from_iter(
        data.nodes().filter(|&node| split.labels[node.index()].is_known() && is_learnable(data, node)),
    );
    let model = fitter.refit(&first, &split, &split, &all)?.context("the second fit did not finish")?;
    let figures = SampleFigures {
        learned_from: all.len(),
        split: split.name.clone(),
        threshold: model.threshold,
        val_auprc: val.auprc(),
        test_auprc: test.auprc(),
    };
    Ok((model, figures))
}
