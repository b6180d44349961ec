//! Finds the column that plays a role, by its name and its values, or asks.

use anyhow::{Result, bail};

use super::cells::{labels, numbers, times};
use super::column::RawColumn;
use super::reader::Reader;
use super::table::Table;
use super::{Choice, Question, Setting, names};

/// The answer that leaves a role empty.
pub const NONE: &str = "none";
/// The answer that makes the export's owner, for whom there is no column, the sender or the receiver.
pub const OWN: &str = "own";

/// The columns of a table that have no role yet.
pub struct Candidates<'a> {
    pub table: &'a Table,
    pub columns: Vec<&'a RawColumn>,
}

impl<'a> Candidates<'a> {
    pub fn of(table: &'a Table) -> Self {
        Self { table, columns: table.columns.iter().collect() }
    }

    pub fn remove<'n>(&mut self, names: impl IntoIterator<Item = &'n String>) {
        names.into_iter().for_each(|name| self.columns.retain(|column| column.name != *name));
    }

    pub fn named(&self, name: &str) -> Option<&'a RawColumn> {
        let exact = self.first(|column| column.name == name);
        exact.or_else(|| self.first(|column| names::same_name(&column.name, name)))
    }

    pub fn first(&self, accepts: impl Fn(&RawColumn) -> bool) -> Option<&'a RawColumn> {
        self.columns.iter().copied().find(|column| accepts(column))
    }

    pub fn all(&self, accepts: impl Fn(&RawColumn) -> bool) -> Vec<&'a RawColumn> {
        self.columns.iter().copied().filter(|column| accepts(column)).collect()
    }

    /// What the user has said about this role, if it concerns this table. `Some(None)` is the answer `none`.
    pub fn answered(&self, role: Setting, reader: &Reader) -> Option<Option<&'a RawColumn>> {
        let answer = reader.answer(role)?;
        self.named(answer).map(Some).or((answer == NONE).then_some(None))
    }

    /// The columns whose names fit the role and whose values do not speak against it, with their ranks, best first.
    pub fn ranked(&self, role: Setting, reader: &Reader) -> Vec<(usize, &'a RawColumn)> {
        let rank = |column: &'a RawColumn| {
            let usual = names::usual_rank(role, &column.name);
            let rank = if reader.schema.by_names_alone {
                usual
            } else {
                names::rank(role, &column.name).filter(|_| values_fit(role, column, usual.is_some()))
            };
            Some((rank?, column))
        };
        let mut ranked: Vec<_> = self.columns.iter().copied().filter_map(rank).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked
    }

    /// The column that plays a role, if one does. Several that fit equally well make a question.
    pub fn find(&self, role: Setting, reader: &Reader) -> Result<Option<&'a RawColumn>> {
        if let Some(answered) = self.answered(role, reader) {
            return Ok(answered);
        }
        let ranked = self.ranked(role, reader);
        let best: Vec<&RawColumn> =
            ranked.iter().filter(|(rank, _)| *rank == ranked[0].0).map(|(_, column)| *column).collect();
        match best[..] {
            [] if role == Setting::Label && !reader.schema.by_names_alone => self.label_by_values(reader),
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => bail!(self.question(role, "several columns could be", &best)),
        }
    }

    /// A column that says `fraud` or `genuine` is the label whatever its name. One that only may be gets a question.
    fn label_by_values(&self, reader: &Reader) -> Result<Option<&'a RawColumn>> {
        // The answer may name a column of another table.
        if reader.answer(Setting::Label).is_some() {
            return Ok(None);
        }
        if let [only] = self.all(labels::speaks_of_fraud)[..] {
            return Ok(Some(only));
        }
        let may_be_label = |column: &RawColumn| {
            let is_named_so = names::has_word(&column.name, "fraud fraudulent laundering illicit phishing");
            !reader.options.keeps(&column.name)
                && (labels::speaks_of_fraud(column) || is_named_so && labels::is_flag(column))
        };
        match &self.all(may_be_label)[..] {
            [] => Ok(None),
            doubtful => bail!(
                self.question(Setting::Label, "cannot tell whether a column is", doubtful)
                    .or_none("there are no labels")
            ),
        }
    }

    /// The column that plays a role. If none seems to, the user is asked.
    pub fn require(&self, role: Setting, reader: &Reader) -> Result<&'a RawColumn> {
        if let Some(column) = self.find(role, reader)? {
            return Ok(column);
        }
        let is_party = matches!(role, Setting::Sender | Setting::Receiver);
        let possible = self.all(|column| !is_party || may_be_party(column));
        if possible.is_empty() {
            bail!("{}: no column can be the {}; add one to the file", self.table.sheet.path(), role.name());
        }
        bail!(self.question(role, "cannot tell which column is", &possible))
    }

    pub fn question(&self, role: Setting, doubt: &str, columns: &[&RawColumn]) -> Question {
        let choice = |column: &&RawColumn| {
            let examples: Vec<_> =
                column.sample().iter().take(2).map(|cell| crate::text::cut(cell, 24)).collect();
            Choice::new(&column.name, format!("{}, …", examples.join(", ")))
        };
        let cause = format!("{}: {doubt} the {}", self.table.sheet.path(), role.name());
        Question { cause, setting: role, choices: columns.iter().map(choice).collect() }
    }
}

