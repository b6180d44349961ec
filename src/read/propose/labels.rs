//! Finds the labels, which of their values mean fraud, and when they became known.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};

use super::draft::{Draft, best, choices_of, ranked};
use super::formats;
use crate::data::{Clock, Label};
use crate::read::cells::words::{FRAUD, HONEST, NO, YES, plain_label, usual_label};
use crate::read::cells::{ids, is_missing, value_counts};
use crate::read::column::RawColumn;
use crate::read::mapping::{ColumnUse, LabelClass, LabelColumn, Role, TableKind};
use crate::read::names::{self, listed};
use crate::read::setting::{Choice, NONE, Question, Setting};
use crate::text::{counted, cut};

const MOST_VALUES: usize = 20;
const COMPARED_ROWS: usize = 50_000;
const LEAST_DATED_FRAUDS: usize = 10;
/// A column of yes and no with one of these words is asked about first.
const FRAUD_HINTS: &str =
    "fraud fraudulent laundering illicit phishing chargeback cbk suspicious anomaly bad";

fn sampled_values(column: &RawColumn) -> BTreeSet<String> {
    let cells = column.sample().iter().filter(|_| column.looks().variety <= 3 * MOST_VALUES);
    value_counts(cells.map(String::as_str))
        .into_keys()
        .map(plain_label)
        .filter(|value| !value.is_empty())
        .collect()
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

fn named<'a>(draft: &Draft<'a>) -> Vec<&'a RawColumn> {
    let mut ranked = ranked(&draft.unsettled(), Setting::Label);
    ranked.retain(|(rank, column)| {
        let has_few_values = column.looks().variety <= MOST_VALUES;
        names::usual_rank(Setting::Label, &column.name).is_some()
            || is_flag(column)
            || (names::is_first_rank(*rank) && has_few_values)
    });
    best(&ranked)
}

pub fn may_have_labels(draft: &Draft) -> bool {
    draft.mapping.label.get().is_some()
        || draft.all.labels.file.is_some()
        || !named(draft).is_empty()
        || draft.unexplained().into_iter().any(|column| is_flag(column) || speaks_of_fraud(column))
}

/// Under `is_needed`, no other table has labels, so that any column of yes and no could be them.
pub fn find(draft: &mut Draft, is_needed: bool) {
    // An answer that is no column of this table names one of another.
    if !draft.mapping.label.is_open()
        || draft.edits().get(Setting::Label).is_some() && named(draft).is_empty()
    {
        return;
    }
    let named = named(draft);
    let unexplained = draft.unexplained();
    let speaking = Vec::from_iter(unexplained.iter().copied().filter(|column| speaks_of_fraud(column)));
    // A bank's `Label` or `Class` is a description or a category.
    let is_doubtful = |column: &RawColumn| {
        draft.mapping.is_statement() && !is_flag(column) && !speaks_of_fraud(column) && !column.is_blank()
    };
    let mut doubtful = match (&named[..], &speaking[..]) {
        ([only], _) | ([], [only]) if !is_doubtful(only) => {
            draft.mapping.label = Role::Is(LabelColumn::of(&only.name));
            return;
        }
        ([_], _) => Vec::new(),
        ([], _) => speaking,
        _ => named,
    };
    let is_hinted = !doubtful.is_empty();
    if doubtful.is_empty() {
        doubtful = unexplained;
        doubtful.retain(|column| {
            is_flag(column) && (hints_at_fraud(column) || (is_needed && could_be_labels(column)))
        });
        // Among a graph's features many say yes or no, and only a rare yes is like fraud.
        let has_features = draft.mapping.holds == TableKind::Nodes;
        doubtful.retain(|column| {
            !has_features || hints_at_fraud(column) || 4 * yeses(column) < column.sample().len()
        });
        doubtful.sort_by_key(|column| (!hints_at_fraud(column), yeses(column)));
    }
    let Some(first) = doubtful.first() else { return };
    // In a table without parties there is nothing else to go by.
    let is_likely = is_hinted || hints_at_fraud(first) || !draft.mapping.has_parties();
    let mut choices = choices_of(Setting::Label, &doubtful);
    choices.insert(
        if is_likely { choices.len() } else { 0 },
        Choice::new(Setting::Label, NONE, "there are no labels"),
    );
    let doubt = format!("cannot tell whether a column such as {:?} says which rows are fraud", first.name);
    draft.ask(Setting::Label, doubt, choices);
}

