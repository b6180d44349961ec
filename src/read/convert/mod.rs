//! Gives the rows of a table their meaning, by a mapping. It never guesses and changes nothing, so any batch of a
//! file, a database or a cluster reads the same alone as among the others.

mod amounts;
mod attributes;
mod cells;
mod labels;
mod legs;
mod moves;
mod parties;
mod rows;
mod statement;
mod statuses;
mod times;

use anyhow::{Context, Result, ensure};

pub use self::legs::group as group_legs;
pub use self::moves::{FEES, OWN_ACCOUNT, UNNAMED_PARTY};
pub use self::parties::with_bank;
pub use self::rows::{LedgerRows, RowContent};
pub use self::statement::Entries;
pub use self::times::ZoneUse;
use super::cells::words::Outcome;
use super::column::RawColumn;
use super::mapping::{Direction, Mapping, SignRule, TableMapping};
use super::notes::Notes;
use super::table::Table;
use crate::array::Array;
use crate::data::{Strings, Topic};

#[derive(Clone, Copy)]
pub struct Converter<'a> {
    pub table: &'a Table,
    pub mapping: &'a TableMapping,
    /// The mapping that `mapping` is a part of.
    pub all: &'a Mapping,
    /// What an earlier reading has settled. In those columns a cell that does not fit is named, and is no error.
    pub settled: Option<&'a TableMapping>,
}

pub struct Converted {
    pub rows: LedgerRows,
    /// For each of the table's own rows.
    pub times: Option<Array<f64>>,
    pub entries: Option<Entries>,
}

impl<'a> Converter<'a> {
    /// `None` if the table lacks it or the mapping ignores it.
    pub fn column(&self, name: &str) -> Option<&'a RawColumn> {
        self.table.column(name).filter(|_| !self.mapping.ignores(name))
    }

    /// The transfers of a table that has parties.
    pub fn transfers(&self, notes: &mut Notes) -> Result<Converted> {
        let mapping = self.mapping;
        let (outcomes, [senders, receivers]) = self.outcomes_and_parties(notes)?;
        let money = mapping.amount.get().map(|amount| self.money(amount, notes)).transpose()?.flatten();
        let (mut amounts, units) = money.map_or((None, None), |money| (Some(money.amounts), money.units));
        if !mapping.is_statement() {
            amounts.iter_mut().for_each(|amounts| self.apply_sign_rule(amounts, notes));
        }
        for (amount, _) in
            amounts.iter_mut().flatten().zip(&outcomes).filter(|(_, outcome)| **outcome == Outcome::Back)
        {
            *amount = -amount.abs();
        }
        let times = self.times_but_for(&outcomes, notes)?;
        let texts = |name: Option<&String>, notes: &mut Notes| {
            name.and_then(|name| self.column(name)).map(|column| self.ids(column, notes)).transpose()
        };
        let sequence = mapping.sequence().iter().filter_map(|name| self.table.column(name));
        let clock = times.as_ref().map(|times| times.clock);
        let mut rows = LedgerRows {
            senders,
            receivers,
            amounts: amounts.map(Array::from),
            units,
            outcomes,
            zones: times.as_ref().map(|times| times.zones.clone()).unwrap_or_default(),
            times: times.map(|times| (times.clock, times.values.into())),
            ids: texts(mapping.id.get(), notes)?,
            blocks: mapping.block.as_ref().and_then(|name| Some(self.table.column(name)?.texts().clone())),
            transactions: mapping
                .transaction
                .as_ref()
                .and_then(|name| Some(self.table.column(name)?.texts().clone())),
            sequence: sequence.map(|column| self.lenient_numbers(column, notes).into()).collect(),
            labels: self.labels(notes)?,
            label_times: None,
            origins: None,
            written_rows: self.table.rows(),
        };
        if rows.labels.is_some() {
            rows.label_times =
                self.label_times(clock, |row| rows.has_time_of_day(row), notes)?.map(Array::from);
        }
        let times = rows.times.as_ref().map(|(_, times)| times.clone());
        let fees = self.fees(notes)?;
        let entries =
            mapping.is_statement().then(|| self.entries(&rows, fees.as_deref(), notes)).transpose()?;
        let moves = match (&entries, mapping.legs.get()) {
            (Some(entries), Some(name)) => {
                let keys = self
                    .table
                    .column(name)
                    .with_context(|| format!("{}: the column {name:?} is gone", self.table.sheet.path()))?;
                Some(legs::pair(&mut rows, entries, keys.texts(), self.table, notes))
            }
            (Some(entries), None) => Some(self.statement_moves(&rows, entries, notes)),
            (None, _) => {
                self.name_incomplete_rows(&rows, notes)?;
                fees.is_some().then(|| moves::as_written(&rows))
            }
        };
        if let Some(moves) = moves {
            rows = moves::into_rows(&rows, moves::with_fees(moves, &rows, fees.as_deref(), notes));
        }
        Ok(Converted { rows, times, entries })
    }

    fn outcomes_and_parties(&self, notes: &mut Notes) -> Result<(Vec<Outcome>, [Strings; 2])> {
        ensure!(self.mapping.has_parties(), "the table has no parties");
        let mut outcomes = self.outcomes(notes)?;
        let parties = self.parties(notes)?;
        self.skip_headings(&parties[1], &mut outcomes, notes);
        Ok((outcomes, parties))
    }

    fn apply_sign_rule(&self, amounts: &mut [f64], notes: &mut Notes) {
        let negative = amounts.iter().filter(|&&amount| amount < 0.0).count();
        let handling = if self.mapping.direction.get() == Some(&Direction::Sign(SignRule::Unsigned)) {
            amounts.iter_mut().for_each(|amount| *amount = amount.abs());
            "[amount is|amounts are] negative. The minus is taken to mean that the export's owner paid, so it is dropped; `--direction as-written` keeps it"
        } else {
            "[amount is negative, and moves|amounts are negative, and move] money back from the receiver to the sender; `--direction unsigned` drops the sign"
        };
        notes.tally(Topic::NegativeAmounts, negative, handling);
    }
}
