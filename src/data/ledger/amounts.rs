//! How much the transfers moved.

use anyhow::Result;

use super::currencies;
use crate::data::cells::numbers;
use crate::data::reader::Reader;
use crate::data::roles;
use crate::data::table::{Column, Table};

/// As they are written, and in one currency if they have several.
pub fn read_amounts(
    table: &mut Table,
    column: &Column,
    reader: &mut Reader,
) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
    let amounts = numbers::read(table, column, reader)?;
    reader.note("amount", table.describe(column));

    reader.tally(
        "missing amounts",
        amounts.iter().filter(|amount| amount.is_nan()).count(),
        "transfers count, but add to no total",
    );
    reader.tally(
        "negative amounts",
        amounts.iter().filter(|&&amount| amount < 0.0).count(),
        "kept as they are, sign and direction",
    );
    let converted = currencies::convert(table, column, &amounts, reader)?;
    Ok((amounts, converted))
}

/// For each row, whether a column says that the transfer did not go through.
pub fn read_failures(table: &Table, reader: &mut Reader) -> Vec<bool> {
    let mut failed = vec![false; table.rows()];
    for column in &table.columns {
        let marks = roles::marks_of_failure(&column.name);
        let is_marked = |cell: &str| !cell.is_empty() && roles::listed(marks, &cell.to_lowercase());
        let rows: Vec<usize> =
            (0..failed.len()).filter(|&row| !marks.is_empty() && is_marked(column.cells.get(row))).collect();
        rows.iter().for_each(|&row| failed[row] = true);
        reader.tally(
            "failed transfers",
            rows.len(),
            format!("by {:?}: listed and linked, but they move no money", column.name),
        );
    }
    failed
}
