use anyhow::Result;

use super::shared::scores::PolicyArgs;
use super::shared::signals::stop_flag;
use super::shared::summary::RunSummary;
use super::shared::training::{TuningArgs, train_with_progress};
use super::shared::values::split_choice;
use super::shared::{DataArgs, DeviceArgs, output};
use crate::features::SubscoreSet;
use crate::model::ModelKind;
use crate::session::{self, PolicyChange};
use crate::workspace::run_files::{Job, SplitChoice};

/// Train a model and save it as a run. Ctrl-C stops early and keeps the best so far
#[derive(clap::Args)]
pub struct TrainCommand {
    /// The model to train
    #[arg(long, default_value_t)]
    model: ModelKind,
    /// Subscores to add to the features
    #[arg(long, default_value_t)]
    subscores: SubscoreSet,
    /// The same seed gives the same scores on the CPU
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// `temporal`, `random` or an id,split file; by default by time where the data has it
    #[arg(long, value_parser = split_choice)]
    split: Option<SplitChoice>,
    /// Resume an interrupted run, with its own settings
    #[arg(long, value_name = "RUN", conflicts_with_all = ["model", "subscores", "seed", "split", "TuningArgs"])]
    resume: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tuning: TuningArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl TrainCommand {
    pub fn may_train_network(&self) -> bool {
        self.resume.is_some() || self.model.may_have_network()
    }

    pub fn run(self) -> Result<()> {
        self.device.compute()?;
        let opened = self.data.open(&output::progress())?;
        let PolicyArgs { review_cost, alert_within } = self.policy;
        let change = PolicyChange {
            review_cost: review_cost.map(Some),
            alert_within: alert_within.map(Some),
            ..PolicyChange::default()
        };
        let policy = session::change_policy(&opened, change)?;
        let resumed = self.resume.map(|id| opened.workspace.run(id)).transpose()?;
        let job = match &resumed {
            Some(run) => Job {
                device: self.device.device,
                memory: self.device.memory().or(run.start.job.memory),
                ..run.start.job.clone()
            },
            None => self.tuning.job(
                self.model,
                self.subscores,
                self.seed,
                self.split.unwrap_or_default(),
                self.device,
            ),
        };
        let run = train_with_progress(&opened, job, resumed, &*stop_flag()?)?;
        let summary = RunSummary::of(&run)?.with_savings(&run, None, policy.review_cost)?;
        if self.json && summary.outcome.held_back {
            output::notice(&format!(
                "run {0} is clearly worse than the model in use, which stays; `txlens runs DATA --use {0}` chooses it anyway",
                run.id
            ));
        }
        if opened.data.synthetic {
            output::notice("the data is synthetic, so these figures say nothing about real fraud");
        }
        if let Some(time) = &opened.options.transient.as_of {
            output::notice(&format!(
                "run {0} is used only with --as-of {time:?}; `txlens runs DATA --use {0}` makes it the model in use for today too",
                run.id
            ));
        }
        if self.json {
            output::json_about(&opened.data, &summary)
        } else {
            output::print(&summary.describe(&run.start.job.recipe.name()))
        }
    }
}
