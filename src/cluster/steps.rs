//! The steps that the driver and the workers have this program take. Rows come and go as Arrow streams.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::plan::ClusterPlan;
use super::request::{ClusterRequest, ClusterTask};
use super::wire::{self, ArrowOutput, PLACE};
use super::{assembly, histories, reading};
use crate::model::{Model, ModelContainer};
use crate::text::write_json_line;
use crate::train;

pub const STEP_COMMAND: &str = "spark-step";

fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| {
        format!("cannot read {}; the workers need the same version of txlens", path.display())
    })
}

/// Settles the plan on a sample of raw rows, and writes it with its notices. An `earlier` plan lends its mapping.
pub fn plan(request: &Path, earlier: Option<&Path>, input: impl Read, out: impl Write) -> Result<()> {
    let mut request: ClusterRequest = load(request)?;
    if let Some(earlier) = earlier {
        request.options = load::<ClusterPlan>(earlier)?.options;
    }
    let (plan, notes) = ClusterPlan::settle(&request, wire::all_batches(input)?)?;
    // As text, so that the driver hands it on without changing a number.
    let answer = json!({
        "plan": serde_json::to_string(&plan)?,
        "sender": plan.sender_column(),
        "notices": Vec::from_iter(notes.iter().map(ToString::to_string)),
    });
    write_json_line(&answer, out)
}

/// Trains on a sample's features. `honest_weight` is the sampling rate of frauds divided by that of honest transfers.
pub fn fit(request: &Path, plan: &Path, honest_weight: f64, input: impl Read, out: impl Write) -> Result<()> {
    let request: ClusterRequest = load(request)?;
    let plan: ClusterPlan = load(plan)?;
    let ClusterTask::Train { out: path, seed } = request.task else {
        bail!("the job is not one of training")
    };
    let (inputs, _) = assembly::assemble(&plan, &wire::joined(&wire::all_batches(input)?)?)?;
    let (mut model, figures) = train::fit_sample(inputs, honest_weight, seed, &plan.options)?;
    model.mapping = plan.options.mapping.portable();
    model.save(&path)?;
    write_json_line(&figures, out)
}

/// Turns raw rows into transfers.
pub fn read(plan: &Path, input: impl Read, mut out: impl Write) -> Result<()> {
    let plan = load(plan)?;
    let mut rows = ArrowOutput::new(&mut out);
    wire::for_each_piece(input, PLACE, |raw| reading::read(&plan, raw, &mut rows))?;
    rows.finish()?;
    Ok(out.flush()?)
}

/// Turns transfers, grouped by account or by another entity, into parts of their features.
pub fn histories(plan: &Path, entity: Option<usize>, input: impl Read, mut out: impl Write) -> Result<()> {
    let plan = load(plan)?;
    let mut rows = ArrowOutput::new(&mut out);
    wire::for_each_piece(input, histories::KEY, |piece| {
        histories::compute(&plan, entity, &piece, &mut rows)
    })?;
    rows.finish()?;
    Ok(out.flush()?)
}

/// Turns those parts, grouped by transfer, into scores.
pub fn score(plan: &Path, model: &Path, input: impl Read, mut out: impl Write) -> Result<()> {
    let plan = load(plan)?;
    let model = Model::load(model)?;
    let mut rows = ArrowOutput::new(&mut out);
    wire::for_each_piece(input, PLACE, |parts| assembly::score(&plan, &model, &parts, &mut rows))?;
    rows.finish()?;
    Ok(out.flush()?)
}
