//! What the cells of a column mean: numbers, times, labels or ids.

pub mod ids;
pub mod labels;
pub mod numbers;
pub mod times;
pub mod zones;

use super::column::{Column, ValueType};
use super::reader::Reader;
use super::table::Table;
pub use crate::data::categories::{is_missing, tally};

/// How a column of flags says yes and no.
pub const YES: &str = "1 true t yes y";
pub const NO: &str = "0 false f no n";

/// Reads a column in a format that is settled. A cell that does not fit is named, and counts as missing.
/// `None` if the first cell and most others do not fit: the column has then been written anew in another format.
fn read_leniently(
    table: &Table,
    column: &Column,
    expected: &str,
    reader: &mut Reader,
    typed: impl Fn(ValueType, f64) -> Option<f64> + Sync,
    text: impl Fn(&str) -> Option<f64> + Sync,
) -> Option<Vec<f64>> {
    // No parser gives an infinity.
    const MISFIT: f64 = f64::INFINITY;
    let values =
        column.parse(|kind, value| typed(kind, value).or(Some(MISFIT)), |cell| text(cell).or(Some(MISFIT)));
    let mut values = values.ok()?;
    let Some(first) = values.iter().position(|&value| value == MISFIT) else { return Some(values) };
    let misfits = values.iter().filter(|&&value| value == MISFIT).count();
    let present = values.iter().filter(|value| !value.is_nan()).count();
    if 2 * misfits > present && values[..first].iter().all(|value| value.is_nan()) {
        return None;
    }
    let example = table.bad_cell(column, first, format!("is not {expected} like the others"));
    reader.tally(
        "misfits",
        misfits,
        format!("[cell counts|cells count] as missing; the first is in {example}"),
    );
    values.iter_mut().filter(|value| **value == MISFIT).for_each(|value| *value = f64::NAN);
    Some(values)
}

/// The first row where two readings of a column part ways.
fn first_difference(a: &[f64], b: &[f64]) -> Option<usize> {
    a.iter().zip(b).position(|(a, b)| a.to_bits() != b.to_bits())
}
