//! How much the transfers moved.

use anyhow::Result;

use crate::data::cells::{is_missing, numbers};
use crate::data::reader::Reader;
use crate::data::table::{Column, Table};

pub fn read_amounts(table: &Table, column: &Column, reader: &mut Reader) -> Result<Vec<f64>> {
    let amounts = numbers::read(table, column, reader)?;
    reader.note("amount", table.describe(column));
    let unit = |cell: &str| {
        cell.chars()
            .filter(|&c| (c.is_ascii_uppercase() && c != 'E') || "$€£¥₹₿".contains(c))
            .collect::<String>()
    };
    let units: hashbrown::HashSet<String> = column
        .cells
        .iter()
        .filter(|cell| !is_missing(cell))
        .map(unit)
        .filter(|unit| !unit.is_empty())
        .collect();
    if units.len() > 1 {
        reader.notice("currencies", "the amounts are in several, and are added up unconverted");
    }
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
    Ok(amounts)
}
