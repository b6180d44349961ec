//! Ids are text. Only the damage that pandas and spreadsheets do to them is undone or named.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::is_missing;
use crate::data::Strings;
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::table::Table;

pub fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1.23457E+11`: a long number that a spreadsheet has rounded.
pub fn is_rounded(id: &str) -> bool {
    let Some((digits, power)) = id.split_once('+') else { return false };
    let digits = digits.strip_suffix(['E', 'e']).unwrap_or_default();
    all_digits(power) && digits.replace(',', ".").parse::<f64>().is_ok()
}

pub const ROUNDED: &str = "is an id that a spreadsheet has rounded; export the column again as text";

/// A missing id is empty. Each cell is mended on its own, so that no new row can change another's id.
pub fn read(table: &Table, column: &RawColumn, reader: &mut Reader) -> Result<Strings> {
    let cells = column.texts();
    let is_whole = |id: &str| mended(id).len() == id.len();
    if (0..cells.len()).into_par_iter().with_min_len(4096).all(|row| is_whole(cells.get(row))) {
        return Ok(cells.clone());
    }
    let rounded: Vec<usize> = (0..cells.len()).filter(|&row| is_rounded(cells.get(row))).collect();
    if let Some(&row) = rounded.first() {
        let error = table.bad_cell(column, row, ROUNDED);
        // Many at once are a file that was saved anew, and must not be read without them.
        if !reader.was_settled() || rounded.len() > 1 {
            bail!(error);
        }
        reader.notice("misfits", format!("{error}; it counts as missing"));
    }
    Ok(cells.iter().map(mended).collect())
}

pub fn mended(id: &str) -> &str {
    if is_missing(id) || is_rounded(id) {
        return "";
    }
    let guarded = id.strip_prefix("=\"").and_then(|inner| inner.strip_suffix('"'));
    // One empty cell makes pandas write a whole column of integers as `7.0`.
    guarded.or_else(|| id.strip_suffix(".0").filter(|whole| all_digits(whole))).unwrap_or(id)
}
