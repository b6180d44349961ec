//! Patterns as features. They count only what was complete at a transfer, and nothing that describes the whole ledger.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::edges::{Edge, TransferIndex};
use super::{cycles, pass_through, scatter_gather};
use crate::data::{Dataset, Ledger};
use crate::features::RowMeaning;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PatternMeasure {
    /// The hops of the cycle that a transfer closes.
    CycleHops,
    /// The go-betweens of the scatter-gather that it adds to.
    GoBetweens,
    /// The accounts through which its money has just passed.
    PassThroughDepth,
}

/// An account has the highest value among its transfers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatternFeature {
    pub measure: PatternMeasure,
    /// On the ledger's clock.
    pub window: f64,
}

impl PatternFeature {
    pub const NAMES: [&str; 3] = ["cycle_hops", "scatter_gather_routes", "pass_through_depth"];

    /// None where money never moves on, as between cards and shops.
    pub fn all_for(ledger: &Ledger, window: f64) -> Vec<Self> {
        let moves_on = ledger.money_moves_on();
        let measures =
            [PatternMeasure::CycleHops, PatternMeasure::GoBetweens, PatternMeasure::PassThroughDepth];
        measures.into_iter().filter(|_| moves_on).map(|measure| Self { measure, window }).collect()
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self.measure as usize]
    }

    fn of_edge(self, edges: &TransferIndex, edge: &Edge) -> usize {
        match self.measure {
            PatternMeasure::CycleHops => {
                cycles::closed_by(edges, edge, &|_| false).map_or(0, |(path, _)| path.len())
            }
            PatternMeasure::GoBetweens => scatter_gather::go_betweens(edges, edge),
            PatternMeasure::PassThroughDepth => pass_through::depth(edges, edge),
        }
    }

    /// For each feature, the values of these rows of the data. All must have one window.
    pub fn columns(
        features: &[Self],
        data: &Dataset,
        rows: Range<usize>,
        meaning: RowMeaning,
    ) -> Vec<Vec<f32>> {
        let (Some(ledger), Some(first)) = (data.ledger(), features.first()) else { return Vec::new() };
        let are_transfers = data.transfer_ledger().is_some();
        let transfers = match &ledger.times {
            Some((_, times)) if are_transfers && !rows.is_empty() => {
                times
                    .partition_point(|&time| time.is_nan() || time < times[rows.start] - first.window)
                    .min(rows.start)..rows.end
            }
            _ if are_transfers => 0..rows.end,
            _ => 0..ledger.transfer_count(),
        };
        let edges = TransferIndex::new(ledger, transfers, first.window, meaning);
        let wanted = &edges.all
            [edges.all.partition_point(|edge| are_transfers && edge.transfer.index() < rows.start)..];
        let column = |feature: &Self| {
            let values: Vec<f32> =
                wanted.par_iter().map(|edge| feature.of_edge(&edges, edge) as f32).collect();
            let mut column = vec![0.0f32; rows.len()];
            for (edge, value) in wanted.iter().zip(values) {
                let own = if are_transfers {
                    [edge.transfer.index(); 2]
                } else {
                    [edge.sender.index(), edge.receiver.index()]
                };
                for row in own.into_iter().filter(|row| rows.contains(row)) {
                    column[row - rows.start] = column[row - rows.start].max(value);
                }
            }
            column
        };
        features.iter().map(column).collect()
    }
}
