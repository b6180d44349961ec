//! Turns the columns that have no role into features to learn from and texts to show.

use anyhow::{Result, anyhow};

use super::cells::{is_missing, numbers, times};
use super::reader::Reader;
use super::roles;
use super::table::{Column, Table};
use crate::data::{Attributes, ColumnSource, DAY, NumberColumn, TextColumn, categories, narrow};

/// Reads all columns that are left in `table`.
pub fn read(table: &Table, reader: &mut Reader) -> Result<Attributes> {
    let mut all = Attributes::default();
    let (mut encoded_names, mut identifiers, mut missing) = (Vec::new(), Vec::new(), 0);
    reader
        .progress
        .stage(format!("Reading the columns of {}", table.sheet.file_name()), table.columns.len() as u64);
    for column in table.columns.iter().filter(|column| !roles::is_row_index(&column.name)) {
        if reader.drops(&column.name) {
            continue;
        }
        let kept = reader.options.keeps(&column.name);
        let may_learn = kept || !roles::is_identifier(&column.name);
        let values = if may_learn { numeric_values(table, column, reader)? } else { None };
        if let Some(values) = values.filter(|values| kept || !counts_rows(values)) {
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
                if may_learn { categories::encode(&column.name, &column.cells) } else { Vec::new() };
            if encoded.is_empty() { &mut identifiers } else { &mut encoded_names }.push(column.name.as_str());
            all.numbers.extend(encoded);
            all.texts.push(TextColumn { name: column.name.clone(), values: column.cells.clone() });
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
fn numeric_values(table: &Table, column: &Column, reader: &Reader) -> Result<Option<Vec<f64>>> {
    let values = if column.cells.iter().all(is_missing) || numbers::looks_numeric(column) {
        numbers::read(table, column, reader)
    } else if times::looks_like_dates(column) {
        times::read(table, column, reader)
            .map(|(_, times)| times.iter().map(|time| time / DAY + times::SPREADSHEET_EPOCH).collect())
    } else {
        return Ok(None);
    };
    values.map(Some).map_err(|error| match error.is::<super::Question>() {
        true => error,
        false => anyhow!("{error}; correct it, or leave the column out with --drop {:?}", column.name),
    })
}

/// Whether the values just number the rows, which says nothing about them.
fn counts_rows(values: &[f64]) -> bool {
    values.len() >= 50 && values.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
}
