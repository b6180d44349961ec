use std::path::PathBuf;

use anyhow::Result;

use super::shared::output;
use crate::cluster::steps;

/// What the driver of `txlens spark` runs on its partitions.
#[derive(clap::Subcommand)]
pub enum SparkStep {
    Plan { request: PathBuf, earlier: Option<PathBuf> },
    Read { plan: PathBuf },
    Histories { plan: PathBuf, entity: Option<usize> },
    Score { plan: PathBuf, model: PathBuf },
    Fit { request: PathBuf, plan: PathBuf, honest_weight: f64 },
}

impl SparkStep {
    pub fn run(self) -> Result<()> {
        let input = std::io::stdin().lock();
        let out = output::stdout();
        match self {
            Self::Plan { request, earlier } => steps::plan(&request, earlier.as_deref(), input, out),
            Self::Read { plan } => steps::read(&plan, input, out),
            Self::Histories { plan, entity } => steps::histories(&plan, entity, input, out),
            Self::Score { plan, model } => steps::score(&plan, &model, input, out),
            Self::Fit { request, plan, honest_weight } => {
                steps::fit(&request, &plan, honest_weight, input, out)
            }
        }
    }
}
