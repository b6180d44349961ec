//! How much the transfers moved.

use anyhow::Result;

use super::currencies::{self, Money};
use crate::read::cells::{is_missing, numbers};
use crate::read::reader::Reader;
use crate::read::table::{Column, Table};
use crate::read::{Setting, roles};

/// As they are written, and what is known of their currency.
pub fn read_amounts(table: &mut Table, reader: &mut Reader) -> Result<(Option<Vec<f64>>, Money)> {
    let Some(column) = table.take(Setting::Amount, reader)? else {
        let sounds_so = |column: &&Column| {
            roles::words(&column.name).iter().any(|word| roles::listed("amount amt value", word))
        };
        if let Some(Column { name, .. }) =
            table.columns.iter().find(sounds_so).filter(|_| reader.options.answer(Setting::Amount).is_none())
        {
            reader.notice("amount", format!("no column was taken for it; --amount {name:?} takes that one"));
        }
        return Ok((None, Money::default()));
    };
    let amounts = numbers::read(table, &column, reader)?;
    reader.note("amount", table.describe(&column));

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
    let money = currencies::convert(table, &column, &amounts, reader)?;
    Ok((Some(amounts), money))
}

/// For each row, whether a column says that the transfer did not go through.
pub fn read_failures(table: &Table, reader: &mut Reader) -> Vec<bool> {
    let mut failed = vec![false; table.rows()];
    for column in &table.columns {
        let marks = match reader.options.answer(Setting::Status) {
            None => roles::marks_of_failure(&column.name),
            Some(name) => roles::same_name(name, &column.name)
                .then(|| roles::marks_of_failure(name).unwrap_or(roles::FAILED)),
        };
        let Some(marks) = marks else { continue };
        let is_marked = |&row: &usize| {
            let cell = column.cells.get(row);
            let first_word =
                cell.split(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or_default();
            !is_missing(cell) && roles::listed(marks, &first_word.trim_end_matches(".0").to_lowercase())
        };
        let rows: Vec<usize> = (0..failed.len()).filter(is_marked).collect();
        rows.iter().for_each(|&row| failed[row] = true);
        reader.tally(
            "failed transfers",
            rows.len(),
            format!("by {:?}: listed and linked, but they move no money", column.name),
        );
    }
    failed
}
