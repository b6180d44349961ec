//! What the text of a column means: numbers, times, labels or ids.

pub mod ids;
pub mod labels;
pub mod numbers;
pub mod times;

use crate::data::Strings;

pub use crate::data::categories::{is_missing, tally};

/// How a column of flags says yes and no.
pub const YES: &str = "1 true t yes y";
pub const NO: &str = "0 false f no n";

/// Reads every cell, with NaN for the missing ones. The error is the first row that `parse` rejects.
fn parse_all(cells: &Strings, mut parse: impl FnMut(&str) -> Option<f64>) -> Result<Vec<f64>, usize> {
    let value = |(row, cell)| if is_missing(cell) { Ok(f64::NAN) } else { parse(cell).ok_or(row) };
    cells.iter().enumerate().map(value).collect()
}

/// The first row where two readings of a column part ways.
fn first_difference(a: &[f64], b: &[f64]) -> Option<usize> {
    a.iter().zip(b).position(|(a, b)| a.to_bits() != b.to_bits())
}

/// Whether `accepts` holds for most of the cells that have a value, going by a sample.
pub fn mostly(cells: &Strings, accepts: impl Fn(&str) -> bool) -> bool {
    let sample: Vec<&str> = cells.iter().filter(|cell| !is_missing(cell)).take(500).collect();
    2 * sample.iter().filter(|cell| accepts(cell)).count() > sample.len()
}
