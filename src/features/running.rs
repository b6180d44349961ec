//! A model's inputs for a ledger that changes. The fold goes on from the last checkpoint before the change.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::history::StoredHistory;
use super::rows::{LabelledHistory, RowMaker};
use super::seen::{Difference, Seen};
use super::{FeatureSpec, Inputs};
use crate::array::Array;
use crate::data::{Dataset, Ledger};
use crate::graph::Node;
use crate::progress::Progress;

/// Rows that are computed before they are appended to the rest.
const CHUNK_ROWS: usize = 1 << 15;
/// Where features are streamed, at least so many of the latest rows are held, and at most so many new ones.
pub const RECENT_ROWS: usize = 2000;
const MOST_NEW_ROWS: usize = 2_000_000;

#[derive(Default)]
pub struct RunningInputs {
    /// The features' names take longer to write than one row takes to score.
    names: Option<Arc<[String]>>,
    state: Option<(LabelledHistory, HeldRows)>,
    /// How many rows have been computed since it was stored.
    pub unstored_rows: usize,
}

/// The running state as a cache holds it. The fold stands at its oldest checkpoint.
#[derive(Serialize, Deserialize)]
pub struct StoredInputs {
    history: StoredHistory,
    held: HeldRows,
}

/// The features of the rows that have been seen. Only the recent ones are expected to change, so they lie apart.
#[derive(Clone, Serialize, Deserialize)]
struct HeldRows {
    seen: Seen,
    /// The rows before `first_recent`; `None` where features are streamed.
    settled: Option<Array<f32>>,
    recent: Array<f32>,
    first_recent: usize,
}

impl HeldRows {
    /// Keeps only the first rows. Streamed features are then held from `first_wanted` on, where they are not yet.
    fn truncate(&mut self, rows: usize, first_wanted: usize, width: usize) {
        if let Some(settled) = self.settled.as_mut().filter(|_| rows < self.first_recent) {
            *settled = settled.spliced(rows * width, &[]);
        }
        let first =
            if self.settled.is_some() { self.first_recent } else { first_wanted.max(self.first_recent) };
        self.recent = match first {
            _ if first >= rows => Array::default(),
            _ if first == self.first_recent => self.recent.spliced((rows - first) * width, &[]),
            _ => self.recent[(first - self.first_recent) * width..(rows - self.first_recent) * width]
                .to_vec()
                .into(),
        };
        self.first_recent =
            if self.settled.is_some() { first.min(rows) } else { first.min(rows.max(first_wanted)) };
    }

    fn end(&self, width: usize) -> usize {
        self.first_recent + self.recent.len() / width
    }

    /// Moves the rows before this one out of the recent ones, once they are many.
    fn settle(&mut self, row: usize, width: usize) {
        let Some(settled) = self.settled.as_mut().filter(|_| row >= self.first_recent + CHUNK_ROWS) else {
            return;
        };
        let (older, newer) = self.recent.split_at((row - self.first_recent) * width);
        *settled = settled.extended(older);
        self.recent = newer.to_vec().into();
        self.first_recent = row;
    }
}

impl RunningInputs {
    pub fn has_begun(&self) -> bool {
        self.state.is_some()
    }

    /// What [`Inputs::new`] gives, and how many of the first rows are just as they were at the last call.
    pub fn advance(
        &mut self,
        data: &Dataset,
        spec: &FeatureSpec,
        progress: &Progress,
    ) -> Result<(Inputs, usize)> {
        self.advance_holding(data, spec, None, progress)
    }

    /// Whether the next call, with this data, can go on from a checkpoint.
    pub fn can_resume(&self, data: &Dataset, spec: &FeatureSpec) -> bool {
        self.state.as_ref().zip(data.transfer_ledger()).is_some_and(|((history, held), ledger)| {
            history.state.oldest_checkpoint() <= held.seen.difference(ledger, &data.labels, spec).unchanged
        })
    }

