//! A transfer's features, as one streaming fold over the rows before it and the labels known by then.
//!
//! A [`TransferFeature`] says what is wanted, and `catalogue` which ones a new model gets. The [`Fold`] keeps a
//! table for each kind of [`Key`], and in it a history for each key, such as one sender. It reads a transfer's
//! features from those histories before it adds the transfer to them, so nothing later can enter.

mod catalogue;
mod feature;
mod fold;
mod marks;
mod party_window;
mod sentences;
mod state;
mod table;
#[cfg(test)]
mod tests;
mod windows;

use std::ops::Range;

use rayon::prelude::*;

use super::LabelTiming;
use crate::data::{ColumnSource, Dataset, Ledger, NumberColumn, TextColumn, TransferId};
use crate::progress::Progress;

pub use catalogue::{of_counterparties, of_parties, overview};
pub use feature::{HistoryFeature, Key, Mark, Orientation, Series, Statistic, TransferFeature, Window};
pub use fold::Fold;
pub use party_window::PartyWindows;

/// Transfers that go through the fold at a time.
const BLOCK: usize = 4096;

/// A fold that makes rows of a wider table: it writes each of its features into that feature's column.
pub(super) struct ColumnFold {
    pub fold: Fold,
    columns: Vec<usize>,
}

impl ColumnFold {
    pub fn new<'a>(
        features: impl Iterator<Item = (usize, &'a TransferFeature)>,
        timing: LabelTiming,
    ) -> Self {
        let (columns, features): (Vec<usize>, Vec<&TransferFeature>) = features.unzip();
        Self { fold: Fold::new(&features, timing), columns }
    }

    /// `values` has a row for each of the next transfers.
    pub fn fill(
        &mut self,
        ledger: &Ledger,
        texts: &[TextColumn],
        transfers: Range<usize>,
        values: &mut [f32],
        progress: &Progress,
    ) {
        let width = values.len() / transfers.len().max(1);
        let transfers: Vec<TransferId> = transfers.map(TransferId::new).collect();
        for (transfers, rows) in transfers.chunks(BLOCK).zip(values.chunks_mut(BLOCK * width.max(1))) {
            self.fold.advance(ledger, texts, transfers, rows, &self.columns);
            progress.advance(transfers.len() as u64);
        }
    }
}

/// The few features without labels or windows that are shown beside every transfer.
pub(super) struct Overview {
    features: Vec<TransferFeature>,
    fold: ColumnFold,
}

impl Overview {
    pub fn new(ledger: &Ledger) -> Self {
        let features: Vec<TransferFeature> =
            overview().into_iter().filter(|feature| feature.fits_ledger(ledger)).collect();
        Self { fold: ColumnFold::new(features.iter().enumerate(), LabelTiming::Timeless), features }
    }

    /// Those of the next transfers.
    pub fn columns(
        &mut self,
        ledger: &Ledger,
        transfers: Range<usize>,
        progress: &Progress,
    ) -> Vec<NumberColumn> {
        let width = self.features.len();
        let mut values = vec![0.0; transfers.len() * width];
        self.fold.fill(ledger, &[], transfers, &mut values, progress);
        let column = |(index, feature): (usize, &TransferFeature)| {
            let values = values.iter().copied().skip(index).step_by(width);
            NumberColumn::new(feature.name(), ColumnSource::Computed, values)
        };
        self.features.par_iter().enumerate().map(column).collect()
    }
}

/// Whether a model of this data could have a feature of this name.
pub(super) fn names_a_feature(data: &Dataset, name: &str) -> bool {
    let columns: Vec<String> = data.texts.iter().map(|text| text.name.clone()).collect();
    of_parties(&columns).iter().chain(&of_counterparties()).any(|feature| feature.name() == name)
}
