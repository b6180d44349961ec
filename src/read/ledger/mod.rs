//! A ledger: one row for each transfer. Its accounts are scored, or its transfers if they carry the labels.
//!
//! `settle` gives each kind of export its `Roles`, by which `rows` reads it. `repeats` then counts each transfer
//! once, and `assembly` puts them in order of time.

mod accounts;
mod amounts;
mod assembly;
pub mod chain;
mod currencies;
mod failures;
mod label_tables;
mod moments;
mod overlaps;
mod parties;
mod partyless;
mod rates;
mod repeats;
mod rows;
mod sets;
mod settle;
mod statement;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use self::rows::LedgerRows;
pub use self::sets::set_name;
use super::cells::{numbers, times};
use super::reader::{ColumnPreview, Reader};
use super::schema::{CellFormat, Roles};
use super::sheet::Sheet;
use super::table::Table;
use super::{Setting, names};
use crate::data::{Dataset, Topic};
use crate::memory;

const PREVIEWED_ROWS: usize = 5;

/// Ends a reading of new rows that has found none.
#[derive(Debug)]
pub struct NoNewRows;

impl std::fmt::Display for NoNewRows {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("there are no new rows")
    }
}

/// `sheets` has one for each kind of export, and at least one.
pub fn read(sheets: Vec<Sheet>, account_sheets: Vec<Sheet>, reader: &mut Reader) -> Result<Dataset> {
    let mut joined: Option<(Table, LedgerRows, Roles)> = None;
    let is_alone = sheets.len() == 1;
    for sheet in sheets {
        let (mut table, mut roles, position) = read_and_settle(sheet, reader)?;
        if roles.has_no_parties() {
            reader.schema.ledgers[position] = roles.clone();
            if is_alone {
                return partyless::read(table, &roles, reader);
            }
            reader.notice(
                Topic::NotRead,
                format!("{}, which has no sender and receiver", table.sheet.file_name()),
            );
            continue;
        }
        let rows = LedgerRows::read(&table, &mut roles, reader)?;
        reader.schema.ledgers[position] = roles.clone();
        roles.used_up().into_iter().for_each(|(_, name)| _ = table.remove(name));
        memory::give_back();
        // What the signs of a statement mean depends on all its rows.
        if is_alone && !roles.direction.is_statement() && roles.amount.len() < 2 {
            reader.extents = table.sheet.extents(table.places(), reader).unwrap_or_default();
        }
        joined = Some(match joined {
            None => (table, rows, roles),
            Some((mut all, earlier_rows, mut first_roles)) => {
                let rows = earlier_rows.joined(rows, [all.sheet.path(), table.sheet.path()])?;
                first_roles.label = first_roles.label.or(roles.label.clone());
                if let Some((own, name)) =
                    roles.label.and_then(|name| table.position(&name)).zip(first_roles.label.clone())
                {
                    table.columns[own].name = name;
                }
                keep_mixed_columns_as_text(&all, &table, reader);
                all.append(table);
                (all, rows, first_roles)
            }
        });
    }
    let (table, mut rows, roles) =
        joined.context("no table has a sender and a receiver; name the one to open with --table")?;
    chain::complete(&table, &mut rows, reader);
    assembly::assemble(table, rows, &roles, account_sheets, reader)
}

/// Two exports may use one name for numbers and for words, as Etherscan's do with `Status`.
fn keep_mixed_columns_as_text(first: &Table, second: &Table, reader: &mut Reader) {
    for column in first.columns.iter().filter(|column| !column.sample().is_empty()) {
        let other = second.column(&column.name).filter(|other| !other.sample().is_empty());
        if other.is_some_and(|other| numbers::looks_numeric(other) != numbers::looks_numeric(column))
            && first.saved_format(column, reader).is_none_or(|saved| matches!(saved, CellFormat::Number(_)))
        {
            first.save_format(column, CellFormat::Text, reader);
        }
    }
}

/// Also gives the place of its roles in the schema.
fn read_and_settle(sheet: Sheet, reader: &mut Reader) -> Result<(Table, Roles, usize)> {
    let mut table = Table::read(sheet, reader)?;
    if table.rows() == 0 && reader.since.is_some() {
        bail!(NoNewRows);
    }
    ensure!(table.rows() > 0, "{} has a header but no rows", table.sheet.path());
    // Text is needed whole, and is quickest to gather for all columns at once.
    table
        .columns
        .par_iter()
        .filter(|column| !numbers::looks_numeric(column) && !times::looks_like_dates(column))
        .for_each(|column| _ = column.texts());
    let position = settle::saved_position(&table, reader);
    let roles = settle::settle(&table, position.map(|position| &reader.schema.ledgers[position]), reader)?;
    if reader.schema.by_names_alone && settle::would_differ_by_values(&table, &roles, reader) {
        let text = "the columns are read as they were when this workspace's runs and verdicts were made, which may be wrong for this file; --forget detects them again";
        reader.notice("schema", text);
    }
    let saved = position.map(|position| &reader.schema.ledgers[position]);
    let names_other_ids =
        saved.is_some_and(|saved| saved.id != roles.id) && reader.answer(Setting::Id).is_some();
    let is_other_data = saved.is_none() && reader.preview.is_empty();
    if names_other_ids || is_other_data {
        reader.schema.has_own_ids = None;
    }
    let position = position.unwrap_or(reader.schema.ledgers.len());
    reader.schema.ledgers.resize_with(reader.schema.ledgers.len().max(position + 1), Roles::default);
    table.key = super::Schema::table_key(position);
    for column in
        table.columns.iter().chain(&table.dropped).filter(|column| !names::is_row_index(&column.name))
    {
        if !reader.preview.iter().any(|shown| shown.name == column.name) {
            let examples = (0..table.rows().min(PREVIEWED_ROWS)).map(|row| column.cell(row)).collect();
            reader.preview.push(ColumnPreview {
                name: column.name.clone(),
                role: roles
                    .role_of(&column.name)
                    .or(failures::is_status(&column.name, &roles).then_some(Setting::Status)),
                examples,
            });
        }
    }
    Ok((table, roles, position))
}
