//! Text that repeats, as one 0-or-1 column `name=value` for each of its commonest values.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{ColumnSource, NumberColumn, Strings};

const MOST_VALUES: usize = 24;

/// The ways in which databases, spreadsheets, R and pandas write "no value".
pub fn is_missing(cell: &str) -> bool {
    let spellings = ["na", "n/a", "null", "none", "#n/a", "<na>", r"\n", "-", "?", "–", "(null)"];
    let is_number = cell.as_bytes().last().is_some_and(u8::is_ascii_digit);
    // Nan and Nat are also people's names.
    matches!(cell, "" | "nan" | "NaN" | "NAN" | "NaT" | "nat" | "NAT")
        || (cell.len() <= 6
            && !is_number
            && spellings.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling)))
}

/// Each different cell and how often it stands.
pub fn value_counts<'a>(cells: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    cells.for_each(|cell| *counts.entry(cell).or_default() += 1);
    counts
}

/// In alphabetical order. None where values hardly repeat, as with hashes and names.
pub fn common_values<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let counts = value_counts(cells.filter(|cell| !is_missing(cell)));
    let present: usize = counts.values().sum();
    let mut common: Vec<(&str, usize)> = counts.into_iter().filter(|&(_, rows)| rows > 1).collect();
    common.sort_unstable_by_key(|&(value, rows)| (std::cmp::Reverse(rows), value));
    common.truncate(MOST_VALUES);
    if 4 * common.iter().map(|(_, rows)| rows).sum::<usize>() < present {
        return Vec::new();
    }
    common.sort_unstable();
    common.into_iter().map(|(value, _)| value).collect()
}

pub fn encode(column: &str, cells: &Strings) -> Vec<NumberColumn> {
    let indicator = |value: &str| {
        let source = ColumnSource::Category { column: column.to_owned(), value: value.to_owned() };
        NumberColumn::new(
            format!("{column}={value}"),
            source,
            cells.iter().map(|cell| f32::from(cell == value)),
        )
    };
    common_values(cells.iter()).into_par_iter().map(indicator).collect()
}
