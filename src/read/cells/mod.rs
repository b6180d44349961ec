//! What the cells of a column mean.
//!
//! `numbers`, `times`, `labels` and `ids` each parse one kind of column. Where a column can be written in several
//! ways, such as with a decimal comma, they find the one way that fits all cells, or else ask.

pub mod ids;
pub mod labels;
pub mod numbers;
pub mod times;
pub mod zones;

use super::column::{RawColumn, ValueType};
use super::reader::Reader;
use super::schema::CellFormat;
use super::table::Table;
pub use crate::data::categories::{is_missing, value_counts};

/// How a column of flags says yes and no.
pub const YES: &str = "1 true t yes y";
pub const NO: &str = "0 false f no n";

/// Marks a cell that failed to parse. No parser gives an infinity, so it cannot be a real value.
const MISFIT: f64 = f64::INFINITY;

/// How the cells of a column are written.
trait CellParser: Copy + Sync {
    /// As in "is not a number".
    const EXPECTED: &str;

    fn of_typed(self, value_type: ValueType, value: f64) -> Option<f64>;

    fn of_text(self, cell: &str) -> Option<f64>;

    /// The formats that a new file of the same table may have instead, with what the schema and the user call them.
    fn alternatives(self) -> Vec<(Self, CellFormat, String)> {
        Vec::new()
    }

    fn read_all(self, column: &RawColumn) -> Vec<f64> {
        let typed = |value_type, value| self.of_typed(value_type, value).or(Some(MISFIT));
        column.parse(typed, |cell| self.of_text(cell).or(Some(MISFIT))).unwrap_or_default()
    }
}

/// A new file in which some cells do not fit, and all fit another format, is in that one. That is saved for the file.
fn read_foreign_files<F: CellParser>(
    table: &Table,
    column: &RawColumn,
    format: F,
    values: &mut [f64],
    reader: &mut Reader,
) {
    for (other, saved_as, name) in format.alternatives() {
        let mut under_other = None;
        for (part, rows) in table.rows_by_part() {
            let file = table.sheet.source(part).file_name();
            let key = format!("{}/{file}", table.schema_key(column));
            let is_saved = reader.schema.formats.get(&key) == Some(&saved_as);
            let is_new = !reader.options.schema.dialects.contains_key(&file);
            let is_doubtful = is_new && values[rows.clone()].contains(&MISFIT);
            if !is_saved && !is_doubtful {
                continue;
            }
            let others = &under_other.get_or_insert_with(|| other.read_all(column))[rows.clone()];
            if is_saved || !others.contains(&MISFIT) {
                values[rows].copy_from_slice(others);
                reader.schema.formats.insert(key, saved_as.clone());
                reader.notice(
                    "format",
                    format!("{:?} of {file} is read {name}, unlike that of the other files", column.name),
                );
            }
        }
    }
}

/// Reads a column in a format that is settled. A cell that does not fit is named, and counts as missing.
/// `None` if the first cell and most others do not fit: the column has then been written anew in another format.
fn read_leniently<F: CellParser>(
    table: &Table,
    column: &RawColumn,
    format: F,
    reader: &mut Reader,
) -> Option<Vec<f64>> {
    let mut values = format.read_all(column);
    read_foreign_files(table, column, format, &mut values, reader);
    let Some(first) = values.iter().position(|&value| value == MISFIT) else { return Some(values) };
    let misfits = values.iter().filter(|&&value| value == MISFIT).count();
    let present = values.iter().filter(|value| !value.is_nan()).count();
    if 2 * misfits > present && values[..first].iter().all(|value| value.is_nan()) {
        return None;
    }
    let example = table.bad_cell(column, first, format!("is not {} like the others", F::EXPECTED));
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
