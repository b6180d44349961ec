//! Puts a model's features side by side, for any of the data's rows.

use std::ops::Range;

use rayon::prelude::*;

use super::history::{BLOCK, HistoryState, JudgedEntities, TransferFeature};
use super::patterns::PatternFeature;
use super::{Feature, FeatureSpec};
use crate::data::{AccountId, Dataset, LabelEvent, Ledger, Part, Strings, TransferId, categories};
use crate::graph::Node;
use crate::progress::Progress;

/// Rows that are written while their cells stay in the cache.
const TILE_ROWS: usize = 64;

/// Where a feature's values are found.
pub(super) enum FeatureSource<'a> {
    Column(usize),
    /// A category's value that is too rare in this data to have a column of its own.
    Equals(&'a Strings, &'a str),
    /// The same for a ledger's column, as a share of each account's transfers.
    Share(&'a Ledger, &'a Strings, &'a str),
    Differ(&'a Strings, &'a Strings),
    /// The fold writes it.
    History(&'a TransferFeature),
    Pattern(PatternFeature),
}

pub(super) fn locate<'a>(data: &'a Dataset, feature: &'a Feature) -> Option<FeatureSource<'a>> {
    let stored = || data.features.position(&feature.name()).map(FeatureSource::Column);
    match feature {
        Feature::Column(_) => stored(),
        Feature::Category { column, value } => {
            stored().or_else(|| Some(FeatureSource::Equals(data.text(column)?, value)))
        }
        Feature::Share { column, value } => stored().or_else(|| {
            let ledger = data.account_ledger()?;
            let detail = ledger.details.iter().find(|detail| detail.name == *column)?;
            Some(FeatureSource::Share(ledger, &detail.values, value))
        }),
        Feature::Pattern(feature) => data.ledger().map(|_| FeatureSource::Pattern(*feature)),
        // A ledger in ticks may bring its own `hour_of_day`.
        Feature::Transfer(feature) => {
            let fits = data.timed_rows().is_some_and(|ledger| feature.fits(ledger));
            fits.then_some(FeatureSource::History(feature)).or_else(stored)
        }
        Feature::Differ([first, second]) => {
            Some(FeatureSource::Differ(data.text(first)?, data.text(second)?))
        }
    }
}

/// A fold that is given the data's labels as it goes.
pub(super) struct LabelledHistory {
    pub state: HistoryState,
    /// It has the labels of all transfers before this one.
    labelled_until: usize,
}

impl LabelledHistory {
    /// See [`HistoryState::rewind`].
    pub fn rewind(&mut self, ledger: &Ledger, transfers: usize) -> bool {
        let has_rewound = self.state.rewind(ledger, transfers);
        self.labelled_until = self.state.taken();
        has_rewound
    }
}

pub(super) struct RowMaker<'a> {
    data: &'a Dataset,
    spec: &'a FeatureSpec,
    sources: Vec<FeatureSource<'a>>,
    judged: JudgedEntities<'a>,
}

impl<'a> RowMaker<'a> {
    /// The data must have all that the spec names.
    pub fn new(data: &'a Dataset, spec: &'a FeatureSpec) -> Self {
        Self {
            data,
            spec,
            sources: spec.features.iter().filter_map(|feature| locate(data, feature)).collect(),
            judged: JudgedEntities::new(spec.entity_labels(&data.labels)),
        }
    }

