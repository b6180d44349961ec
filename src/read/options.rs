//! What the user has said about how to read their data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::answers::{self, UnlabelledClass};
use super::{Schema, Setting, names};
use crate::data::TimeSpan;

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
    /// The names of the files in the data's folder that were added as lists, and are no part of the data.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub list_files: BTreeSet<String>,
    /// How long after a transfer its label is known, where the user has said so.
    pub label_delay: Option<TimeSpan>,
    #[serde(skip)]
    pub transient: TransientOptions,
    /// What earlier readings have settled.
    #[serde(default = "Schema::of_format_1")]
    pub schema: Schema,
}

/// What holds for one opening, and is not remembered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TransientOptions {
    /// Shows a ledger as it stood at this time.
    pub as_of: Option<String>,
    /// Scores a ledger's transfers although it has no column of labels.
    pub scores_transfers: bool,
    /// The files may be being written, so a last line without its end waits.
    pub is_followed: bool,
}

impl ReadOptions {
    pub fn remembered(&self) -> Self {
        Self { transient: TransientOptions::default(), ..self.clone() }
    }

    pub fn scoring_transfers(mut self) -> Self {
        self.transient.scores_transfers = true;
        self
    }

    pub fn followed(mut self, is_followed: bool) -> Self {
        self.transient.is_followed = is_followed;
        self
    }

    /// Whether a transfer that has no label when the label delay has passed counts as honest.
    pub fn takes_unlabelled_as_honest(&self) -> bool {
        self.choice(Setting::Unlabelled) == Some(UnlabelledClass::Honest)
    }

    pub fn answer(&self, setting: Setting) -> Option<&str> {
        self.answers.get(&setting).map(String::as_str)
    }

    /// The answer, if it is one of these words.
    pub fn choice<T: clap::ValueEnum>(&self, setting: Setting) -> Option<T> {
        answers::parse(self.answer(setting)?)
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
