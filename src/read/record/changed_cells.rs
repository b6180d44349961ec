//! Counts, for each column, the cells that have changed in rows which the record had already.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::categories::is_missing;
use crate::data::{Attributes, ColumnSource};
use crate::read::table::Table;

/// A column changes routinely from so many cells on, and from one for so many new rows. Fewer are mended mistakes.
const LEAST_CHANGES: usize = 10;
const NEW_ROWS_FOR_A_CHANGE: usize = 1000;
/// Of more rows than these, a sample is compared.
const MOST_COMPARED: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangedCells {
    /// Since the record's first reading.
    pub new_rows: usize,
    by_column: BTreeMap<String, usize>,
}

impl ChangedCells {
    /// The columns that are routinely filled in or changed after their row has come.
    pub fn routine_columns(&self) -> Vec<String> {
        let least = LEAST_CHANGES.max(self.new_rows / NEW_ROWS_FOR_A_CHANGE);
        self.by_column
            .iter()
            .filter(|(_, changes)| **changes >= least)
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Compares the older and the newer version of each row, given as a table and a place in it.
    pub(super) fn compare_rows(&mut self, versions: &[[(&Table, usize); 2]]) {
        let stride = versions.len().div_ceil(MOST_COMPARED).max(1);
        for &[(old, old_row), (new, new_row)] in versions.iter().step_by(stride) {
            for (place, column) in old.columns.iter().enumerate() {
                let in_same_place = new.columns.get(place).filter(|own| own.name == column.name);
                if let Some(newer) = in_same_place.or_else(|| new.column(&column.name)) {
                    self.count(&column.name, &column.cell(old_row), &newer.cell(new_row), stride);
                }
            }
        }
    }

    /// Compares two versions of one row that has been converted.
    pub fn compare_attributes(
        &mut self,
        (old, old_row): (&Attributes, usize),
        (new, new_row): (&Attributes, usize),
    ) {
        let cell = |attributes: &Attributes, name: &str, row: usize| {
            let text = attributes.texts.iter().find(|column| column.name == name);
            let number = || attributes.numbers.iter().find(|column| column.name == name);
            text.map(|text| text.values.get(row).to_owned())
                .or_else(|| Some(number()?.values[row].to_string()))
        };
        let numbers = old.numbers.iter().filter(|column| column.source == ColumnSource::Given);
        for name in numbers.map(|column| &column.name).chain(old.texts.iter().map(|column| &column.name)) {
            if let Some((then, now)) = cell(old, name, old_row).zip(cell(new, name, new_row)) {
                self.count(name, &then, &now, 1);
            }
        }
    }

    /// Another spelling of the same value is no change, and nor is a value that has been erased.
    fn count(&mut self, column: &str, then: &str, now: &str, rows: usize) {
        let is_same_number = then.parse::<f64>().is_ok_and(|number| now.parse() == Ok(number));
        if !then.eq_ignore_ascii_case(now) && !is_same_number && !is_missing(now) {
            *self.by_column.entry(column.to_owned()).or_default() += rows;
        }
    }
}
