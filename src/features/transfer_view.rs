//! A ledger's transfers as the nodes of a graph, made at once.

use serde::{Deserialize, Serialize};

use super::history::{self, BLOCK, HistoryState, StoredHistory, TransferFeature};
use super::links::{Links, PAYMENTS_LINKED, RECEIPTS_LINKED};
use super::{LabelTiming, LinkRule, patterns, side_columns};
use crate::array::Array;
use crate::data::{
    Attributes, ColumnSource, Dataset, Ledger, Matrix, Note, NumberColumn, Scored, Strings, TextColumn,
    Timeline, TransferId, large_from,
};
use crate::deferred::Deferred;
use crate::graph::Graph;
use crate::text::count;

pub(super) fn add(data: &mut Dataset, ledger: &Ledger, undirected: bool) {
    if ledger.record.is_some() {
        data.scored = Scored::Transfers(Ledger { digests: ledger.chained(0), ..ledger.clone() });
    }
    data.timeline = ledger.times.as_ref().and_then(|(clock, times)| Timeline::new(*clock, times));
    derive(data, ledger, undirected);
    let rule = if ledger.is_large() {
        format!("none, since transfers are linked only in a ledger of up to {}", count(large_from()))
    } else {
        format!(
            "each transfer follows the last {RECEIPTS_LINKED} that its sender received, its sender's previous payment and its receiver's previous receipt; a receipt leads to at most {PAYMENTS_LINKED} payments"
        )
    };
    data.notes.push(Note::fact("edges", rule));
    if ledger.is_large() {
        let searched = count(patterns::searched(ledger).len());
        data.notes.push(Note::notice("large ledger", format!("transfers are not linked and have no columns of history, and patterns are sought in the latest {searched}")));
    }
}

/// Gives the data its columns and links. Training trees needs none of them, so each is computed only when it is read.
fn derive(data: &mut Dataset, ledger: &Ledger, undirected: bool) {
    let transfers = ledger.transfer_count();
    let own = ledger.clone();
    let overview = Deferred::new(move || Overview::new(&own).columns(&own, 0));
    let column = |(place, feature): (usize, TransferFeature)| {
        let overview = overview.clone();
        NumberColumn {
            name: feature.name(),
            source: ColumnSource::Computed,
            values: Array::deferred(move || overview[place].values.clone()),
        }
    };
    let Attributes { numbers, texts, .. } =
        attributes(ledger, Overview::features(ledger).into_iter().enumerate().map(column).collect());
    data.feature_sources = numbers.iter().map(|column| column.source.clone()).collect();
    data.features = Matrix {
        names: numbers.iter().map(|column| column.name.clone()).collect(),
        values: Array::deferred(|| {
            Matrix::from_columns(numbers.into_iter().map(|column| (column.name, column.values)).collect())
                .values
        }),
    };
    data.texts = texts;
    if ledger.is_large() {
        data.graph = Graph::without_edges(transfers, undirected);
        data.relations.clear();
    } else {
        let own = ledger.clone();
        Links::attach(
            Deferred::new(move || Links::new(&own, LinkRule::ReceiptsAndParties)),
            data,
            undirected,
        );
    }
}

/// What a view of transfers derives from its ledger, which a cache keeps apart from the ledger.
#[derive(Serialize, Deserialize)]
pub struct DerivedParts {
    features: Array<f32>,
    texts: Vec<Strings>,
    graph: Graph,
    relations: Vec<Graph>,
}

impl DerivedParts {
    /// The same data with these parts left empty, if it is a view of transfers.
    pub fn left_out_of(data: &Dataset) -> Dataset {
        let mut bare = data.clone();
        if let Some(ledger) = data.transfer_ledger() {
            if ledger.record.is_none() {
                bare.scored = Scored::Transfers(Ledger { digests: Array::default(), ..ledger.clone() });
            }
            bare.features.values = Array::default();
            bare.texts.clear();
            bare.graph = Graph::without_edges(0, data.graph.is_undirected());
            bare.relations.clear();
        }
        bare
    }