    /// As [`Self::advance`]. Under a local spec, `first_held` has it keep no row before that one, and no table.
    pub fn advance_holding(
        &mut self,
        data: &Dataset,
        spec: &FeatureSpec,
        first_held: Option<usize>,
        progress: &Progress,
    ) -> Result<(Inputs, usize)> {
        let first_held = first_held.filter(|_| spec.is_local);
        let earlier = self.state.take();
        let ledger = data.transfer_ledger().filter(|_| spec.is_causal());
        let Some((ledger, seen)) = ledger.zip(Seen::of(data)) else {
            return Ok((Inputs::new(data, spec, progress)?, 0));
        };
        let names = self.names.get_or_insert_with(|| spec.names()).clone();
        let bare = Inputs::with_own(data, spec, names, Array::default, progress)?;
        let maker = RowMaker::new(data, spec);
        let rows = data.node_count();
        let width = spec.features.len();
        let (mut history, mut held, unchanged) = match earlier {
            Some((history, held)) => {
                let difference = held.seen.difference(ledger, &data.labels, spec);
                let history = resumed(history, ledger, &difference).unwrap_or_else(|| maker.history(ledger));
                (history, HeldRows { seen, ..held }, difference.unchanged)
            }
            None => {
                let has_table = first_held.is_none() && !Inputs::are_streamed(data, spec);
                let settled = has_table.then(|| Array::with_capacity(2 * rows * width));
                (
                    maker.history(ledger),
                    HeldRows { seen, settled, recent: Array::default(), first_recent: 0 },
                    0,
                )
            }
        };
        let latest = rows.saturating_sub(RECENT_ROWS);
        let are_wanted = unchanged > 0 && rows - unchanged <= MOST_NEW_ROWS;
        let first_wanted = first_held.unwrap_or(if are_wanted { unchanged.min(latest) } else { latest });
        held.truncate(unchanged, first_wanted, width);

        progress.stage("Computing features", (rows - history.state.taken()) as u64);
        history.state.keep_checkpoints(ledger);
        maker.advance(ledger, &mut history, held.end(width), &[], &mut Vec::new(), progress);
        for start in (held.end(width)..rows).step_by(CHUNK_ROWS) {
            let values = maker.range(start..rows.min(start + CHUNK_ROWS), Some(&mut history), progress);
            held.recent = held.recent.extended(&values);
            held.settle(history.state.oldest_checkpoint(), width);
        }
        let inputs = match &held.settled {
            Some(settled) => bare.with_all_rows(settled.clone(), held.recent.clone()),
            None => bare.with_rows((held.first_recent..rows).map(Node::new).collect(), held.recent.clone()),
        };
        self.unstored_rows += rows - unchanged;
        self.state = Some((history, held));
        Ok((inputs, unchanged))
    }

    /// `ledger` is that of the last call. The next call folds the recent transfers again.
    pub fn stored(&mut self, ledger: &Ledger) -> Option<StoredInputs> {
        let (history, held) = self.state.as_mut()?;
        self.unstored_rows = 0;
        history.rewind(ledger, history.state.oldest_checkpoint());
        Some(StoredInputs { history: history.state.stored(), held: held.clone() })
    }

    /// `spec` is the one that it was stored under.
    pub fn restored(stored: StoredInputs, data: &Dataset, spec: &FeatureSpec) -> Self {
        let restore = |ledger: &Ledger| {
            let mut history = RowMaker::new(data, spec).history(ledger);
            history.state.restore(&stored.history);
            (history, stored.held)
        };
        Self { state: data.transfer_ledger().map(restore), ..Self::default() }
    }
}

/// The fold at or before the first row that has changed, expecting the labels as they are now.
fn resumed(
    mut history: LabelledHistory,
    ledger: &Ledger,
    difference: &Difference,
) -> Option<LabelledHistory> {
    if !history.rewind(ledger, difference.unchanged) {
        return None;
    }
    let taken = history.state.taken();
    let [then, now] = difference.label_events.clone().map(|mut events| {
        events.retain(|event| event.node.index() < taken);
        events
    });
    history.state.expect_labels(ledger, &then, &now).then_some(history)
}