    fn folded(&self) -> Vec<&'a TransferFeature> {
        self.sources
            .iter()
            .filter_map(
                |source| if let FeatureSource::History(feature) = source { Some(*feature) } else { None },
            )
            .collect()
    }

    pub fn history(&self, ledger: &Ledger) -> LabelledHistory {
        LabelledHistory {
            state: HistoryState::new(ledger, &self.folded(), self.spec.label_timing),
            labelled_until: 0,
        }
    }

    fn label_events(&self, nodes: &[Node]) -> Vec<LabelEvent> {
        let events = |ledger| self.spec.label_events(ledger, &self.data.labels, nodes);
        self.data.timed_rows().map(events).unwrap_or_default()
    }

    /// Has the fold take the transfers up to `end`, and appends the rows of `wanted` among them to `values`.
    pub fn advance(
        &self,
        ledger: &Ledger,
        history: &mut LabelledHistory,
        end: usize,
        mut wanted: &[Node],
        values: &mut Vec<f32>,
        progress: &Progress,
    ) {
        // From inside the pool, the many small parallel loops need not wake it each time.
        rayon::scope(|_| {
            let mut folded: (&[Node], Vec<Vec<f32>>) = (&[], Vec::new());
            while history.state.taken() < end {
                let block = history.state.taken()..end.min(history.state.taken() + BLOCK);
                let nodes = wanted
                    .split_off(..wanted.partition_point(|node| node.index() < block.end))
                    .unwrap_or_default();
                // One block's rows are written while the next is folded, whose serial steps would leave cores idle.
                let (history, ()) = rayon::join(
                    || self.advance_block(ledger, history, block.end, nodes),
                    || self.append(folded.0, &folded.1, values),
                );
                folded = (nodes, history);
                progress.advance(block.len() as u64);
            }
            self.append(folded.0, &folded.1, values);
        });
    }

    /// Has the fold take the transfers up to `end` with their labels, and gives its columns for the `wanted` ones.
    fn advance_block(
        &self,
        ledger: &Ledger,
        history: &mut LabelledHistory,
        end: usize,
        wanted: &[Node],
    ) -> Vec<Vec<f32>> {
        // Labels with dates of their own come in any order, so they are sorted all at once.
        let labelled_until = if self.data.labels.has_dates() { ledger.transfer_count() } else { end };
        let events =
            self.label_events(&Vec::from_iter((history.labelled_until..labelled_until).map(Node::new)));
        history.state.expect_labels(ledger, &[], &events);
        history.labelled_until = labelled_until;
        let standing = self.judged.on(ledger, bytemuck::cast_slice(wanted));
        history.state.advance_with_verdicts(ledger, end, wanted.iter().map(|node| node.index()), &standing)
    }

    /// The rows of all nodes in this range. A ledger's `history` must have come up to it.
    pub fn range(
        &self,
        rows: Range<usize>,
        history: Option<&mut LabelledHistory>,
        progress: &Progress,
    ) -> Vec<f32> {
        let nodes = Vec::from_iter(rows.clone().map(Node::new));
        let mut values = Vec::with_capacity(nodes.len() * self.sources.len());
        match self.data.timed_rows().zip(history) {
            Some((ledger, history)) => self.advance(ledger, history, rows.end, &nodes, &mut values, progress),
            None => self.append(&nodes, &[], &mut values),
        }
        let pattern = |(column, source): (usize, &FeatureSource)| {
            if let FeatureSource::Pattern(feature) = source { Some((column, *feature)) } else { None }
        };
        let (columns, patterns): (Vec<usize>, Vec<PatternFeature>) =
            self.sources.iter().enumerate().filter_map(pattern).unzip();
        let found = PatternFeature::columns(&patterns, self.data, rows, self.spec.rows);
        for (column, own) in columns.into_iter().zip(found) {
            values
                .iter_mut()
                .skip(column)
                .step_by(self.sources.len())
                .zip(own)
                .for_each(|(cell, value)| *cell = value);
        }
        values
    }

    /// The transfers that the rows of these nodes depend on under a local spec, ascending. `None` if those are more than `most`.
    pub fn histories_of(&self, ledger: &Ledger, nodes: &[Node], most: usize) -> Option<Vec<TransferId>> {
        let last = TransferId::of_node(*nodes.last()?);
        let mut transfers = Vec::new();
        let own = || nodes.iter().map(|&node| TransferId::of_node(node));
        transfers.extend(own());
        for entity in self.spec.widest_entities() {
            match entity.0[..] {
                // Each party's history in both its roles.
                [Part::Sender] | [Part::Receiver] => {
                    for transfer in own() {
                        let parties: [AccountId; 2] = ledger.parties(transfer).into();
                        let all = ledger.transfers_of(parties[usize::from(entity.0[0] == Part::Receiver)]);
                        transfers.extend(&all[..all.partition_point(|other| *other <= transfer)]);
                        if transfers.len() > most {
                            return None;
                        }
                    }
                }
                _ => {
                    let cells = entity.cells(ledger)?;
                    let named =
                        hashbrown::HashSet::<u64>::from_iter(own().filter_map(|own| cells.identity(own)));
                    let is_alike =
                        |other: &TransferId| cells.identity(*other).is_some_and(|own| named.contains(&own));
                    transfers
                        .par_extend((0..last.index()).into_par_iter().map(TransferId::new).filter(is_alike));
                }
            }
        }
        transfers.par_sort_unstable();
        transfers.dedup();
        (transfers.len() <= most).then_some(transfers)
    }

    /// The rows of `nodes` in a ledger that has only these `transfers`. Both ascend, and the nodes are among the transfers.
    pub fn among(&self, ledger: &Ledger, transfers: &[TransferId], nodes: &[Node]) -> Vec<f32> {
        let rows: &[Node] = bytemuck::cast_slice(transfers);
        let features = self.folded();
        let columns = Vec::from_iter(features.iter().flat_map(|feature| feature.columns()));
        let excerpt = ledger.excerpt(transfers, &columns);
        let place_of = |node: &Node| rows.partition_point(|row| row < node);
        let mut events = self.label_events(rows);
        events.iter_mut().for_each(|event| event.node = Node::new(place_of(&event.node)));
        let mut history = HistoryState::new(&excerpt, &features, self.spec.label_timing);
        history.expect_labels(&excerpt, &[], &events);
        let mut values = Vec::new();
        let mut rest = nodes;
        while !rest.is_empty() {
            let block = history.taken()..rows.len().min(history.taken() + BLOCK);
            let nodes =
                rest.split_off(..rest.partition_point(|node| place_of(node) < block.end)).unwrap_or_default();
            let standing = self.judged.on(ledger, bytemuck::cast_slice(nodes));
            let places = nodes.iter().map(place_of);
            let columns = history.advance_with_verdicts(&excerpt, block.end, places, &standing);
            self.append(nodes, &columns, &mut values);
        }
        values
    }

    /// The columns of `history` have a value for each of the nodes.
    fn append(&self, nodes: &[Node], history: &[Vec<f32>], values: &mut Vec<f32>) {
        let width = self.sources.len().max(1);
        let start = values.len();
        values.resize(start + nodes.len() * self.sources.len(), 0.0);
        let tiles =
            values[start..].par_chunks_mut(TILE_ROWS * width).zip(nodes.par_chunks(TILE_ROWS).enumerate());
        let stored = |source: &FeatureSource| {
            if let FeatureSource::Column(index) = *source {
                Some(self.data.feature_column(index))
            } else {
                None
            }
        };
        let stored: Vec<_> = self.sources.iter().map(stored).collect();
        tiles.with_min_len(8).for_each(|(tile, (number, nodes))| {
            let mut history = history.iter();
            for (column, (source, stored)) in self.sources.iter().zip(&stored).enumerate() {
                let cells = tile.chunks_exact_mut(width).map(|row| &mut row[column]);
                let rows = nodes.iter().map(|node| node.index());
                match (source, stored) {
                    (_, Some(stored)) => cells.zip(rows).for_each(|(cell, row)| *cell = stored(row)),
                    (FeatureSource::History(_), _) => {
                        let own = history.next().map_or(&[][..], Vec::as_slice);
                        cells.zip(&own[number * TILE_ROWS..]).for_each(|(cell, &value)| *cell = value);
                    }
                    (FeatureSource::Equals(texts, value), _) => {
                        cells.zip(rows).for_each(|(cell, row)| *cell = f32::from(texts.get(row) == *value))
                    }
                    (FeatureSource::Differ(first, second), _) => cells.zip(rows).for_each(|(cell, row)| {
                        let pair = [first.get(row), second.get(row)];
                        let differ = f32::from(!pair[0].eq_ignore_ascii_case(pair[1]));
                        *cell = if pair.into_iter().any(categories::is_missing) { f32::NAN } else { differ };
                    }),
                    (FeatureSource::Share(ledger, texts, value), _) => {
                        cells.zip(rows).for_each(|(cell, row)| {
                            let own = ledger.transfers_of(AccountId::new(row));
                            *cell =
                                own.iter().filter(|transfer| texts.get(transfer.index()) == *value).count()
                                    as f32
                                    / own.len() as f32;
                        })
                    }
                    _ => {}
                }
            }
        });
    }
}
