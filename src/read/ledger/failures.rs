//! Which transfers did not go through.

use anyhow::{Result, bail};

use crate::read::cells::{NO, YES, is_missing, numbers, value_counts};
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::schema::Roles;
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting, names};
use crate::text::counted;

/// The first words of a status that says so. PayPal calls an authorisation, which moves no money, a memo.
const FAILED: &str = "fail failed failure error declined rejected rjct denied reverted reversed returned bounced cancelled canceled void voided memo";
const FILLERS: &str = "is has transaction transfer tx txn payment";

/// How a column says that a transfer failed.
#[derive(Clone, Copy, PartialEq)]
enum FailureCoding {
    /// By anything but a blank or a no, such as `1` or `Out of gas`.
    Error,
    /// By a no.
    Success,
    /// By a word, or by a code whose meaning has to be found.
    Status,
}

impl FailureCoding {
    fn by_name(name: &str) -> Option<Self> {
        let kinds = [
            ("error failed reverted declined rejected errcode errorcode errormessage", Self::Error),
            ("receiptstatus success successful", Self::Success),
            ("status state result statuscode balanceimpact", Self::Status),
        ];
        kinds.into_iter().find(|(cores, _)| names::is_called(name, cores, FILLERS)).map(|(_, coding)| coding)
    }
}

fn words(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| !word.is_empty())
}

fn is_filler(word: &str) -> bool {
    names::listed(FILLERS, &word.to_lowercase())
}

/// `Error(0)` is `error`, `Payment failed` is `failed`, and `1.0` is `1`.
fn first_word(cell: &str) -> String {
    let word = words(cell).find(|word| !is_filler(word)).or(words(cell).next());
    let sign = if cell.starts_with('-') { "-" } else { "" };
    if is_missing(cell) {
        String::new()
    } else {
        sign.to_owned() + &word.unwrap_or_default().trim_end_matches(".0").to_lowercase()
    }
}

fn coding_of(column: &str, roles: &Roles) -> Option<FailureCoding> {
    match roles.answers.get(&Setting::Status) {
        None => FailureCoding::by_name(column),
        Some(name) => names::same_name(name, column)
            .then(|| FailureCoding::by_name(name).unwrap_or(FailureCoding::Status)),
    }
}

pub fn is_status(column: &str, roles: &Roles) -> bool {
    coding_of(column, roles).is_some()
}

/// Whether a status says that a transfer has yet to be booked, and so may still change or vanish.
pub fn is_pending(table: &Table, roles: &Roles, row: usize) -> bool {
    let mut statuses =
        table.columns.iter().filter(|column| coding_of(&column.name, roles) == Some(FailureCoding::Status));
    statuses.any(|column| names::listed("pending vorgemerkt", &first_word(column.texts().get(row))))
}

/// For each row, whether a column says that it failed.
pub fn read(table: &Table, roles: &Roles, reader: &mut Reader) -> Result<Vec<bool>> {
    let all_columns = || table.columns.iter().chain(&table.dropped);
    let errors =
        all_columns().find(|column| FailureCoding::by_name(&column.name) == Some(FailureCoding::Error));
    let mut failed = vec![false; table.rows()];
    for column in all_columns() {
        let Some(coding) = coding_of(&column.name, roles) else { continue };
        let by_names_alone = reader.schema.by_names_alone;
        // A value of several words must match the whole cell.
        let code = |value: &str| {
            if words(value).count() > 1 { value.trim().to_lowercase() } else { first_word(value) }
        };
        let named: Option<Vec<String>> =
            roles.answers.get(&Setting::Failed).map(|values| values.split(',').map(code).collect());
        let codes = match named {
            _ if coding != FailureCoding::Status => Vec::new(),
            Some(named) => named,
            None if numbers::looks_numeric(column) && !by_names_alone => {
                failing_codes(table, column, errors, reader)?
            }
            None => FAILED.split(' ').map(str::to_owned).collect(),
        };
        let means_failure = |cell: &str| match coding {
            FailureCoding::Error if by_names_alone => names::listed(YES, &first_word(cell)),
            FailureCoding::Error => is_error(cell),
            FailureCoding::Success => names::listed(NO, &first_word(cell)),
            FailureCoding::Status if by_names_alone && words(cell).next().is_some_and(is_filler) => false,
            FailureCoding::Status => {
                !is_missing(cell)
                    && (codes.contains(&first_word(cell)) || codes.contains(&cell.to_lowercase()))
            }
        };
        let failing: hashbrown::HashSet<&str> =
            value_counts(column.texts().iter()).into_keys().filter(|cell| means_failure(cell)).collect();
        failed
            .iter_mut()
            .zip(column.texts().iter())
            .for_each(|(failed, cell)| *failed |= failing.contains(cell));
        reader.note("status", table.describe(column));
    }
    Ok(failed)
}

fn is_error(cell: &str) -> bool {
    let word = first_word(cell);
    // `No funds` is an error, and `No error` is none.
    let is_about_errors = |word: &str| {
        names::listed("error errors failure failures issue issues problem problems", &word.to_lowercase())
    };
    let denies = names::listed(NO, &word) && (word != "no" || words(cell).nth(1).is_none_or(is_about_errors));
    !word.is_empty() && !denies && !names::listed("ok success 00 000", &word)
}

/// A status of 0 is a failure in one export and a success in the next. A column of errors beside it tells which.
fn failing_codes(
    table: &Table,
    column: &RawColumn,
    errors: Option<&RawColumn>,
    reader: &mut Reader,
) -> Result<Vec<String>> {
    let key = table.schema_key(column);
    let saved = reader.schema.failing_codes.get(&key).cloned();
    let failing = saved.map_or_else(|| guess_failing_codes(table, column, errors), Ok)?;
    if !failing.is_empty() {
        reader.notice(
            "status",
            format!(
                "{} in {:?} is taken for a failure; --failed names other codes",
                failing.join(" or "),
                column.name
            ),
        );
        reader.schema.failing_codes.insert(key, failing.clone());
    }
    Ok(failing)
}

fn guess_failing_codes(table: &Table, column: &RawColumn, errors: Option<&RawColumn>) -> Result<Vec<String>> {
    let counts = value_counts(column.texts().iter().filter(|cell| !is_missing(cell)));
    let mut codes: Vec<(String, usize)> =
        counts.into_iter().map(|(cell, rows)| (first_word(cell), rows)).collect();
    codes.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    let beside_errors = errors.iter().flat_map(|errors| errors.texts().iter().zip(column.texts().iter()));
    let proven: std::collections::BTreeSet<String> =
        beside_errors.filter(|(error, _)| is_error(error)).map(|(_, code)| first_word(code)).collect();
    let failing = match &codes[..] {
        [] | [_] => return Ok(Vec::new()),
        _ if !proven.is_empty() && proven.len() < codes.len() => Vec::from_iter(proven),
        [(usual, _), (rare, _)] if usual == "1" && rare == "0" => vec![rare.clone()],
        _ => {
            let choice = |(code, rows): &(String, usize)| Choice::new(code, counted(*rows, "row"));
            let cause = format!(
                "{}, column {:?}: cannot tell which codes mean that a transfer failed",
                table.sheet.path(),
                column.name
            );
            bail!(
                Question {
                    cause,
                    setting: Setting::Failed,
                    choices: codes.iter().rev().take(19).map(choice).collect()
                }
                .or_none("none does")
            )
        }
    };
    Ok(failing)
}
