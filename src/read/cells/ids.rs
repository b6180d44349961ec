//! Ids are text. Only the damage that pandas and spreadsheets do to them is undone or named.

use anyhow::{Result, bail};

use super::is_missing;
use crate::data::Strings;
use crate::read::table::{Column, Table};

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1.23457E+11`: a long number that a spreadsheet has rounded.
pub fn is_rounded(id: &str) -> bool {
    id.split_once("E+")
        .or_else(|| id.split_once("e+"))
        .is_some_and(|(digits, power)| all_digits(power) && digits.replace(',', ".").parse::<f64>().is_ok())
}

pub const ROUNDED: &str = "is an id that a spreadsheet has rounded; export the column again as text";

pub fn read(table: &Table, column: &Column) -> Result<Strings> {
    let cells = column.cells.iter();
    if let Some(row) = cells.clone().position(|id| id.contains('+') && is_rounded(id)) {
        bail!(table.bad_cell(column, row, ROUNDED));
    }
    // One empty cell makes pandas write a whole column of integers as `7.0`.
    let made_float = cells.clone().all(|id| is_missing(id) || id.strip_suffix(".0").is_some_and(all_digits));
    let is_null = |id: &str| !id.is_empty() && is_missing(id);
    if !made_float && !cells.clone().any(|id| id.starts_with("=\"") || is_null(id)) {
        return Ok(column.cells.clone());
    }
    let mended = cells.map(|id| match id.strip_prefix("=\"").and_then(|inner| inner.strip_suffix('"')) {
        Some(guarded) => guarded,
        None if is_null(id) => "",
        None => id.strip_suffix(".0").filter(|_| made_float).unwrap_or(id),
    });
    Ok(mended.collect())
}
