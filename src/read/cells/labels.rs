//! Which values of a column mean fraud, and which honest.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::{NO, YES, ids, is_missing, value_counts};
use crate::data::{Label, Topic};
use crate::read::column::RawColumn;
use crate::read::names::listed;
use crate::read::reader::Reader;
use crate::read::schema::CellFormat;
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting};
use crate::text::{counted, cut};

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

fn sampled_values(column: &RawColumn) -> std::collections::BTreeSet<String> {
    column.sample().iter().map(|cell| plain(cell)).filter(|value| !value.is_empty()).collect()
}

pub fn has_few_values(column: &RawColumn) -> bool {
    sampled_values(column).len() <= MOST_VALUES
}

/// Whether it says only yes and no.
pub fn is_flag(column: &RawColumn) -> bool {
    let values = sampled_values(column);
    !values.is_empty() && values.iter().all(|value| listed(YES, value) || listed(NO, value))
}

/// Whether all its values are words for fraud or for its absence. `ok` and `clear` alone could be a status.
pub fn speaks_of_fraud(column: &RawColumn) -> bool {
    let values = sampled_values(column);
    let is_telling =
        |value: &String| listed(FRAUD, value) || listed("honest licit legit legitimate genuine", value);
    values.iter().any(is_telling) && values.iter().all(|value| listed(FRAUD, value) || listed(HONEST, value))
}

/// `published` gives the fraud and honest values of a known layout, in which all others are unknown.
pub fn read(
    table: &Table,
    column: &RawColumn,
    published: Option<[&str; 2]>,
    reader: &mut Reader,
) -> Result<Vec<Label>> {
    let spellings = value_counts(column.texts().iter());
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    spellings.iter().for_each(|(cell, rows)| *counts.entry(plain(cell)).or_default() += rows);
    counts.remove("");
    let [fraud, honest] = match (
        reader.options.answer(Setting::Fraud).or(reader.options.answer(Setting::Honest)),
        published,
    ) {
        (None, Some(values)) => {
            let foreign = |cell: &str| !["", values[0], values[1], "3"].contains(&plain(cell).as_str());
            if let Some(row) = column.texts().iter().position(foreign) {
                let cause = format!(
                    "is not a class of this layout ({} illicit, {} licit, unknown); --fraud and --honest name others",
                    values[0], values[1]
                );
                bail!(table.bad_cell(column, row, cause));
            }
            values.map(|value| vec![value.to_owned()])
        }
        _ => settled_meanings(table, column, &counts, reader)?,
    };
    // A blank, or a word such as `none`, is a label only if the user has named that very spelling.
    let named = match table.saved_format(column, reader) {
        Some(CellFormat::Label { answers, .. }) => answers,
        _ => Default::default(),
    };
    let is_named = |setting: Setting, saved: &Option<String>, cell: &str| {
        let answer = reader.options.answer(setting).or(saved.as_deref());
        answer.is_some_and(|values| {
            values.split(',').any(|value| value.trim().eq_ignore_ascii_case(cell.trim()))
        })
    };
    let meaning = |cell: &str| match plain(cell) {
        value if value.is_empty() && !reader.schema.by_names_alone => match &named {
            [saved, _] if is_named(Setting::Fraud, saved, cell) => Label::FRAUD,
            [_, saved] if is_named(Setting::Honest, saved, cell) => Label::HONEST,
            _ => Label::UNKNOWN,
        },
        value if fraud.contains(&value) => Label::FRAUD,
        value if honest.contains(&value) => Label::HONEST,
        _ => Label::UNKNOWN,
    };
    let meanings: hashbrown::HashMap<&str, Label> =
        spellings.keys().map(|&cell| (cell, meaning(cell))).collect();
    let said = |setting: Setting, values: &[String]| match reader.options.answer(setting) {
        Some(answer) if values.iter().any(String::is_empty) => cut(&answer.replace(',', " or "), 80),
        _ if values.is_empty() => "nothing".to_owned(),
        _ => cut(&values.join(" or "), 80),
    };
    let fraud = said(Setting::Fraud, &fraud);
    let honest = said(Setting::Honest, &honest);
    reader.note(Topic::Label, format!("{}: {fraud} is fraud, {honest} is honest", table.describe(column)));
    Ok(column.texts().iter().map(|cell| meanings[cell]).collect())
}