fn yeses(column: &RawColumn) -> usize {
    column.sample().iter().filter(|cell| listed(YES, &plain_label(cell))).count()
}

fn hints_at_fraud(column: &RawColumn) -> bool {
    names::has_word(&column.name, FRAUD_HINTS)
}

/// Of a column of yes and no. One that never changes says nothing, and a few ids may be just 0 and 1.
fn could_be_labels(column: &RawColumn) -> bool {
    let first = plain_label(&column.sample()[0]);
    let is_other_class = |cell: &str| plain_label(cell) != first && usual_label(&plain_label(cell)).is_some();
    let has_both =
        column.looks().variety > 1 || value_counts(column.texts().iter()).into_keys().any(is_other_class);
    let are_letters = column.sample().iter().all(|cell| listed("t f n", &cell.to_lowercase()));
    has_both && !are_letters && !names::is_identifier(&column.name)
}

/// Lists each value of the labels as fraud or honest. At a later reading, one that is not known counts as unknown.
pub fn settle_values(draft: &mut Draft) -> Result<()> {
    let Some(mut label) = draft.mapping.label.get().cloned() else { return Ok(()) };
    let Some(column) = draft.table.column(&label.column).filter(|_| !draft.mapping.ignores(&label.column))
    else {
        return Ok(());
    };
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    value_counts(column.texts().iter())
        .iter()
        .for_each(|(cell, rows)| *counts.entry(plain_label(cell)).or_default() += rows);
    counts.remove("");
    let values = LabelValues { draft, column, counts };
    let given = [Setting::Fraud, Setting::Honest].map(|setting| values.given(setting));
    let is_settled = values.counts.keys().any(|value| label.listed(value).is_some())
        || (values.counts.is_empty() && label != LabelColumn::of(&label.column));
    let is_as_given = given
        .iter()
        .zip([&label.fraud, &label.honest])
        .all(|(given, own)| given.as_ref().is_none_or(|given| given == own));
    let mut doubt = None;
    if !(is_settled && is_as_given)
        && (draft.options.document.is_none()
            || given != [None, None]
            || label == LabelColumn::of(&label.column))
    {
        match values.meanings(given) {
            Ok(Ok(found)) => label = found,
            Ok(Err(question)) => doubt = Some(question),
            Err(error) => return Err(error),
        }
    }
    let new = Vec::from_iter(
        values.counts.keys().filter(|value| label.listed(value).is_none() && label.otherwise.is_none()),
    );
    for value in &new {
        // Where one class was named alone, the first other value is the other class.
        let other = (new.len() == 1 && usual_label(value).is_none()
            || label.meaning(value).is_none() && listed(&format!("{YES} {NO}"), value))
        .then(|| match (label.fraud.is_empty(), label.honest.is_empty()) {
            (false, true) if usual_label(&label.fraud[0]) != Some(Label::FRAUD) => Some(Label::HONEST),
            (true, false) if usual_label(&label.honest[0]) != Some(Label::HONEST) => Some(Label::FRAUD),
            _ => None,
        });
        match label.meaning(value).or(other.flatten()) {
            Some(Label::FRAUD) => label.fraud.push((*value).clone()),
            Some(Label::HONEST) => label.honest.push((*value).clone()),
            _ => {}
        }
    }
    draft.doubts.extend(doubt);
    draft.mapping.label = Role::Is(label);
    Ok(())
}

