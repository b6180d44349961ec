//! Compares two runs on the rows that both have held out, and decides whether a new one may replace the model in use.

use anyhow::Result;

use super::leaks::Leak;
use super::metrics::{PairedRow, Ranking, auprc_difference_interval};
use super::spec;
use crate::data::{Dataset, Label};
use crate::graph::Node;
use crate::read::ReadOptions;
use crate::workspace::Run;
use crate::workspace::run_files::{Comparison, Job, RunOutcome, Scores, SplitRole};

/// On fewer frauds, a bootstrap's interval is too narrow to go by.
const LEAST_FRAUDS: usize = 10;
/// On many rows, even the gap between two seeds is beyond chance. It must not keep a stale model in use.
const LEAST_LOSS: f64 = 0.01;

/// Whether one run has held this row out, and the other has too or has never met its label. A held-out row has its
/// score from a fit that did not learn from it.
pub fn is_held_out_by_both(runs: [&Scores; 2], node: Node) -> bool {
    let roles = runs.map(|scores| SplitRole::of(&scores.roles, node));
    !roles.contains(&SplitRole::TRAIN) && roles.into_iter().any(SplitRole::is_held_out)
}

/// The labelled rows that two runs have both held out, with the scores of each.
pub struct SharedRows(Vec<PairedRow>);

impl SharedRows {
    /// Both runs have scored the rows that `labels` belong to.
    pub fn of(runs: [&Scores; 2], labels: &[Label]) -> Self {
        let is_shared = |&node: &Node| labels[node.index()].is_known() && is_held_out_by_both(runs, node);
        let row =
            |node: Node| (runs.map(|scores| scores.values[node.index()]), labels[node.index()].is_fraud());
        Self(Node::range(labels.len()).filter(is_shared).map(row).collect())
    }

    pub fn rankings(&self) -> [Ranking; 2] {
        [0, 1].map(|run| Ranking::new(self.0.iter().map(|&(scores, is_fraud)| (scores[run], is_fraud))))
    }

    /// Of the first run with the second, which has this number. `None` if no fraud is among the rows.
    pub fn comparison(&self, other_run: u32) -> Option<Comparison> {
        let [own, other] = self.rankings();
        Some(Comparison {
            other_run,
            rows: own.rows,
            frauds: own.frauds,
            auprc: own.auprc()?,
            other_auprc: other.auprc()?,
            interval: auprc_difference_interval(&self.0)?,
        })
    }
}

impl Comparison {
    pub fn is_clearly_worse(&self) -> bool {
        self.frauds >= LEAST_FRAUDS && self.interval[1] < -LEAST_LOSS
    }
}

/// Whether a new run was asked for just as the older one was. A column that is now left out, or a longer label delay,
/// lowers the figures because the older ones were flattered.
pub(super) fn has_settings_of(
    older: &Run,
    (job, outcome): (&Job, &RunOutcome),
    data: &Dataset,
    leaks: &[Leak],
    options: &ReadOptions,
) -> Result<bool> {
    let asked = |job: &Job| (job.recipe.clone(), job.split.clone(), job.flagging, job.ignore_verdicts);
    let seen =
        |outcome: &RunOutcome| (outcome.label_delay, outcome.left_out.clone(), outcome.looks_ahead.clone());
    if asked(&older.start.job) != asked(job) || seen(&older.outcome()?) != seen(outcome) {
        return Ok(false);
    }
    let is_sound = spec::soundness(data, leaks, options);
    let features = older.model()?.spec.features;
    let mut names =
        features.iter().flat_map(|feature| feature.source_names().into_iter().chain([feature.name()]));
    Ok(names.all(|name| is_sound(&name)))
}