/// Values keep the meaning that they were given. A new one whose meaning is not plain counts as unknown.
fn settled_meanings(
    table: &Table,
    column: &RawColumn,
    counts: &BTreeMap<String, usize>,
    reader: &mut Reader,
) -> Result<[Vec<String>; 2]> {
    let given = [Setting::Fraud, Setting::Honest].map(|setting| reader.answer(setting).map(str::to_owned));
    let found = meanings(table, column, counts, reader);
    let still_hold = |answers: &[Option<String>; 2]| {
        given.iter().zip(answers).all(|(now, then)| now.is_none() || now == then)
    };
    let is_among =
        |value: &String, values: &[Vec<String>; 2]| values.iter().any(|class| class.contains(value));
    let (mut values, answers) = match table.saved_format(column, reader) {
        Some(CellFormat::Label { values, answers })
            if still_hold(&answers)
                && (counts.is_empty() || counts.keys().any(|value| is_among(value, &values))) =>
        {
            (values, answers)
        }
        _ => {
            let values = found?;
            table.save_format(column, CellFormat::Label { values: values.clone(), answers: given }, reader);
            return Ok(values);
        }
    };
    let new: Vec<&String> = counts.keys().filter(|value| !is_among(value, &values)).collect();
    for value in new {
        let usual = [[YES, FRAUD], [NO, HONEST]]
            .iter()
            .position(|lists| lists.iter().any(|list| listed(list, value)));
        let class = found.as_ref().map_or(usual.filter(|_| answers == [None, None]), |found| {
            found.iter().position(|class| class.contains(value))
        });
        match class {
            Some(class) => values[class].push(value.clone()),
            None if answers.iter().all(Option::is_some) => {}
            None => {
                let row = column.texts().iter().position(|cell| plain(cell) == *value).unwrap_or_default();
                let example = table.bad_cell(
                    column,
                    row,
                    "is neither fraud nor honest; --fraud or --honest can name it",
                );
                reader.tally(
                    "misfits",
                    counts[value],
                    format!("[label counts|labels count] as unknown; the first is in {example}"),
                );
            }
        }
    }
    table.save_format(column, CellFormat::Label { values: values.clone(), answers }, reader);
    Ok(values)
}

/// The values that mean fraud and those that mean honest.
fn meanings(
    table: &Table,
    column: &RawColumn,
    counts: &BTreeMap<String, usize>,
    reader: &Reader,
) -> Result<[Vec<String>; 2]> {
    let among = |lists: &[&str]| -> Vec<String> {
        counts.keys().filter(|value| lists.iter().any(|words| listed(words, value))).cloned().collect()
    };
    let answered = |setting: Setting| {
        reader.options.answer(setting).map(|values| match plain(values) {
            // A value may have a comma of its own.
            whole if counts.contains_key(&whole) && !ids::all_digits(&values.replace([',', '-'], "")) => {
                vec![whole]
            }
            _ => values.split(',').map(|value| plain(value.trim())).collect(),
        })
    };
    let ask = |setting: Setting, taken: &[String]| {
        let mut open: Vec<_> = counts.iter().filter(|(value, _)| !taken.contains(value)).collect();
        if open.len() > MOST_VALUES {
            open.sort_by_key(|&(value, &rows)| (!listed(FRAUD, value), std::cmp::Reverse(rows)));
        }
        let rarest = counts.iter().min_by_key(|(_, rows)| **rows).map(|(value, _)| value);
        let row = column.texts().iter().position(|cell| Some(&plain(cell)) == rarest).unwrap_or_default();
        let values = cut(&counts.keys().cloned().collect::<Vec<_>>().join(", "), 80);
        Question {
            cause: format!(
                "{}, column {:?}: cannot tell which of {values} means {}",
                table.locate(row),
                column.name,
                setting.name()
            ),
            setting,
            choices: open
                .into_iter()
                .map(|(value, &rows)| Choice::new(value, counted(rows, "row")))
                .collect(),
        }
    };
    let usual_fraud = among(&[YES, FRAUD]);
    let usual_honest = among(&[NO, HONEST]);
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
            // Among many kinds, such as heist, exchange and miner, those that were not named as fraud are none.
            _ if counts.len() > MOST_VALUES && setting == Setting::Honest => {
                Ok(rest.into_iter().filter(|value| !listed(FRAUD, value)).collect())
            }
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
