//! A ledger's rows as they stand in its files, with their roles read, before they are put in order.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::{amounts, currencies, failures, moments, parties};
use crate::array::Array;
use crate::data::{Clock, Strings, canonical_id};
use crate::read::cells::ids;
use crate::read::reader::Reader;
use crate::read::schema::Roles;
use crate::read::table::Table;

/// What two rows of one transfer have in common. The time and the amount are given by their bits.
#[derive(PartialEq, Eq, Hash)]
pub struct RowContent<'a> {
    pub parties: [Cow<'a, str>; 2],
    pub time: u64,
    pub amount: u64,
    pub currency: &'a str,
}

pub struct LedgerRows {
    /// Empty where one is missing, and then the row is left out.
    pub senders: Strings,
    pub receivers: Strings,
    pub amounts: Option<Array<f64>>,
    has_raw_amounts: bool,
    pub units: Option<Strings>,
    pub failed: Vec<bool>,
    pub times: Option<(Clock, Array<f64>)>,
    pub ids: Option<Strings>,
}

impl LedgerRows {
    pub fn read(table: &Table, roles: &mut Roles, reader: &mut Reader) -> Result<Self> {
        let mut amounts = amounts::read(table, roles, reader)?;
        let times = moments::read(table, &roles.time, reader)?;
        let [senders, receivers] = parties::read(
            table,
            roles,
            amounts.as_deref_mut(),
            times.as_ref().map(|(_, times)| &times[..]),
            reader,
        )?;
        let id_column = roles.id.as_ref().and_then(|name| table.column(name));
        Ok(Self {
            senders,
            receivers,
            amounts: amounts.map(Array::from),
            has_raw_amounts: amounts::are_raw(table, roles),
            units: currencies::read_units(table, roles, reader),
            failed: failures::read(table, roles, reader)?,
            times: times.map(|(clock, times)| (clock, times.into())),
            ids: id_column.map(|column| ids::read(table, column, reader)).transpose()?,
        })
    }

    pub fn count(&self) -> usize {
        self.failed.len()
    }

    pub fn is_complete(&self, row: usize) -> bool {
        !self.senders.is_blank(row) && !self.receivers.is_blank(row)
    }

    /// NaN where there is none.
    pub fn time(&self, row: usize) -> f64 {
        self.times.as_ref().map_or(f64::NAN, |(_, times)| times[row])
    }

    pub fn amount(&self, row: usize) -> f64 {
        self.amounts.as_ref().map_or(f64::NAN, |amounts| amounts[row])
    }

    pub fn content(&self, row: usize) -> RowContent<'_> {
        let parties = [&self.senders, &self.receivers].map(|parties| canonical_id(parties.get(row)));
        RowContent {
            parties,
            time: self.time(row).to_bits(),
            amount: self.amount(row).to_bits(),
            currency: self.units.as_ref().map_or("", |units| units.get(row)),
        }
    }

    /// The earliest and the latest time of these rows. Without any, the first lies after the second.
    pub fn time_range(&self, rows: &[usize]) -> [f64; 2] {
        rows.iter().fold([f64::MAX, f64::MIN], |[first, last], &row| {
            [first.min(self.time(row)), last.max(self.time(row))]
        })
    }

    /// Beside tokens, an export of a chain that names no currency is in the chain's own coin, perhaps as wei.
    fn name_native_coin(&mut self) {
        if self.units.is_none() && self.senders.iter().all(|id| id.starts_with("0x")) {
            self.units = Some(std::iter::repeat_n(currencies::NATIVE, self.count()).collect());
            if self.has_raw_amounts {
                self.amounts = self.amounts.as_deref().map(amounts::wei_in_coins);
            }
        }
    }

    /// Followed by the rows of another kind of export. What only one of them has is missing in the other's rows.
    pub fn joined(mut self, mut other: Self, [first_path, second_path]: [String; 2]) -> Result<Self> {
        if self.units.is_some() || other.units.is_some() {
            self.name_native_coin();
            other.name_native_coin();
        }
        let counts = [self.count(), other.count()];
        let texts = |halves: [Option<Strings>; 2]| -> Option<Strings> {
            let cells = halves.iter().zip(counts).flat_map(|(half, rows)| {
                (0..rows).map(move |row| half.as_ref().map_or("", |half| half.get(row)))
            });
            halves.iter().any(Option::is_some).then(|| cells.collect())
        };
        let numbers = |halves: [Option<Array<f64>>; 2]| -> Option<Array<f64>> {
            let is_given = halves.iter().any(Option::is_some);
            is_given.then(|| {
                halves
                    .into_iter()
                    .zip(counts)
                    .flat_map(|(half, rows)| half.map_or_else(|| vec![f64::NAN; rows], |half| half.to_vec()))
                    .collect()
            })
        };
        let (first_clock, first_times) = self.times.unzip();
        let (second_clock, second_times) = other.times.unzip();
        if let Some((first, second)) = first_clock.zip(second_clock).filter(|(first, second)| first != second)
        {
            bail!(
                "the times of {first_path} are {}, and those of {second_path} are {}; name the one to open with --table",
                first.noun(),
                second.noun()
            );
        }
        ensure!(
            counts[0] + counts[1] <= crate::read::table::MOST_ROWS,
            "with {second_path}, the ledger is past the limit of 500 million rows"
        );
        Ok(Self {
            senders: self.senders.iter().chain(other.senders.iter()).collect(),
            receivers: self.receivers.iter().chain(other.receivers.iter()).collect(),
            amounts: numbers([self.amounts, other.amounts]),
            has_raw_amounts: self.has_raw_amounts && other.has_raw_amounts,
            units: texts([self.units, other.units]),
            failed: [self.failed, other.failed].concat(),
            times: first_clock.or(second_clock).zip(numbers([first_times, second_times])),
            ids: texts([self.ids, other.ids]),
        })
    }
}
