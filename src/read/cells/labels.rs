//! Which values of a column mean fraud, and which honest.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::{NO, YES, is_missing, tally};
use crate::data::Label;
use crate::read::reader::Reader;
use crate::read::roles::listed;
use crate::read::table::{Column, Table};
use crate::read::{Choice, Question, Setting};
use crate::text::{count, counted};

/// Unlike `YES` and `NO`, these are not taken for the other class unless the user names them.
const FRAUD: &str = "fraud fraudulent illicit phishing laundering scam spam suspicious";
const HONEST: &str = "honest licit legit legitimate normal genuine benign clean clear ok";
const UNKNOWN: &str = "unknown unlabelled unlabeled unsure";
const MOST_VALUES: usize = 20;

/// Lower case, and `1` for the `1.0` that pandas writes beside empty cells.
fn plain(cell: &str) -> String {
    let cell = cell.to_lowercase();
    if is_missing(&cell) || UNKNOWN.split(' ').any(|word| word == cell) {
        return String::new();
    }
    cell.replace(',', ".").parse::<f64>().map_or(cell, |number| (number + 0.0).to_string())
}

/// `published` gives the fraud and honest values of a known layout, in which all others are unknown.
pub fn read(
    table: &Table,
    column: &Column,
    published: Option<[&str; 2]>,
    reader: &mut Reader,
) -> Result<Vec<Label>> {
    let spellings = tally(column.cells.iter());
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    spellings.iter().for_each(|(cell, rows)| *counts.entry(plain(cell)).or_default() += rows);
    counts.remove("");
    if counts.len() > MOST_VALUES {
        let (place, values) = (table.describe(column), count(counts.len()));
        bail!(
            "{place} has {values} different values, too many for a label; name another with --label, or `--label none`"
        );
    }

    let [fraud, honest] = match (
        reader.options.answer(Setting::Fraud).or(reader.options.answer(Setting::Honest)),
        published,
    ) {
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
    let among = |lists: &[&str]| -> Vec<String> {
        counts.keys().filter(|value| lists.iter().any(|words| listed(words, value))).cloned().collect()
    };
    let answered = |setting: Setting| {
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
    let (usual_fraud, usual_honest) = (among(&[YES, FRAUD]), among(&[NO, HONEST]));
    // One answer is enough where it leaves only one other value, and that could mean the other class.
    let the_rest = |setting: Setting, named: &[String]| {
        let rest: Vec<String> = counts.keys().filter(|value| !named.contains(value)).cloned().collect();
        let (other, its_words, usual) = match setting {
            Setting::Fraud => (Setting::Honest, HONEST, &usual_fraud),
            _ => (Setting::Fraud, FRAUD, &usual_honest),
        };
        let has_named = rest.len() < counts.len();
        match &rest[..] {
            [value] if !usual.contains(value) && (!has_named || listed(its_words, value)) => bail!(
                "{}: cannot tell what {value:?} means; add it to --{} after a comma, or say --{} {value}",
                table.describe(column),
                other.name(),
                setting.name()
            ),
            [] | [_] => Ok(rest),
            _ => bail!(ask(setting, named)),
        }
    };
    let is_stray =
        |named: &[String]| counts.len() > 1 && !named.iter().any(|value| counts.contains_key(value));
    let [fraud, honest]: [Option<Vec<String>>; 2] = [Setting::Fraud, Setting::Honest].map(answered);
    match (fraud, honest) {
        (Some(fraud), _) if is_stray(&fraud) => bail!(ask(Setting::Fraud, &[])),
        (_, Some(honest)) if is_stray(&honest) => bail!(ask(Setting::Honest, &[])),
        (Some(fraud), Some(honest)) if fraud.iter().any(|value| honest.contains(value)) => {
            bail!("--fraud and --honest name the same value")
        }
        (Some(fraud), Some(honest)) => Ok([fraud, honest]),
        (Some(fraud), None) => Ok([fraud.clone(), the_rest(Setting::Honest, &fraud)?]),
        (None, Some(honest)) => Ok([the_rest(Setting::Fraud, &honest)?, honest]),
        (None, None) if usual_fraud.len() + usual_honest.len() < counts.len() => {
            bail!(ask(Setting::Fraud, &[]))
        }
        (None, None) => Ok([usual_fraud, usual_honest]),
    }
}
