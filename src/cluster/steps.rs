//! The steps that the driver and the workers have this program take. Rows come and go as Arrow streams.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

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

#[derive(clap::Subcommand)]
pub enum ClusterStep {
    /// From a sample of raw rows, print the plan and the notices. An `earlier` plan lends its mapping
    Plan { request: PathBuf, earlier: Option<PathBuf> },
    /// From raw rows to transfers
    Read { plan: PathBuf },
    /// From transfers, grouped by account or by another entity, to parts of their features
    Histories { plan: PathBuf, entity: Option<usize> },
    /// From parts, grouped by transfer, to scores
    Score { plan: PathBuf, model: PathBuf },
    /// Trains on a sample's features. `honest_weight` is the sampling rate of frauds divided by that of honest transfers
    Fit { request: PathBuf, plan: PathBuf, honest_weight: f64 },
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| {
        format!("cannot read {}; the workers need the same version of txlens", path.display())
    })
}

impl ClusterStep {
    pub fn take(self, input: impl Read, mut out: impl Write) -> Result<()> {
        let mut rows = ArrowOutput::new(&mut out);
        match self {
            Self::Plan { request, earlier } => {
                let mut request: ClusterRequest = load(&request)?;
                if let Some(earlier) = earlier {
                    request.options = load::<ClusterPlan>(&earlier)?.options;
                }
                let (plan, notes) = ClusterPlan::settle(&request, wire::all_batches(input)?)?;
                // As text, so that the driver hands it on without changing a number.
                let answer = json!({
                    "plan": serde_json::to_string(&plan)?,
                    "sender": plan.sender_column(),
                    "notices": Vec::from_iter(notes.iter().map(ToString::to_string)),
                });
                return write_json_line(&answer, out);
            }
            Self::Fit { request, plan, honest_weight } => {
                let request: ClusterRequest = load(&request)?;
                let plan: ClusterPlan = load(&plan)?;
                let ClusterTask::Train { out: path, seed } = request.task else {
                    bail!("the job is not one of training")
                };
                let (inputs, _) = assembly::assemble(&plan, &wire::joined(&wire::all_batches(input)?)?)?;
                let (mut model, figures) = train::fit_sample(inputs, honest_weight, seed, &plan.options)?;
                model.mapping = plan.options.mapping.portable();
                model.save(&path)?;
                return write_json_line(&figures, out);
            }
            Self::Read { plan } => {
                let plan = load(&plan)?;
                wire::for_each_piece(input, PLACE, |raw| reading::read(&plan, raw, &mut rows))?;
            }
            Self::Histories { plan, entity } => {
                let plan = load(&plan)?;
                wire::for_each_piece(input, histories::KEY, |piece| {
                    histories::compute(&plan, entity, &piece, &mut rows)
                })?;
            }
            Self::Score { plan, model } => {
                let plan = load(&plan)?;
                let model = Model::load(&model)?;
                wire::for_each_piece(input, PLACE, |parts| {
                    assembly::score(&plan, &model, &parts, &mut rows)
                })?;
            }
        }
        rows.finish()?;
        Ok(out.flush()?)
    }
}
