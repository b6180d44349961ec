//! What a run leaves in its folder.

use std::fmt;
use std::path::PathBuf;

use bytemuck::{Pod, Zeroable};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::array::Array;
use crate::data::{RowKey, Strings, TimeSpan};
use crate::graph::Node;
use crate::model::{Recipe, device};
use crate::text::counted;

/// Everything that was asked for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub recipe: Recipe,
    pub split: SplitChoice,
    pub flagging: Flagging,
    pub device: device::DeviceChoice,
    /// Bytes that the model may plan on.
    pub memory: Option<usize>,
    pub ignore_verdicts: bool,
    /// Made by `compare` or `sweep`, so it is in use only if the user chooses it.
    pub experiment: bool,
    /// Whether someone waits for a queue, so that the first member's scores are worth saving as soon as it is ready.
    pub early_scores: bool,
    /// The `--as-of` that it was trained under. Such a run is in use only when the data is opened at that time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<f64>,
}

impl Job {
    /// Whether its run is meant for use, on the data as it stood at this time or now.
    pub fn may_take_over(&self, as_of: Option<f64>) -> bool {
        !self.experiment && self.as_of == as_of
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SplitChoice {
    /// By time where the data has several periods, and otherwise at random.
    #[default]
    Default,
    Temporal,
    Random,
    File(PathBuf),
}

/// How the threshold is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flagging {
    #[default]
    BestF1,
    Top(usize),
    Precision(f64),
    Threshold(f32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunStart {
    pub job: Job,
    pub time: DateTime<Utc>,
    /// Runs of 0.3.0 and earlier have none.
    #[serde(default)]
    pub plan: Option<SizePlan>,
}

/// How a run suits the data's size to the machine. It is made once, so that a resumed run goes on as it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SizePlan {
    /// A network's batches and the rows that trees learn from follow from this and the job's `memory`.
    pub capacity: device::Capacity,
    #[serde(alias = "network")]
    pub table: TableRoom,
}

impl SizePlan {
    pub fn has_room_for_table(self) -> bool {
        self.table == TableRoom::Enough
    }
}

/// Whether `auto` has room for a table with the features of all transfers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TableRoom {
    Enough,
    TooManyTransfers,
    /// In bytes.
    TooLittleMemory {
        needed: usize,
        allowed: usize,
    },
}

/// One line of a run's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Started {
        device: String,
        split: String,
    },
    /// Training of the `number`th of `of` members begins, or goes on from `first_step`.
    #[serde(rename = "stage")]
    Member {
        name: String,
        number: usize,
        of: usize,
        first_step: usize,
        steps: usize,
    },
    Step(TrainingStep),
    /// The first member has scored all rows.
    EarlyScores,
    /// Work that has no steps, such as scoring.
    Working {
        text: String,
    },
    Notice {
        text: String,
    },
    Failed {
        error: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingStep {
    /// From 1.
    pub step: usize,
    pub loss: f64,
    pub val_loss: f64,
    /// At the best threshold.
    pub val_f1: f64,
    pub val_auprc: f64,
    /// What this step took, validation included.
    pub seconds: f64,
    /// Whether it is the one that is kept, so far.
    pub best: bool,
}

/// Written last, so a run that has one is whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunOutcome {
    pub device: String,
    /// In words, such as `by time: test 35 to 49`.
    pub split: String,
    pub epochs: usize,
    pub seconds: f64,
    pub threshold: f32,
    pub stopped: bool,
    /// How many of the training labels were verdicts.
    pub verdicts: usize,
    /// Columns that were not known in time, give the label away or are protected.
    pub left_out: Vec<String>,
    /// Whether every row that the figures come from is later than all that the measured fit learned from.
    pub by_time: bool,
    /// Why a row may be scored from what was not known at its time, if it may.
    pub looks_ahead: Option<String>,
    /// Whether too few labels were at hand for the scores to be probabilities.
    pub only_ranks: bool,
    /// Whether its held-out rows are reviewed alerts. They say nothing of the rows that nobody has looked at.
    #[serde(default)]
    pub measured_on_verdicts: bool,
    pub label_delay: Option<TimeSpan>,
    /// Whether the figures rest on a delay that the user has not stated.
    #[serde(default)]
    pub label_delay_is_guess: bool,
    pub with_longer_delay: Option<LongerDelay>,
    pub refit: Refit,
    /// The earlier run whose figures were kept, because only verdicts had changed since.
    pub figures_from: Option<Measurement>,
    /// How many entries the history of verdicts had.
    pub verdict_entries: usize,
    /// With the model that was in use when it finished.
    #[serde(default)]
    pub comparison: Option<Comparison>,
    /// Whether it was clearly worse than that one, under the same settings. It is then in use only if it is chosen.
    #[serde(default)]
    pub held_back: bool,
}

/// A run beside another, on the labelled rows that both have held out.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub other_run: u32,
    pub rows: usize,
    pub frauds: usize,
    pub auprc: f64,
    pub other_auprc: f64,
    /// The paired 95% interval of `auprc` less `other_auprc`.
    pub interval: [f64; 2],
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { other_run, rows, frauds, auprc, other_auprc, interval: [low, high] } = *self;
        write!(
            out,
            "AUPRC is {auprc:.3} against run {other_run}'s {other_auprc:.3}, on the {} ({}) that both held out. \
             The difference is {:+.3}, with a 95% interval of {low:+.3} to {high:+.3}.",
            counted(rows, "row"),
            counted(frauds, "fraud"),
            auprc - other_auprc
        )
    }
}

