//! Two runs side by side: the rows that both have held out, and those on which they disagree most.

use anyhow::Result;

use super::Investigation;
use super::by_class::Rows;
use crate::graph::Node;
use crate::progress::Progress;
use crate::train::comparison::{SharedRows, is_held_out_by_both};
use crate::train::{ModelSource, Scorer};
use crate::workspace::Run;
use crate::workspace::run_files::{Scores, SplitRole};

const MOST_ROWS: usize = 1000;

/// Each pair is of the first run and the second.
pub struct Disagreement {
    pub rows: Rows,
    /// The widest gap first.
    pub disputed: Vec<DisputedRow>,
    /// By whether the first run flags them, whether the second does, and the label's index.
    pub counts: [[[usize; 3]; 2]; 2],
}

pub struct DisputedRow {
    pub node: Node,
    pub scores: [f32; 2],
    pub roles: [SplitRole; 2],
}

impl Disagreement {
    /// Held-out rows are those that both runs held out. Where there are none, all rows are compared.
    pub fn new(
        investigation: &Investigation,
        runs: [Run; 2],
        thresholds: [f32; 2],
        wanted: Rows,
    ) -> Result<Self> {
        let [first, second] = runs.map(|run| scores_of(investigation, run));
        let both = [first?, second?];
        let row = |node: Node| DisputedRow {
            node,
            scores: both.each_ref().map(|scores| scores.values[node.index()]),
            roles: both.each_ref().map(|scores| SplitRole::of(&scores.roles, node)),
        };
        let is_held_out = |node: Node| is_held_out_by_both(both.each_ref(), node);
        let nodes = investigation.data().nodes();
        let rows = if wanted == Rows::HeldOut && nodes.clone().any(is_held_out) { wanted } else { Rows::All };

        let mut counts = [[[0; 3]; 2]; 2];
        let mut gaps = Vec::new();
        for node in nodes.filter(|&node| rows == Rows::All || is_held_out(node)) {
            let scores = row(node).scores;
            let [by_first, by_second] = [0, 1].map(|run| usize::from(scores[run] >= thresholds[run]));
            counts[by_first][by_second][investigation.label_for_models(node).index()] += 1;
            let gap = (scores[0] - scores[1]).abs();
            gaps.extend((gap > 0.0).then_some((gap, node)));
        }
        let widest_first = |a: &(f32, Node), b: &(f32, Node)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if gaps.len() > MOST_ROWS {
            gaps.select_nth_unstable_by(MOST_ROWS, widest_first);
            gaps.truncate(MOST_ROWS);
        }
        gaps.sort_unstable_by(widest_first);
        Ok(Self { rows, disputed: gaps.into_iter().map(|(_, node)| row(node)).collect(), counts })
    }
}

/// With their labels as they are now.
pub fn shared_rows(investigation: &Investigation, runs: [Run; 2]) -> Result<SharedRows> {
    let [first, second] = runs.map(|run| scores_of(investigation, run));
    let labels = investigation.opened.labels_with(&investigation.verdict_index.history);
    Ok(SharedRows::of([&first?, &second?], &labels))
}

/// A run's scores of the data as it is now.
pub fn scores_of(investigation: &Investigation, run: Run) -> Result<Scores> {
    let scoring = investigation.scoring();
    if scoring.run_id() == Some(run.id) {
        return Ok(Scores {
            values: scoring.values.clone(),
            roles: scoring.roles.clone(),
            ..Scores::default()
        });
    }
    let scorer = Scorer::new(ModelSource::Run(run))?;
    let history = &investigation.verdict_index.history;
    Ok(scorer.scores(&investigation.opened, history, investigation.compute, &Progress::hidden())?.0)
}
