//! The flags that say which scores to work with, and on which device.

use std::path::PathBuf;

use anyhow::Result;

use super::data::DataArgs;
use super::output;
use super::values::positive;
use crate::data::{Dataset, TimeSpan};
use crate::graph::Node;
use crate::investigate::policy::{PolicyInForce, PolicyOverrides};
use crate::investigate::{Investigation, Scoring, VerdictIndex, entities};
use crate::model::{Compute, device};
use crate::session::{self, ScoreFallback, ScoreRequest};
use crate::workspace::Opened;
use crate::workspace::verdicts::{Target, VerdictEntry};

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// Where models run
    #[arg(long, default_value_t)]
    pub device: device::DeviceChoice,
    /// Use no more than this many gigabytes of memory; by default, training plans on the machine's memory, free or not
    #[arg(long, value_name = "GB", value_parser = positive)]
    memory: Option<f64>,
}

impl DeviceArgs {
    pub fn memory(self) -> Option<usize> {
        self.memory.map(|gigabytes| (gigabytes * 1e9) as usize)
    }

    pub fn compute(self) -> Result<Compute> {
        Compute::new(self.device, self.memory())
    }
}

/// Which scores to work with.
#[derive(clap::Args)]
#[command(next_help_heading = "Scores")]
pub struct ScoreArgs {
    /// Use the scores of this run; by default, those of the model in use
    #[arg(long, group = "source")]
    run: Option<u32>,
    /// Use the scores of a model file that `export` wrote
    #[arg(long, value_name = "FILE", group = "source")]
    from: Option<PathBuf>,
    /// Use the scores of an outside model, from an id,score file
    #[arg(long, value_name = "FILE", group = "source")]
    scores: Option<PathBuf>,
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Alerts")]
pub struct PolicyArgs {
    /// Flag a transfer if its probability of fraud times its amount is more than this; `txlens policy` keeps it
    #[arg(long, value_name = "AMOUNT", value_parser = positive)]
    pub review_cost: Option<f64>,
    /// A new model or rule raises alerts only this far back [default: the label delay, and at least 7d]
    #[arg(long, value_name = "SPAN")]
    pub alert_within: Option<TimeSpan>,
}

impl PolicyArgs {
    pub fn overrides(self) -> PolicyOverrides {
        let Self { review_cost, alert_within } = self;
        PolicyOverrides { review_cost, alert_within, ..PolicyOverrides::default() }
    }
}

/// Says where the threshold decides although a review has a cost.
pub fn tell_where_money_cannot_decide(scoring: &Scoring, policy: &PolicyInForce, data: &Dataset) {
    let cause = match data.transfer_ledger().filter(|ledger| ledger.amounts.is_some()) {
        _ if policy.review_cost().is_none() => return,
        None => "the threshold decides, since these rows are not transfers with amounts",
        Some(_) if !scoring.are_probabilities() => {
            "the threshold decides, since these scores are not probabilities"
        }
        Some(ledger) if ledger.lacks_rates() => {
            "the threshold decides for the amounts that no rate converts; --rates gives them one"
        }
        Some(_) => return,
    };
    output::notice(&format!("review cost: {cause}"));
}

impl ScoreArgs {
    pub fn request(&self) -> ScoreRequest {
        let file =
            self.from.clone().map(ScoreRequest::Exported).or(self.scores.clone().map(ScoreRequest::Outside));
        self.run.map(ScoreRequest::Run).or(file).unwrap_or_default()
    }

    /// Opens the data with these scores, and says what must be known about them.
    pub fn investigation(&self, data: &DataArgs) -> Result<Investigation> {
        let mut investigation = open_investigation(data, &self.request(), self.device.compute()?)?;
        session::override_policy(&mut investigation, self.policy.overrides())?;
        if self.policy.review_cost.is_some() {
            tell_where_money_cannot_decide(
                investigation.scoring(),
                investigation.policy(),
                investigation.data(),
            );
        }
        Ok(investigation)
    }
}

/// For commands that are about the model in use alone.
pub fn investigation_in_use(data: &DataArgs) -> Result<Investigation> {
    open_investigation(data, &ScoreRequest::InUse, Compute::new(device::DeviceChoice::Auto, None)?)
}

/// For commands that need no scores.
pub fn investigation_without_scores(data: &DataArgs) -> Result<Investigation> {
    open_investigation(data, &ScoreRequest::Nothing, Compute::new(device::DeviceChoice::Cpu, None)?)
}

fn open_investigation(data: &DataArgs, request: &ScoreRequest, compute: Compute) -> Result<Investigation> {
    let progress = output::progress();
    let opened = data.open_for(request, &progress)?;
    let (investigation, notes) =
        session::investigate(opened, request, ScoreFallback::Rank, compute, &progress)?;
    progress.clear();
    output::notices(&notes);
    Ok(investigation)
}

/// One node, with the data and scores around it.
#[derive(clap::Args)]
pub struct RowArgs {
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    pub data: DataArgs,
    /// The id of a transaction, account or other node
    #[arg(help_heading = None)]
    id: String,
}

impl RowArgs {
    pub fn open(&self) -> Result<(Investigation, Node)> {
        let investigation = self.scores.investigation(&self.data)?;
        let node = investigation.opened.find(&self.id)?;
        Ok((investigation, node))
    }

    /// As [`Self::open`], but an id that no row has may be an entity's `KIND=VALUE`.
    pub fn open_target(&self) -> Result<(Investigation, Target)> {
        let investigation = self.scores.investigation(&self.data)?;
        // A verdict can be taken back from an entity that the data no longer has.
        let judged = investigation.verdict_index.on_entities().find(|entry| entry.id == self.id);
        let target = match (investigation.opened.find(&self.id), judged.and_then(VerdictEntry::target)) {
            (Ok(node), _) => Target::Row(node),
            (Err(_), Some(judged)) => judged,
            (Err(_), None) if self.id.contains('=') => {
                Target::Entity(entities::find(&investigation, &self.id)?.named())
            }
            (Err(error), None) => return Err(error),
        };
        Ok((investigation, target))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scores")]
pub struct ThresholdArgs {
    /// Flag from this score up, instead of from the model's own threshold
    #[arg(long, value_name = "SCORE", conflicts_with = "top", allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// Flag the N highest scores among the rows without a label or verdict
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

impl ThresholdArgs {
    pub fn for_scoring(&self, scoring: &Scoring, opened: &Opened, verdict_index: &VerdictIndex) -> f32 {
        match self.top {
            Some(budget) => scoring.threshold_for_budget(opened, verdict_index, budget),
            None => self.threshold.unwrap_or(scoring.threshold),
        }
    }
}
