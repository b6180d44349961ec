//! A transfer's features, as one streaming fold over the rows before it and the labels known by then.
//!
//! A [`TransferFeature`] says what is wanted, and `catalogue` which ones a new model gets. The [`Fold`] keeps a
//! table for each kind of [`Key`], and in it a history for each key, such as one sender. It reads a transfer's
//! features from those histories before it adds the transfer to them, so nothing later can enter.

mod catalogue;
mod feature;
mod fold;
mod marks;
mod state;
mod table;
use rayon::prelude::*;

use super::LabelTiming;
use crate::data::{ColumnSource, Dataset, Ledger, NumberColumn, TransferId};
use crate::progress::Progress;

#[cfg(test)]
mod tests;
mod windows;

pub use catalogue::{of_counterparties, of_parties, overview};
pub use feature::{HistoryFeature, Key, Mark, Orientation, Series, Statistic, TransferFeature, Window};
pub use fold::Fold;

/// Transfers that go through the fold at a time.
const BLOCK: usize = 4096;

/// Writes each of the features into its column of `values`, which has a row for each transfer.
pub(super) fn fill<'a>(
    data: &Dataset,
    ledger: &Ledger,
    timing: LabelTiming,
    features: impl Iterator<Item = (usize, &'a TransferFeature)>,
    values: &mut [f32],
    progress: &Progress,
) {
    let (columns, features): (Vec<usize>, Vec<&TransferFeature>) = features.unzip();
    let labels = match timing {
        LabelTiming::Delayed { delay, .. } => {
            data.labels.events(|node| ledger.moment(TransferId::of_node(node)) + delay.length)
        }
        _ => Vec::new(),
    };
    let fold = Fold::new(ledger, &features, timing, &labels, |name| data.text(name));
    run(fold, ledger, values, &columns, progress);
}

/// The few features without labels or windows that are shown beside every transfer.
pub(super) fn overview_columns(ledger: &Ledger, progress: &Progress) -> Vec<NumberColumn> {
    let features: Vec<TransferFeature> =
        overview().into_iter().filter(|feature| feature.fits_ledger(ledger)).collect();
    let width = features.len();
    let mut values = vec![0.0; ledger.transfer_count() * width];
    let fold = Fold::new(ledger, &Vec::from_iter(&features), LabelTiming::Timeless, &[], |_| None);
    run(fold, ledger, &mut values, &Vec::from_iter(0..width), progress);
    let column = |(index, feature): (usize, &TransferFeature)| {
        NumberColumn::new(
            feature.name(),
            ColumnSource::Computed,
            values.iter().copied().skip(index).step_by(width),
        )
    };
    features.par_iter().enumerate().map(column).collect()
}

/// Whether a model of this data could have a feature of this name.
pub(super) fn names_a_feature(data: &Dataset, name: &str) -> bool {
    let columns: Vec<String> = data.texts.iter().map(|text| text.name.clone()).collect();
    of_parties(&columns).iter().chain(&of_counterparties()).any(|feature| feature.name() == name)
}

fn run(mut fold: Fold, ledger: &Ledger, values: &mut [f32], columns: &[usize], progress: &Progress) {
    progress.stage("Computing history features", ledger.transfer_count() as u64);
    let width = values.len() / ledger.transfer_count().max(1);
    let transfers: Vec<TransferId> = ledger.transfers().collect();
    for (transfers, rows) in transfers.chunks(BLOCK).zip(values.chunks_mut(BLOCK * width.max(1))) {
        fold.advance(transfers, rows, columns);
        progress.advance(transfers.len() as u64);
    }
}
