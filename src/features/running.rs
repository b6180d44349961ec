//! A model's inputs for a ledger that grows: only new transfers go through the fold.

use anyhow::Result;

use super::rows::{LabelledHistory, RowMaker};
use super::{FeatureSpec, Inputs};
use crate::array::Array;
use crate::data::Dataset;
use crate::graph::Node;
use crate::progress::Progress;

/// Rows that are computed before they are appended to the rest.
const CHUNK_ROWS: usize = 1 << 15;
/// Where features are streamed, at least so many of the latest rows are held, and at most so many new ones.
pub const RECENT_ROWS: usize = 2000;
const MOST_NEW_ROWS: usize = 2_000_000;

#[derive(Default)]
pub struct RunningInputs(Option<InputsState>);

struct InputsState {
    /// All that the fold has seen.
    data: Dataset,
    history: LabelledHistory,
    /// The rows from `first_held` on.
    own: Array<f32>,
    first_held: usize,
}

impl RunningInputs {
    pub fn has_begun(&self) -> bool {
        self.0.is_some()
    }

    /// What [`Inputs::new`] gives, and how many of the first rows are just as they were at the last call.
    pub fn advance(
        &mut self,
        data: &Dataset,
        spec: &FeatureSpec,
        progress: &Progress,
    ) -> Result<(Inputs, usize)> {
        let earlier = self.0.take();
        let can_run = spec.links.is_some() && spec.look_ahead().is_none();
        let Some(ledger) = data.transfer_ledger().filter(|_| can_run) else {
            return Ok((Inputs::new(data, spec, progress)?, 0));
        };
        let maker = RowMaker::new(data, spec);
        let take_new_labels = |mut state: InputsState| {
            let relabelled = data.labels.changed_since(&state.data.labels);
            let then = RowMaker::new(&state.data, spec).label_events(&relabelled);
            state
                .history
                .state
                .expect_labels(ledger, &then, &maker.label_events(&relabelled))
                .then_some(state)
        };
        let earlier = earlier.filter(|state| data.continues(&state.data)).and_then(take_new_labels);
        let unchanged = earlier.as_ref().map_or(0, |state| state.data.node_count());
        let rows = data.node_count();
        let width = spec.features.len();
        let is_streamed =
            earlier.as_ref().is_some_and(|state| state.first_held > 0) || Inputs::are_streamed(data, spec);
        let recent = rows.saturating_sub(RECENT_ROWS);
        let first_held = match &earlier {
            _ if !is_streamed => 0,
            Some(state) if rows - unchanged <= MOST_NEW_ROWS => unchanged.min(recent).max(state.first_held),
            _ => recent,
        };

        let own_features = || {
            let (mut history, mut own) = match earlier {
                Some(state) if !is_streamed => (state.history, state.own),
                Some(state) => (
                    state.history,
                    state
                        .own
                        .get((first_held - state.first_held) * width..)
                        .unwrap_or_default()
                        .to_vec()
                        .into(),
                ),
                None => (maker.history(ledger), Array::with_capacity(2 * (rows - first_held) * width)),
            };
            progress.stage("Computing features", (rows - unchanged) as u64);
            maker.advance(ledger, &mut history, first_held, &[], &mut Vec::new(), progress);
            for start in (unchanged.max(first_held)..rows).step_by(CHUNK_ROWS) {
                own = own.extended(&maker.range(
                    start..rows.min(start + CHUNK_ROWS),
                    Some(&mut history),
                    progress,
                ));
            }
            self.0 = Some(InputsState { data: data.clone(), history, own: own.clone(), first_held });
            own
        };
        let mut inputs = Inputs::with_own(data, spec, own_features, progress)?;
        if is_streamed {
            inputs = inputs.with_rows((first_held..rows).map(Node::new).collect(), inputs.own.values.clone());
        }
        Ok((inputs, unchanged))
    }
}