struct LabelValues<'a> {
    draft: &'a Draft<'a>,
    column: &'a RawColumn,
    /// Of each plain value.
    counts: BTreeMap<String, usize>,
}

impl LabelValues<'_> {
    /// A blank, or a word such as `none`, keeps its spelling, since its plain form is empty.
    fn given(&self, setting: Setting) -> Option<Vec<String>> {
        let is_whole = |value: &str| {
            self.counts.contains_key(&plain_label(value)) && !ids::all_digits(&value.replace([',', '-'], ""))
        };
        let spell = |value: String| {
            Some(plain_label(&value)).filter(|plain| !plain.is_empty()).unwrap_or(value.to_lowercase())
        };
        self.draft
            .edits()
            .get(setting)
            .map(|_| self.draft.edits().values(setting, is_whole).into_iter().map(spell).collect())
    }

    fn question(&self, setting: Setting, taken: &[String]) -> Question {
        let mut open = Vec::from_iter(self.counts.iter().filter(|(value, _)| !taken.contains(value)));
        // Fraud is the rarer class.
        open.sort_by_key(|&(value, &rows)| {
            (
                !listed(FRAUD, value),
                if setting == Setting::Fraud && self.counts.len() <= MOST_VALUES {
                    rows as i64
                } else {
                    -(rows as i64)
                },
            )
        });
        let rarest = self.counts.iter().min_by_key(|(_, rows)| **rows).map(|(value, _)| value);
        let row = self
            .column
            .texts()
            .iter()
            .position(|cell| Some(&plain_label(cell)) == rarest)
            .unwrap_or_default();
        let values = cut(&Vec::from_iter(self.counts.keys().cloned()).join(", "), 80);
        let cause = format!(
            "{}, column {:?}: cannot tell which of {values} means {}",
            self.draft.table.locate(row),
            self.column.name,
            setting.name()
        );
        let mut choices = Vec::from_iter(
            open.into_iter()
                .take(MOST_VALUES)
                .map(|(value, &rows)| Choice::new(setting, value, counted(rows, "row"))),
        );
        choices.extend(
            taken.is_empty().then(|| Choice::new(Setting::Label, NONE, "the column holds no labels")),
        );
        Question { cause, setting, choices }
    }

    fn meanings(&self, given: [Option<Vec<String>>; 2]) -> Result<Result<LabelColumn, Question>> {
        let usual = |class: Label| {
            Vec::from_iter(self.counts.keys().filter(|value| usual_label(value) == Some(class)).cloned())
        };
        let with = |fraud: Vec<String>, honest: Vec<String>, otherwise: Option<LabelClass>| {
            Ok(Ok(LabelColumn { fraud, honest, otherwise, ..LabelColumn::of(&self.column.name) }))
        };
        let is_stray = |named: &[String]| {
            self.counts.len() > 1
                && !named.iter().any(|value| self.counts.contains_key(value) || plain_label(value).is_empty())
        };
        let rest = |named: &[String]| {
            Vec::from_iter(self.counts.keys().filter(|value| !named.contains(value)).cloned())
        };
        match given {
            [Some(fraud), _] if is_stray(&fraud) => Ok(Err(self.question(Setting::Fraud, &[]))),
            [_, Some(honest)] if is_stray(&honest) => Ok(Err(self.question(Setting::Honest, &[]))),
            [Some(fraud), Some(honest)] => {
                ensure!(
                    !fraud.iter().any(|value| honest.contains(value)),
                    "--fraud and --honest name the same value"
                );
                with(fraud, honest, Some(LabelClass::Unknown))
            }
            // Among many kinds, such as heist, exchange and miner, those that were not named as fraud are none.
            [Some(fraud), None] if self.counts.len() > MOST_VALUES => {
                with(fraud, Vec::new(), Some(LabelClass::Honest))
            }
            [Some(fraud), None] if rest(&fraud).len() > 1 => Ok(Err(self.question(Setting::Honest, &fraud))),
            [None, Some(honest)] if rest(&honest).len() > 1 => {
                Ok(Err(self.question(Setting::Fraud, &honest)))
            }
            [Some(fraud), None] => with(
                fraud.clone(),
                self.other_class(&fraud, rest(&fraud), [Setting::Fraud, Setting::Honest])?,
                None,
            ),
            [None, Some(honest)] => with(
                self.other_class(&honest, rest(&honest), [Setting::Honest, Setting::Fraud])?,
                honest,
                None,
            ),
            [None, None] if self.counts.keys().any(|value| usual_label(value).is_none()) => {
                Ok(Err(self.question(Setting::Fraud, &[])))
            }
            [None, None] => with(usual(Label::FRAUD), usual(Label::HONEST), None),
        }
    }

    /// One answer is enough where it leaves only one other value, and that could mean the other class.
    fn other_class(
        &self,
        named: &[String],
        rest: Vec<String>,
        [given, other]: [Setting; 2],
    ) -> Result<Vec<String>> {
        let (own_words, other_class) =
            if given == Setting::Fraud { (FRAUD, Label::HONEST) } else { (HONEST, Label::FRAUD) };
        let has_named = named.iter().any(|value| self.counts.contains_key(value));
        if let Some(value) = rest.first().filter(|value| {
            usual_label(value) != Some(other_class) && (!has_named || listed(own_words, value))
        }) {
            let column = self.draft.table.describe(self.column);
            bail!(
                "{column}: cannot tell what {value:?} means; add it to --{} after a comma, or say --{} {value}",
                given.name(),
                other.name()
            );
        }
        Ok(rest)
    }
}

