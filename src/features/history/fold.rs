//! The fold itself: transfers go in, in order, and a row of features comes out for each.

use std::cmp::Ordering;
use std::collections::VecDeque;

use hashbrown::HashSet;
use rayon::prelude::*;

use super::state::LabelChange;
use super::table::{Block, KeyTable};
use super::{HistoryFeature, Key, Mark, Orientation, Statistic, TransferFeature, Window};
use crate::data::{DAY, Label, LabelEvent, Ledger, TextColumn, TransferId};
use crate::features::{LabelTiming, is_round, stored};

/// Where a table writes one feature.
#[derive(Clone, Copy)]
struct Cell {
    table: usize,
    column: usize,
}

/// How one of the fold's columns is made.
enum Formula {
    History(Cell),
    Difference(Cell, Cell),
    /// From the transfer's own row.
    Own(fn(&Ledger, TransferId) -> f64),
}

/// The running state. It has seen every transfer that was given to [`Self::advance`], and no other.
pub struct Fold {
    tables: Vec<KeyTable>,
    formulas: Vec<Formula>,
    /// For each table, the cells that its series' mark is made from.
    ingredients: Vec<Vec<Cell>>,
    /// The changes of labels that are still to come, in order of time and then of transfer.
    changes: VecDeque<LabelChange>,
    /// The time of the last transfer that was taken, and that transfer.
    last: Option<(f64, TransferId)>,
    /// Whether transfers without a time count as the earliest. Otherwise they neither have nor join a history.
    undated_first: bool,
}

impl Fold {
    pub fn new(features: &[&TransferFeature], timing: LabelTiming) -> Self {
        let mut by_key: Vec<Vec<HistoryFeature>> = Vec::new();
        let mut cell = |feature: HistoryFeature| place(&mut by_key, feature);
        let total = |key, orientation| HistoryFeature::plain(key, orientation, Statistic::Total, Window::All);
        let formula = |feature: &&TransferFeature| match feature {
            TransferFeature::History(feature) => Formula::History(cell(feature.clone())),
            TransferFeature::SenderNetFlow => Formula::Difference(
                cell(total(Key::Receiver, Orientation::Swapped)),
                cell(total(Key::Sender, Orientation::Same)),
            ),
            TransferFeature::Amount => {
                Formula::Own(|ledger, transfer| ledger.worth(transfer).unwrap_or(f64::NAN))
            }
            TransferFeature::AmountIsRound => {
                Formula::Own(|ledger, transfer| ledger.written_amount(transfer).is_some_and(is_round).into())
            }
            TransferFeature::HourOfDay => {
                Formula::Own(|ledger, transfer| (ledger.moment(transfer) / 3600.0).rem_euclid(24.0).floor())
            }
            // Monday is 0, and 1970 began on a Thursday.
            TransferFeature::DayOfWeek => {
                Formula::Own(|ledger, transfer| (ledger.moment(transfer) / DAY + 3.0).rem_euclid(7.0).floor())
            }
            TransferFeature::SelfTransfer => Formula::Own(|ledger, transfer| {
                let (sender, receiver) = ledger.parties(transfer);
                f64::from(sender == receiver)
            }),
        };
        let formulas = features.iter().map(formula).collect();
        let marks: Vec<Option<Mark>> = by_key.iter().map(|features| features[0].series.mark()).collect();
        let cells_of = |mark: Option<Mark>| {
            mark.into_iter().flat_map(Mark::ingredients).map(|feature| place(&mut by_key, feature)).collect()
        };
        let mut ingredients: Vec<Vec<Cell>> = marks.into_iter().map(cells_of).collect();
        ingredients.resize(by_key.len(), Vec::new());
        let day = if let LabelTiming::Delayed { day, .. } = timing { day } else { DAY };
        Self {
            tables: by_key.into_iter().map(|features| KeyTable::new(features, day)).collect(),
            formulas,
            ingredients,
            changes: VecDeque::new(),
            last: None,
            undated_first: timing == LabelTiming::Undelayed,
        }
    }

    /// Takes the label events of some transfers, in order of time, in place of the `earlier` ones of the same transfers.
    /// False if they differ in what has been folded already. The fold is then of no further use.
    pub fn expect_labels(&mut self, ledger: &Ledger, earlier: &[LabelEvent], events: &[LabelEvent]) -> bool {
        let is_past =
            |change: &LabelChange| self.last.is_some_and(|(time, transfer)| is_due(change, time, transfer));
        let [(was_past, dropped), (past, coming)]: [(Vec<_>, Vec<_>); 2] =
            [earlier, events].map(|events| label_changes(ledger, events).into_iter().partition(is_past));
        let dropped: HashSet<TransferId> = dropped.iter().map(|change| change.transfer).collect();
        self.changes.retain(|change| !dropped.contains(&change.transfer));
        self.changes.extend(coming);
        self.changes.make_contiguous().sort_by(in_order);
        past == was_past
    }

