//! What the user has said about how to read their data, and how a reader asks for more.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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
    Label,
    Fraud,
    Honest,
    Dates,
    Decimal,
    Rates,
}

impl Setting {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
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
}

impl ReadOptions {
    pub fn answer(&self, setting: Setting) -> Option<&str> {
        self.answers.get(&setting).map(String::as_str)
    }

    pub fn drop_columns(&mut self, columns: &[String]) {
        self.keep.retain(|kept| !columns.iter().any(|column| super::roles::same_name(kept, column)));
        self.drop.extend(columns.iter().cloned());
    }

    pub fn keep_columns(&mut self, columns: &[String]) {
        self.drop.retain(|dropped| !columns.iter().any(|column| super::roles::same_name(dropped, column)));
        self.keep.extend(columns.iter().cloned());
    }

    pub fn keeps(&self, column: &str) -> bool {
        self.keep.iter().any(|kept| super::roles::same_name(kept, column))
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
        for Choice { value, hint } in self.choices.iter().take(20) {
            let plain = value.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
            let value = if plain { value.clone() } else { format!("'{}'", value.replace('\'', r"'\''")) };
            write!(out, "\n  --{} {value}    ({hint})", self.setting.name())?;
        }
        Ok(())
    }
}

impl std::error::Error for Question {}
