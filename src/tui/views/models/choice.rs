//! Which runs are looked at, and at which thresholds.

use std::collections::{BTreeMap, BTreeSet};

use super::shared_rows::RunPair;
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::Derived;
use crate::tui::runs::RunInfo;

/// Runs whose curves lie over each other, when none is marked and at most.
const COMPARED: usize = 4;
const MOST_COMPARED: usize = 6;

#[derive(Default)]
pub struct RunChoice {
    pub cursor: Cursor,
    /// The run under the cursor, so that it stays there when new runs arrive above it.
    pub selected: Option<u32>,
    pub marked: BTreeSet<u32>,
    pub thresholds: BTreeMap<u32, f32>,
    /// By the run and the data's generation: its scores of all nodes, sorted, for each period.
    pub scores: Derived<(u32, u32), Vec<Vec<f32>>>,
    /// By the selected run and its partner, the data's generation and the number of verdicts.
    pub pair: Derived<([u32; 2], u32, usize), RunPair>,
    /// By the run; see [`money_by_rank`](crate::train::metrics::money_by_rank).
    pub money: Derived<u32, [Vec<f64>; 2]>,
}

impl RunChoice {
    pub fn selected<'a>(&self, cx: &Context<'a>) -> Option<&'a RunInfo> {
        cx.runs.get(self.selected?)
    }

    /// A run's threshold as the user has moved it.
    pub fn threshold(&self, cx: &Context, info: &RunInfo) -> Option<f32> {
        let scoring = cx.investigation.scoring();
        let in_use = (scoring.run_id() == Some(info.run.id)).then_some(scoring.threshold);
        in_use.or(self.thresholds.get(&info.run.id).copied()).or(info.threshold())
    }

    /// The same for its figures. Until it is moved, a run that fitted twice is judged at its first fit's own.
    pub fn judged_threshold(&self, cx: &Context, info: &RunInfo) -> Option<f32> {
        let moved = self.threshold(cx, info).filter(|&now| Some(now) != info.threshold());
        moved.or(info.figures.as_ref().map(|figures| figures.threshold))
    }

    /// The selected run, then the marked ones or else the newest.
    pub fn compared<'a>(&self, cx: &Context<'a>) -> Vec<&'a RunInfo> {
        let others = cx
            .runs
            .all
            .iter()
            .map(AsRef::as_ref)
            .filter(|info: &&RunInfo| Some(info.run.id) != self.selected);
        let chosen = others.filter(|info| self.marked.is_empty() || self.marked.contains(&info.run.id));
        let most = if self.marked.is_empty() { COMPARED } else { MOST_COMPARED };
        self.selected(cx).into_iter().chain(chosen).take(most).collect()
    }

    /// The finished run to set beside the selected one: a marked one, or else the one in use, or else the newest.
    pub fn partner<'a>(&self, cx: &Context<'a>) -> Option<&'a RunInfo> {
        let others =
            cx.runs.all.iter().filter(|info| Some(info.run.id) != self.selected && info.outcome().is_some());
        let rank = |id: u32| (!self.marked.contains(&id), Some(id) != cx.runs.in_use);
        others.min_by_key(|info| rank(info.run.id)).map(AsRef::as_ref)
    }

    /// How many of each period's scores a threshold flags.
    pub fn flags_by_period(&self, threshold: f32) -> Option<Vec<usize>> {
        let periods = self.scores.latest_if(|(run, _)| Some(*run) == self.selected)?;
        Some(
            periods
                .iter()
                .map(|scores| scores.len() - scores.partition_point(|&score| score < threshold))
                .collect(),
        )
    }
}
