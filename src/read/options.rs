//! What the user has said about how to read their data, and how a reader asks for more.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Schema, names};
use crate::data::TimeSpan;

/// Something that a file can leave open. Each has a flag of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Setting {
    Id,
    Sender,
    Receiver,
    Amount,
    Time,
    Currency,
    Status,
    #[serde(rename = "label-time")]
    LabelTime,
    Label,
    Fraud,
    Honest,
    Dates,
    Decimal,
    Rates,
    Direction,
    Parties,
    Failed,
    Encoding,
    Table,
    Query,
}

impl Setting {
    pub fn name(self) -> String {
        heck::ToKebabCase::to_kebab_case(format!("{self:?}").as_str())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    pub answers: BTreeMap<Setting, String>,
    pub undirected: bool,
    pub drop: BTreeSet<String>,
    /// Columns to learn from although they look like identifiers or give the label away.
    pub keep: BTreeSet<String>,
    /// Replaces the data's own labels.
    pub labels: Option<PathBuf>,
    /// How long after a transfer its label is known, where the user has said so.
    pub label_delay: Option<TimeSpan>,
    /// Shows a ledger as it stood at this time. It is not remembered.
    #[serde(skip)]
    pub as_of: Option<String>,
    /// Scores a ledger's transfers although it has no column of labels. It is not remembered.
    #[serde(skip)]
    pub scores_transfers: bool,
    /// What earlier readings have settled.
    #[serde(default = "Schema::of_format_1")]
    pub schema: Schema,
}

impl ReadOptions {
    pub fn answer(&self, setting: Setting) -> Option<&str> {
        self.answers.get(&setting).map(String::as_str)
    }

    pub fn drop_columns(&mut self, columns: &[String]) {
        self.keep.retain(|kept| !columns.iter().any(|column| names::same_name(kept, column)));
        self.drop.extend(columns.iter().cloned());
    }

    pub fn keep_columns(&mut self, columns: &[String]) {
        self.drop.retain(|dropped| !columns.iter().any(|column| names::same_name(dropped, column)));
        self.keep.extend(columns.iter().cloned());
    }

    /// The name under which the user dropped this column, or the category that it encodes.
    pub fn dropped_as(&self, column: &str, category: Option<&str>) -> Option<&String> {
        let is_meant =
            |name: &&String| category.into_iter().chain([column]).any(|own| names::same_name(name, own));
        self.drop.iter().find(is_meant)
    }

    pub fn keeps(&self, column: &str) -> bool {
        self.keep.iter().any(|kept| names::same_name(kept, column))
    }
}

/// The error of a reader that will not guess. A command prints it; the explorer asks it.
#[derive(Clone, Debug)]
pub struct Question {
    pub cause: String,
    pub setting: Setting,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub value: String,
    /// An example or a count that helps to choose.
    pub hint: String,
}

impl Choice {
    pub fn new(value: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { value: value.into(), hint: hint.into() }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}. Settle it with one of:", self.cause)?;
        // The last choices may be of another kind, such as `none`.
        let is_shown = |(place, _): &(usize, &Choice)| *place < 18 || place + 2 >= self.choices.len();
        for (_, Choice { value, hint }) in self.choices.iter().enumerate().filter(is_shown) {
            let plain = value.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
            let value = if plain { value.clone() } else { format!("'{}'", value.replace('\'', r"'\''")) };
            write!(out, "\n  --{} {value}    ({hint})", self.setting.name())?;
        }
        Ok(())
    }
}

impl std::error::Error for Question {}