/// The same model's test figure if labels came later than was guessed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LongerDelay {
    pub label_delay: TimeSpan,
    pub test_auprc: f64,
}

const MEASURED_ON_VERDICTS: &str = "Its labels are verdicts on alerts, which say nothing of the other rows. So it has no \
    precision or recall, and its scores are ranks, not probabilities. `txlens sample`, or % in the queue, tells what is missed.";

impl RunOutcome {
    /// The split, with all that must be said beside its figures.
    pub fn describe_split(&self) -> String {
        let marks = [
            (self.label_delay_is_guess, " (a guess)"),
            (!self.by_time, "; not by time"),
            (self.looks_ahead.is_some(), "; looks ahead"),
        ];
        let delay = self.label_delay.map_or(String::new(), |delay| format!("; label delay {delay}"));
        marks
            .into_iter()
            .filter(|(holds, _)| *holds)
            .fold(self.split.clone() + &delay, |text, (_, mark)| text + mark)
    }

    /// Why it did not take over, if it did not.
    pub fn why_held_back(&self) -> Option<String> {
        let older = self.comparison.filter(|_| self.held_back)?.other_run;
        Some(format!("With the same settings it is clearly worse than run {older}, so it did not take over."))
    }

    /// [`Self::describe_split`] in whole sentences.
    pub fn caveats(&self) -> Vec<String> {
        let kept = |Measurement { run, time }| {
            format!(
                "Only verdicts have changed, so the figures are those of run {run}, from {}.",
                time.format("%Y-%m-%d %H:%M UTC")
            )
        };
        let guessed = |delay: TimeSpan| {
            let longer = self.with_longer_delay.map_or(String::new(), |longer| {
                format!(" With {}, test AUPRC is {:.3}.", longer.label_delay, longer.test_auprc)
            });
            format!("The label delay of {delay} is a guess.{longer} --label-delay states it.")
        };
        let sentences = [
            self.label_delay.filter(|_| self.label_delay_is_guess).map(guessed),
            self.looks_ahead
                .as_ref()
                .map(|why| format!("This model looks ahead, so its figures are too optimistic: {why}.")),
            match (self.measured_on_verdicts, self.only_ranks) {
                (true, _) => Some(MEASURED_ON_VERDICTS.to_owned()),
                (_, true) => {
                    Some("It learned from few frauds, so its scores are ranks, not probabilities.".to_owned())
                }
                _ => None,
            },
            self.figures_from.map(kept),
        ];
        sentences.into_iter().flatten().collect()
    }
}

/// The held-out rows that a second fit has learned from. They keep the scores of the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refit {
    None,
    Validation,
    All,
}

impl Refit {
    pub fn has_learned(self, role: SplitRole) -> bool {
        (role == SplitRole::VAL && self != Self::None)
            || ([SplitRole::TEST, SplitRole::YOUNG].contains(&role) && self == Self::All)
    }
}

/// The run in which figures were measured, and when.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub run: u32,
    pub time: DateTime<Utc>,
}

/// The part of the split that a node was in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct SplitRole(u8);

impl SplitRole {
    pub const NONE: Self = Self(0);
    pub const TRAIN: Self = Self(1);
    pub const VAL: Self = Self(2);
    pub const TEST: Self = Self(3);
    /// Too young for a label, and learned as honest by the second fit.
    pub const YOUNG: Self = Self(4);

    /// Rows that came after the run have none, and may lie beyond `roles`.
    #[inline]
    pub fn of(roles: &[Self], node: Node) -> Self {
        roles.get(node.index()).copied().unwrap_or_default()
    }

    pub fn is_held_out(self) -> bool {
        self == Self::VAL || self == Self::TEST
    }

    pub fn name(self) -> &'static str {
        ["none", "train", "val", "test", "young"].get(usize::from(self.0)).unwrap_or(&"none")
    }
}

impl fmt::Display for SplitRole {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

/// A run's score for every node.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scores {
    /// Of the data that the rows belong to, and of the labels that the model could see.
    pub digest: u64,
    pub values: Array<f32>,
    pub roles: Array<SplitRole>,
    /// The ids of the rows that have a role, so that roles can follow them into updated data.
    pub ids_with_role: Strings,
    /// Those of all rows, if they are the transfers of a record.
    #[serde(default)]
    pub keys: Array<RowKey>,
}

/// Scores and labels from which every figure of a run can be worked out, whatever becomes of the data.
#[derive(Clone, Serialize, Deserialize)]
pub struct HeldOut {
    pub val: HeldOutPart,
    pub test: HeldOutPart,
    /// The threshold of the fit that was measured.
    pub threshold: f32,
    pub periods: Vec<String>,
    /// Of the data, its own labels and their split.
    #[serde(default)]
    pub digest: u64,
}

impl HeldOut {
    /// The test part, or validation where there is none.
    pub fn judged(&self) -> &HeldOutPart {
        if self.test.scores.is_empty() { &self.val } else { &self.test }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HeldOutPart {
    pub scores: Array<f32>,
    /// 1 or 0.
    pub fraud: Array<u8>,
    /// Indices into the periods; empty where the data has no time.
    pub periods: Array<u32>,
    /// The money at stake in each row; empty where the data has no amounts.
    pub amounts: Array<f64>,
    /// Each row's day; empty unless the rows are all the labelled transfers of a stretch of time.
    pub days: Array<i64>,
    /// The scores of the unlabelled transfers in that stretch, which raise alerts too.
    pub unlabelled: Array<f32>,
}
