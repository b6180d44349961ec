//! A model's inputs for a ledger that grows: only new transfers go through the fold.

use anyhow::Result;

use super::history::ColumnFold;
use super::inputs::{Source, fold_of, label_events, own_rows};
use super::{FeatureSpec, Inputs};
use crate::array::Array;
use crate::data::Dataset;
use crate::graph::Node;
use crate::progress::Progress;

/// Rows that are computed before they are appended to the rest.
const CHUNK_ROWS: usize = 1 << 15;

#[derive(Default)]
pub struct RunningInputs(Option<State>);

struct State {
    /// All that the fold has seen.
    data: Dataset,
    fold: ColumnFold,
    own: Array<f32>,
}

impl RunningInputs {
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
        let take_new_labels = |mut state: State| {
            let relabelled = data.labels.changed_since(&state.data.labels);
            let [then, now] = [&state.data, data].map(|data| label_events(data, spec, &relabelled));
            state.fold.fold.expect_labels(ledger, &then, &now).then_some(state)
        };
        let earlier = earlier.filter(|state| data.continues(&state.data)).and_then(take_new_labels);
        let unchanged = earlier.as_ref().map_or(0, |state| state.data.node_count());

        let own_features = |sources: &[Source]| {
            let rows = data.node_count();
            let (mut fold, mut own) = match earlier {
                Some(state) => (state.fold, state.own),
                None => (fold_of(spec, sources), Array::with_capacity(2 * rows * sources.len())),
            };
            progress.stage("Computing history features", (rows - unchanged) as u64);
            let new: Vec<Node> = (unchanged..rows).map(Node::new).collect();
            fold.fold.expect_labels(ledger, &[], &label_events(data, spec, &new));
            for start in (unchanged..rows).step_by(CHUNK_ROWS) {
                own = own.extended(&own_rows(
                    data,
                    sources,
                    &mut fold,
                    start..rows.min(start + CHUNK_ROWS),
                    progress,
                ));
            }
            self.0 = Some(State { data: data.clone(), fold, own: own.clone() });
            own
        };
        Ok((Inputs::with_own(data, spec, own_features, progress)?, unchanged))
    }
}