    /// Takes the next transfers, and writes each one's features to the given `columns` of its row in `rows`.
    /// `texts` have the categories that features name.
    pub fn advance(
        &mut self,
        ledger: &Ledger,
        texts: &[TextColumn],
        transfers: &[TransferId],
        rows: &mut [f32],
        columns: &[usize],
    ) {
        let is_undated = |&transfer: &TransferId| !self.undated_first && ledger.moment(transfer).is_nan();
        let undated = transfers.partition_point(is_undated);
        let written = self.advance_tables(ledger, texts, &transfers[undated..]);

        let width = rows.len() / transfers.len().max(1);
        rows.par_chunks_mut(width.max(1)).zip(transfers).enumerate().with_min_len(256).for_each(
            |(index, (row, &transfer))| {
                let read = |cell: &Cell| {
                    index.checked_sub(undated).map_or(f64::NAN, |dated| written.read(*cell, dated))
                };
                for (formula, &column) in self.formulas.iter().zip(columns) {
                    row[column] = stored(match formula {
                        Formula::History(cell) => read(cell),
                        Formula::Difference(first, second) => read(first) - read(second),
                        Formula::Own(value) => value(ledger, transfer),
                    });
                }
            },
        );
    }

    /// The tables of plain amounts go first, since the marks that the others need are made from what they write.
    fn advance_tables(&mut self, ledger: &Ledger, texts: &[TextColumn], transfers: &[TransferId]) -> Written {
        let Self { tables, ingredients, changes, last, .. } = self;
        let mut coming = &*changes.make_contiguous();
        let take_due = |&transfer: &TransferId| {
            let count =
                coming.iter().take_while(|change| is_due(change, ledger.moment(transfer), transfer)).count();
            coming.split_off(..count).unwrap_or_default()
        };
        let block = Block { ledger, texts, transfers, changes: transfers.iter().map(take_due).collect() };
        let mut written = Written(tables.iter().map(|table| (table.width(), Vec::new())).collect());
        for has_mark in [false, true] {
            let due = tables
                .par_iter_mut()
                .enumerate()
                .with_max_len(1)
                .filter(|(_, table)| table.mark().is_some() == has_mark);
            let advance = |(index, table): (usize, &mut KeyTable)| {
                let mark_of = |mark: Mark, row: usize| {
                    let amount = ledger.worth(transfers[row]).unwrap_or(f64::NAN);
                    mark.value(amount, |ingredient| written.read(ingredients[index][ingredient], row))
                };
                let marks: Vec<f64> =
                    (0..transfers.len()).filter_map(|row| Some(mark_of(table.mark()?, row))).collect();
                (index, table.advance(&block, &marks))
            };
            for (index, values) in due.map(advance).collect::<Vec<_>>() {
                written.0[index].1 = values;
            }
        }
        let applied: usize = block.changes.iter().map(|due| due.len()).sum();
        changes.drain(..applied);
        *last = transfers.last().map(|&transfer| (ledger.moment(transfer), transfer)).or(*last);
        written
    }
}

fn is_due(change: &LabelChange, time: f64, transfer: TransferId) -> bool {
    change.time <= time && change.transfer < transfer
}

fn in_order(first: &LabelChange, second: &LabelChange) -> Ordering {
    first.time.total_cmp(&second.time).then(first.transfer.cmp(&second.transfer))
}

/// For each table its width, and the rows that it has written for one block of transfers.
struct Written(Vec<(usize, Vec<f64>)>);

impl Written {
    #[inline]
    fn read(&self, cell: Cell, row: usize) -> f64 {
        let (width, values) = &self.0[cell.table];
        values[row * width + cell.column]
    }
}

/// Finds a feature among those of the table for its key and series, and adds whichever is missing.
fn place(tables: &mut Vec<Vec<HistoryFeature>>, feature: HistoryFeature) -> Cell {
    let is_its_table = |features: &Vec<HistoryFeature>| {
        (&features[0].key, features[0].series) == (&feature.key, feature.series)
    };
    let table = tables.iter().position(is_its_table).unwrap_or(tables.len());
    if table == tables.len() {
        tables.push(Vec::new());
    }
    let column = tables[table].iter().position(|own| *own == feature).unwrap_or(tables[table].len());
    if column == tables[table].len() {
        tables[table].push(feature);
    }
    Cell { table, column }
}

/// In order of time and then of transfer. No label counts as known before its transfer was made.
fn label_changes(ledger: &Ledger, events: &[LabelEvent]) -> Vec<LabelChange> {
    let mut current = vec![Label::UNKNOWN; ledger.transfer_count()];
    let change = |event: &LabelEvent| {
        let transfer = TransferId::of_node(event.node);
        let made = Some(ledger.moment(transfer)).filter(|time| !time.is_nan())?;
        let before = std::mem::replace(&mut current[transfer.index()], event.label);
        Some(LabelChange { transfer, time: event.time.max(made), before, after: event.label })
    };
    let mut changes: Vec<LabelChange> = events.iter().filter_map(change).collect();
    changes.sort_by(in_order);
    changes
}