    /// Gives them back. When one is first read, `through_cache` gets them uncomputed, and may answer with stored ones.
    pub fn restore(data: &mut Dataset, through_cache: impl FnOnce(Self) -> Self + Send + 'static) {
        let Some(ledger) = data.transfer_ledger().cloned() else { return };
        if ledger.digests.is_empty() {
            // A ledger without a record is large, and needs them only if it is followed.
            let own = ledger.clone();
            data.scored = Scored::Transfers(Ledger {
                digests: Array::deferred(move || own.chained(0)),
                ..ledger.clone()
            });
        }
        let names = data.features.names.clone();
        let undirected = data.graph.is_undirected();
        derive(data, &ledger, undirected);
        if names != data.features.names {
            data.keep_features(&Vec::from_iter(names.iter().filter_map(|name| data.features.position(name))));
        }
        let is_derived = |text: &TextColumn| ledger.attributes.texts.iter().all(|own| own.name != text.name);
        let (graph, relations) = match ledger.is_large() {
            true => (Graph::without_edges(0, undirected), Vec::new()),
            false => {
                (data.graph.clone(), data.relations.iter().map(|relation| relation.graph.clone()).collect())
            }
        };
        let texts =
            data.texts.iter().filter(|text| is_derived(text)).map(|text| text.values.clone()).collect();
        let fresh = Self { features: data.features.values.clone(), texts, graph, relations };
        let parts = Deferred::new(|| through_cache(fresh));

        let shared = parts.clone();
        data.features.values = Array::deferred(move || shared.features.clone());
        for (place, text) in data.texts.iter_mut().filter(|text| is_derived(text)).enumerate() {
            let shared = parts.clone();
            text.values = Strings::deferred(move || shared.texts[place].clone());
        }
        for (place, relation) in data.relations.iter_mut().enumerate() {
            let shared = parts.clone();
            relation.graph =
                Graph::deferred(ledger.transfer_count(), undirected, move || shared.relations[place].clone());
        }
        if !ledger.is_large() {
            data.graph = Graph::deferred(ledger.transfer_count(), undirected, move || parts.graph.clone());
        }
    }
}

/// The overview of each transfer's history, its own columns, and those of the side tables.
pub(super) fn attributes(ledger: &Ledger, overview: Vec<NumberColumn>) -> Attributes {
    let text = |name: &str, cell: fn(&Ledger, TransferId) -> String| {
        let own = ledger.clone();
        TextColumn::new(
            name,
            Strings::deferred(move || own.transfers().map(|transfer| cell(&own, transfer)).collect()),
        )
    };
    let mut texts = Vec::new();
    if !ledger.is_large() {
        texts.push(text("row", |ledger, transfer| match ledger.is_history(transfer) {
            true => String::new(),
            false => (ledger.file_rows[transfer.index()] + 1).to_string(),
        }));
    }
    if ledger.converted.is_some() {
        texts.push(text("amount_as_written", |ledger, transfer| {
            ledger.written_amount(transfer).map(|amount| amount.to_string()).unwrap_or_default()
        }));
        texts.extend(ledger.details.iter().cloned());
    }
    let mut all = Attributes::new(overview, texts);
    all.extend(ledger.attributes.clone(), "ledger");
    side_columns::add(&mut all, ledger);
    all
}

/// The few features without labels or windows that are shown beside every transfer.
pub(super) struct Overview {
    features: Vec<TransferFeature>,
    history: HistoryState,
}

impl Overview {
    fn features(ledger: &Ledger) -> Vec<TransferFeature> {
        let all = if ledger.is_large() {
            vec![TransferFeature::Amount, TransferFeature::SelfTransfer]
        } else {
            history::overview()
        };
        all.into_iter().filter(|feature| feature.fits(ledger)).collect()
    }

    pub fn new(ledger: &Ledger) -> Self {
        let features = Self::features(ledger);
        Self {
            history: HistoryState::new(ledger, &Vec::from_iter(&features), LabelTiming::Timeless),
            features,
        }
    }

    /// The fold over all but the recent transfers, which may yet change.
    pub fn stored(ledger: &Ledger) -> StoredHistory {
        let mut overview = Self::new(ledger);
        overview.rewind(ledger, 0);
        overview.columns(ledger, ledger.transfer_count());
        overview.rewind(ledger, overview.history.oldest_checkpoint());
        overview.history.stored()
    }

    pub fn restored(ledger: &Ledger, stored: &StoredHistory) -> Self {
        let mut overview = Self::new(ledger);
        overview.history.restore(stored);
        overview
    }

    /// Goes back to the first transfer that has changed, or before it, and keeps checkpoints from now on.
    pub fn rewind(&mut self, ledger: &Ledger, unchanged: usize) {
        if !self.history.rewind(ledger, unchanged) {
            *self = Self::new(ledger);
        }
        self.history.keep_checkpoints(ledger);
    }

    /// Those of the transfers from `first` on, which it must not have seen.
    pub fn columns(&mut self, ledger: &Ledger, first: usize) -> Vec<NumberColumn> {
        let end = ledger.transfer_count();
        let mut columns = Vec::from_iter(self.features.iter().map(|_| Vec::with_capacity(end - first)));
        while self.history.taken() < end {
            let rows = self.history.taken()..end.min(self.history.taken() + BLOCK);
            let block = self.history.advance(ledger, rows.end, rows.start.max(first)..rows.end);
            columns.iter_mut().zip(block).for_each(|(column, values)| column.extend(values));
        }
        let column = |(feature, values): (&TransferFeature, Vec<f32>)| NumberColumn {
            name: feature.name(),
            source: ColumnSource::Computed,
            values: values.into(),
        };
        self.features.iter().zip(columns).map(column).collect()
    }
}
