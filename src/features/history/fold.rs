//! The fold itself: transfers go in, in order, and a row of features comes out for each.

use rayon::prelude::*;

use super::state::LabelChange;
use super::table::KeyTable;
use super::{HistoryFeature, Key, Mark, Orientation, Statistic, TransferFeature, Window};
use crate::data::{DAY, Label, LabelEvent, Ledger, Strings, TransferId};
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
pub struct Fold<'a> {
    ledger: &'a Ledger,
    tables: Vec<KeyTable<'a>>,
    formulas: Vec<Formula>,
    /// For each table, the cells that its series' mark is made from.
    ingredients: Vec<Vec<Cell>>,
    changes: Vec<LabelChange>,
    /// Whether transfers without a time count as the earliest. Otherwise they neither have nor join a history.
    undated_first: bool,
}

impl<'a> Fold<'a> {
    /// `labels` are in order of time, and `text` finds a column by its name.
    pub fn new(
        ledger: &'a Ledger,
        features: &[&TransferFeature],
        timing: LabelTiming,
        labels: &[LabelEvent],
        text: impl Fn(&str) -> Option<&'a Strings>,
    ) -> Self {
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
            ledger,
            tables: by_key.into_iter().map(|features| KeyTable::new(ledger, features, day, &text)).collect(),
            formulas,
            ingredients,
            changes: label_changes(ledger, labels),
            undated_first: timing == LabelTiming::Undelayed,
        }
    }

    /// Takes the next transfers, and writes each one's features to the given `columns` of its row in `rows`.
    pub fn advance(&mut self, transfers: &[TransferId], rows: &mut [f32], columns: &[usize]) {
        let ledger = self.ledger;
        let is_undated = |&transfer: &TransferId| !self.undated_first && ledger.moment(transfer).is_nan();
        let undated = transfers.partition_point(is_undated);
        let written = self.advance_tables(&transfers[undated..]);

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
    fn advance_tables(&mut self, transfers: &[TransferId]) -> Written {
        let Self { ledger, tables, ingredients, changes, .. } = self;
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
                (index, table.advance(transfers, &marks, changes))
            };
            for (index, values) in due.map(advance).collect::<Vec<_>>() {
                written.0[index].1 = values;
            }
        }
        written
    }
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
    changes.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.transfer.cmp(&b.transfer)));
    changes
}
