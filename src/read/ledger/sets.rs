//! Tells two data sets in one folder, such as AMLworld's `HI-Small` and `LI-Small`, from the days of one ledger.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::rows::LedgerRows;
use crate::read::folders::{LEDGERS, NODE_TABLES};
use crate::read::reader::Reader;
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting, names};
use crate::text::counted;

/// The words before `transfers`, `accounts` or the like in a table's name, without numbers.
pub fn set_name(table: &str) -> String {
    let words: Vec<&str> = table.split('_').collect();
    let end = words.iter().position(|word| names::listed(LEDGERS, word) || names::listed(NODE_TABLES, word));
    words[..end.unwrap_or(0)].concat().replace(|c: char| c.is_ascii_digit(), "")
}

/// Asks where files of two sets, which share no row, cover mostly the same time.
pub fn ask_if_several(rows: &LedgerRows, table: &Table, files: &[Vec<usize>], reader: &Reader) -> Result<()> {
    if files.len() < 2 || reader.answer(Setting::Table).is_some() || reader.schema.by_names_alone {
        return Ok(());
    }
    let source = |row: usize| table.sheet.source(table.part_of(row));
    let mut sets: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    files.iter().for_each(|file| sets.entry(set_name(&source(file[0]).table)).or_default().extend(file));
    sets.remove("");
    let ranges: Vec<[f64; 2]> = sets.values().map(|set| rows.time_range(set)).collect();
    let coincide = |a: &[f64; 2], b: &[f64; 2]| {
        a[1].min(b[1]) - a[0].max(b[0]) > 0.5 * (a[1] - a[0]).max(b[1] - b[0]).max(0.0)
    };
    if !ranges
        .iter()
        .enumerate()
        .any(|(place, range)| ranges[..place].iter().any(|other| coincide(range, other)))
    {
        return Ok(());
    }
    let choice = |set: &Vec<usize>| Choice::new(source(set[0]).file_name(), counted(set.len(), "transfer"));
    bail!(Question {
        cause: format!(
            "{} and other ledgers beside it cover the same time, so they may be separate data sets",
            table.sheet.path()
        ),
        setting: Setting::Table,
        choices: sets.values().map(choice).chain([Choice::new("all", "they are one ledger")]).collect(),
    })
}
