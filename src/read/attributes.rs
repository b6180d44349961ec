//! Turns the columns that have no role into features to learn from and texts to show.

use anyhow::{Result, anyhow};

use super::cells::{ids, is_missing, numbers, times, value_counts};
use super::column::RawColumn;
use super::names;
use super::reader::Reader;
use super::schema::CellFormat;
use super::table::Table;
use crate::data::{Attributes, ColumnSource, DAY, NumberColumn, TextColumn, categories};
use crate::statistics::narrow;

const MOST_CODES: usize = 24;

/// Reads all columns that are left in `table`.
pub fn read(table: &Table, reader: &mut Reader) -> Result<Attributes> {
    let mut all = Attributes::default();
    let mut encoded_names = Vec::new();
    let mut identifiers = Vec::new();
    let mut missing = 0;
    reader
        .progress
        .stage(format!("Reading the columns of {}", table.sheet.file_name()), table.columns.len() as u64);
    for column in table.columns.iter().filter(|column| !names::is_row_index(&column.name)) {
        let kept = reader.options.keeps(&column.name);
        let is_only_shown = table.saved_format(column, reader) == Some(CellFormat::Shown);
        let may_learn = kept || !(is_only_shown || names::is_identifier(&column.name));
        let is_new = table.saved_format(column, reader).is_none();
        let mut values = if may_learn { numeric_values(table, column, reader)? } else { None };
        if values.take_if(|values| is_new && !kept && counts_rows(values)).is_some() {
            table.save_format(column, CellFormat::Shown, reader);
        }
        if let Some(values) = values {
            if !reader.dates_labels(&column.name) {
                missing += values.iter().filter(|value| value.is_nan()).count();
            }
            all.numbers.push(NumberColumn::new(
                &column.name,
                ColumnSource::Given,
                values.into_iter().map(narrow),
            ));
        } else {
            let encoded =
                if may_learn { categories::encode(&column.name, column.texts()) } else { Vec::new() };
            if encoded.is_empty() { &mut identifiers } else { &mut encoded_names }.push(column.name.as_str());
            all.numbers.extend(encoded);
            all.texts.push(TextColumn { name: column.name.clone(), values: column.texts().clone() });
        }
        reader.progress.advance(1);
    }
    let file = table.sheet.file_name();
    if !encoded_names.is_empty() {
        reader.note("categories", format!("{} of {file}", encoded_names.join(", ")));
    }
    if !identifiers.is_empty() {
        reader.note(
            "identifiers",
            format!("{} of {file}: shown, not learned from (--keep COLUMN)", identifiers.join(", ")),
        );
    }
    reader.tally_missing(missing, &file);
    Ok(all)
}

/// Numbers, or dates as a spreadsheet numbers its days, so that both forms agree. `None` for a column of other text.
fn numeric_values(table: &Table, column: &RawColumn, reader: &mut Reader) -> Result<Option<Vec<f64>>> {
    if column.sample().is_empty() {
        return Ok(Some(vec![f64::NAN; table.rows()]));
    }
    let saved = table.saved_format(column, reader).filter(|saved| *saved != CellFormat::Shown);
    let values = if saved == Some(CellFormat::Text) {
        return Ok(None);
    } else if numbers::looks_numeric(column) && (saved.is_some() || !holds_codes(column)) {
        numbers::read(table, column, reader)
    } else if times::looks_like_dates(column) {
        times::read(table, column, reader)
            .map(|(_, times)| times.iter().map(|time| time / DAY + times::SPREADSHEET_EPOCH).collect())
    } else {
        table.save_format(column, CellFormat::Text, reader);
        return Ok(None);
    };
    // A cheque's number may have a letter among its digits.
    if values.is_err() && names::has_word(&column.name, "no nr num number ref chq cheque check code id") {
        table.save_format(column, CellFormat::Shown, reader);
        return Ok(None);
    }
    values.map(Some).map_err(|error| match error.is::<super::Question>() {
        true => error,
        false => anyhow!("{error}; correct it, or leave the column out with --drop {:?}", column.name),
    })
}

/// Whether it is a few short codes, most of which happen to be digits, such as age groups 1 to 6 and `U`.
fn holds_codes(column: &RawColumn) -> bool {
    let is_code = |cell: &str| {
        is_missing(cell)
            || (cell.len() <= 12 && cell.chars().all(char::is_alphabetic))
            || (cell.len() <= 3 && ids::all_digits(cell))
    };
    if !column.sample().iter().all(|cell| is_code(cell))
        || !column.has_byte(|byte| byte.is_ascii_alphabetic())
    {
        return false;
    }
    let values = value_counts(column.texts().iter().filter(|cell| !is_missing(cell)));
    values.len() <= MOST_CODES
        && values.keys().all(|cell| is_code(cell))
        && values.keys().any(|cell| numbers::peek(cell).is_none())
}

/// Whether the values just number the rows, which says nothing about them.
fn counts_rows(values: &[f64]) -> bool {
    values.len() >= 50 && values.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
}