impl Question {
    pub fn or_none(mut self, meaning: &str) -> Self {
        self.choices.push(Choice::new(NONE, meaning));
        self
    }
}

/// A usual name is trusted, so that a bad cell in such a column is named, rather than the column passed over.
fn values_fit(role: Setting, column: &RawColumn, has_usual_name: bool) -> bool {
    let is_blank = || column.sample().is_empty();
    match role {
        Setting::Sender | Setting::Receiver => {
            !numbers::looks_like_money(column) && !times::looks_like_dates(column)
        }
        _ if has_usual_name => true,
        Setting::Amount => numbers::looks_numeric(column),
        Setting::Time => {
            column.mostly(|cell| !times::readings(cell).is_empty()) || times::looks_like_unix_time(column)
        }
        Setting::Label if names::rank(role, &column.name).is_some_and(names::is_first_rank) => {
            is_blank() || labels::has_few_values(column)
        }
        Setting::Label => labels::is_flag(column),
        _ => true,
    }
}

/// Whether nothing in a column's name or values speaks against it as a party.
pub fn may_be_party(column: &RawColumn) -> bool {
    let has_other_role = [Setting::Amount, Setting::Time, Setting::Label, Setting::Currency]
        .iter()
        .any(|&role| names::rank(role, &column.name).is_some());
    let is_nameless_time = column.name.starts_with("column_") && times::looks_like_unix_time(column);
    !has_other_role
        && !is_nameless_time
        && !column.sample().is_empty()
        && values_fit(Setting::Sender, column, false)
}

impl Table {
    /// Whether a column plays this role, or may.
    pub fn has(&self, role: Setting, reader: &Reader) -> bool {
        !matches!(Candidates::of(self).find(role, reader), Ok(None))
    }

    pub fn take(&mut self, role: Setting, reader: &Reader) -> Result<Option<RawColumn>> {
        let name = Candidates::of(self).find(role, reader)?.map(|column| column.name.clone());
        Ok(name.and_then(|name| self.remove(&name)))
    }

    /// Takes the column that plays a role, and asks if none seems to.
    pub fn require(&mut self, role: Setting, reader: &Reader) -> Result<RawColumn> {
        let column = Candidates::of(self).require(role, reader)?.clone();
        self.remove(&column.name);
        Ok(column)
    }

    /// The id column. Row numbers that pandas wrote serve only where there is no other.
    pub fn require_id(&mut self, reader: &Reader) -> Result<RawColumn> {
        let named = self.take(Setting::Id, reader)?;
        let has_index = self.columns.first().is_some_and(|first| names::is_row_index(&first.name));
        let index = has_index.then(|| self.columns.remove(0));
        named.or(index).map_or_else(|| self.require(Setting::Id, reader), Ok)
    }
}
