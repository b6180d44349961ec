//! Which values of a column mean fraud, and which honest.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::is_missing;
use crate::data::reader::Reader;
use crate::data::table::{Column, Table};
use crate::data::{Choice, Label, Question, Setting};
use crate::text::{count, counted};

const FRAUD: &str = "1 true t yes y fraud fraudulent illicit phishing laundering scam spam suspicious";
const HONEST: &str = "0 false f no n honest licit legit legitimate normal genuine benign clean clear ok";
const UNKNOWN: &str = "unknown unlabelled unlabeled unsure";
const MOST_VALUES: usize = 20;

/// Lower case, and `1` for the `1.0` that pandas writes beside empty cells.
fn plain(cell: &str) -> String {
    let cell = cell.to_lowercase();
    if is_missing(&cell) || UNKNOWN.split(' ').any(|word| word == cell) {
        return String::new();
    }
    cell.replace(',', ".").parse::<f64>().map_or(cell, |number| number.to_string())
}

/// `published` gives the fraud and honest values of a known layout, in which all others are unknown.
pub fn read(
    table: &Table,
    column: &Column,
    published: Option<[&str; 2]>,
    reader: &mut Reader,
) -> Result<Vec<Label>> {
    let mut spellings: hashbrown::HashMap<&str, usize> = hashbrown::HashMap::new();
    column.cells.iter().for_each(|cell| *spellings.entry(cell).or_default() += 1);
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    spellings.iter().for_each(|(cell, rows)| *counts.entry(plain(cell)).or_default() += rows);
    counts.remove("");
    if counts.len() > MOST_VALUES {
        let (place, values) = (table.describe(column), count(counts.len()));
        bail!(
            "{place} has {values} different values, too many for a label; name another with --label, or `--label none`"
        );
    }

    let [fraud, honest] = match (reader.options.answer(Setting::Fraud), published) {
        (None, Some(values)) => {
            let foreign = |cell: &str| !["", values[0], values[1], "3"].contains(&plain(cell).as_str());
            if let Some(row) = column.cells.iter().position(foreign) {
                let cause = format!(
                    "is no class of this layout ({} illicit, {} licit, unknown); --fraud and --honest name others",
                    values[0], values[1]
                );
                bail!(table.bad_cell(column, row, cause));
            }
            values.map(|value| vec![value.to_owned()])
        }
        _ => meanings(table, column, &counts, reader)?,
    };
    let meaning = |cell: &str| match plain(cell) {
        value if fraud.contains(&value) => Label::FRAUD,
        value if honest.contains(&value) => Label::HONEST,
        _ => Label::UNKNOWN,
    };
    let meanings: hashbrown::HashMap<&str, Label> =
        spellings.keys().map(|&cell| (cell, meaning(cell))).collect();
    let said = |values: &[String]| if values.is_empty() { "nothing".to_owned() } else { values.join(" or ") };
    reader.note(
        "label",
        format!("{}: {} is fraud, {} is honest", table.describe(column), said(&fraud), said(&honest)),
    );
    Ok(column.cells.iter().map(|cell| meanings[cell]).collect())
}

/// The values that mean fraud and those that mean honest.
fn meanings(
    table: &Table,
    column: &Column,
    counts: &BTreeMap<String, usize>,
    reader: &Reader,
) -> Result<[Vec<String>; 2]> {
    let among = |words: &str| {
        counts.keys().filter(|value| words.split(' ').any(|word| word == *value)).cloned().collect()
    };
    let answered = |setting| {
        reader.options.answer(setting).map(|values| values.split(',').map(|v| plain(v.trim())).collect())
    };
    let ask = |setting: Setting, taken: &[String]| {
        let open = counts.iter().filter(|(value, _)| !taken.contains(value));
        let rarest = counts.iter().min_by_key(|(_, rows)| **rows).map(|(value, _)| value);
        let row = column.cells.iter().position(|cell| Some(&plain(cell)) == rarest).unwrap_or_default();
        let values = counts.keys().cloned().collect::<Vec<_>>().join(", ");
        Question {
            cause: format!(
                "{}, column {:?}: cannot tell which of {values} means {}",
                table.locate(row),
                column.name,
                setting.name()
            ),
            setting,
            choices: open.map(|(value, &rows)| Choice::new(value, counted(rows, "row"))).collect(),
        }
    };
    let (usual_fraud, usual_honest): (Vec<String>, Vec<String>) = (among(FRAUD), among(HONEST));
    let Some(fraud): Option<Vec<String>> = answered(Setting::Fraud) else {
        if usual_fraud.len() + usual_honest.len() < counts.len() {
            bail!(ask(Setting::Fraud, &[]));
        }
        return Ok([usual_fraud, usual_honest]);
    };
    let others: Vec<String> = counts.keys().filter(|value| !fraud.contains(value)).cloned().collect();
    match answered(Setting::Honest) {
        _ if others.len() == counts.len() && others.len() > 1 => bail!(ask(Setting::Fraud, &[])),
        Some(honest) => Ok([fraud, honest]),
        None if others.len() <= 1 => Ok([fraud, others]),
        None => bail!(ask(Setting::Honest, &fraud)),
    }
}