/// Finds the column that dates the labels. `only_labels` says that the table holds nothing else, so that any time in
/// it is theirs. A name alone is too little to refuse the data for, so a column on another clock is passed over.
pub fn find_times(draft: &mut Draft, clock: Option<Clock>, only_labels: bool) {
    if !draft.mapping.label_time.is_open() || draft.edits().get(Setting::LabelTime).is_some() {
        return;
    }
    let is_on_clock = |column: &&RawColumn| {
        let is_time = column.looks().is_date || column.looks().is_numeric;
        clock.is_some()
            && (column.is_blank()
                || is_time && Some(formats::of_times(draft.table, column, draft.all).0.clock()) == clock)
    };
    let mut free = draft.free();
    free.retain(|column| {
        matches!(draft.mapping.use_of(&column.name), None | Some(ColumnUse::Kept | ColumnUse::Later))
    });
    let named_so = free.iter().copied().filter(|column| names::dates_labels(&column.name));
    let times = free
        .iter()
        .copied()
        .filter(|column| only_labels && names::rank(Setting::Time, &column.name).is_some());
    // A model of an earlier release has learned without such dates, and must keep its scores.
    let by_values = free
        .iter()
        .copied()
        .filter(|column| !draft.options.transient.has_released_work && dates_frauds(draft, column));
    let found = named_so.chain(times).chain(by_values).find(is_on_clock).map(|column| column.name.clone());
    draft.mapping.label_time = found.into();
}

/// Whether it holds dates, on most frauds and on no other row.
fn dates_frauds(draft: &Draft, column: &RawColumn) -> bool {
    let Some(label) = draft.mapping.label.get().filter(|_| column.looks().is_date) else { return false };
    let Some(labels) = draft.table.column(&label.column) else { return false };
    let rows = (0..draft.table.rows()).step_by(draft.table.rows().div_ceil(COMPARED_ROWS).max(1));
    let (mut frauds, mut dated) = (0, 0);
    for row in rows {
        let is_fraud = label.meaning(&labels.cell(row)) == Some(Label::FRAUD);
        let has_date = !is_missing(column.cell(row).trim());
        if has_date && !is_fraud {
            return false;
        }
        frauds += usize::from(is_fraud);
        dated += usize::from(has_date);
    }
    dated >= LEAST_DATED_FRAUDS && 2 * dated > frauds
}
