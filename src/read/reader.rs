//! What all readers share while one data set is read: the user's answers, the schema and the notes so far.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::party_ids::PartyIds;
use super::tokens::{ChainFacts, Tokens};
use super::{Extent, ReadOptions, Schema, Setting};
use crate::data::{Note, Topic};
use crate::progress::Progress;

/// A ledger's column as the user is shown it, to confirm its role.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnPreview {
    pub name: String,
    pub role: Option<Setting>,
    pub examples: Vec<String>,
}

pub struct Reader<'a> {
    pub options: &'a ReadOptions,
    pub progress: &'a Progress,
    pub notes: Vec<Note>,
    /// The `--drop` names that have met their column.
    pub dropped: BTreeSet<String>,
    pub columns_seen: Vec<String>,
    /// The columns that say when labels became known.
    pub label_time_columns: Vec<String>,
    /// The saved one, with what this reading has added.
    pub schema: Schema,
    /// The folder in which rows are kept once they are parsed.
    pub store: Option<&'a Path>,
    /// The files in that folder which this reading has used.
    pub stored: Vec<PathBuf>,
    pub party_ids: PartyIds,
    pub tokens: Tokens,
    pub chain: ChainFacts,
    pub preview: Vec<ColumnPreview>,
    /// What an earlier reading has taken of the ledger's files, if only the rest is wanted.
    pub since: Option<&'a [Extent]>,
    /// What has been taken of them after this reading; empty unless a later one can begin there.
    pub extents: Vec<Extent>,
    /// Whether a file's last line was left for later.
    pub has_waiting_line: bool,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a ReadOptions, progress: &'a Progress) -> Self {
        Self {
            options,
            progress,
            notes: Vec::new(),
            dropped: BTreeSet::new(),
            columns_seen: Vec::new(),
            label_time_columns: Vec::new(),
            schema: options.schema.clone(),
            store: None,
            stored: Vec::new(),
            party_ids: PartyIds::default(),
            tokens: Tokens::default(),
            chain: ChainFacts::default(),
            preview: Vec::new(),
            since: None,
            extents: Vec::new(),
            has_waiting_line: false,
        }
    }

    pub fn answer(&self, setting: Setting) -> Option<&'a str> {
        self.options.answer(setting)
    }

    /// Whether an earlier reading has settled the ledger. A row that does not fit is then named, and is no error.
    pub fn was_settled(&self) -> bool {
        self.options.schema.is_settled()
    }

    /// A first reading takes the files as they are, since it settles what they mean.
    pub fn is_following(&self) -> bool {
        self.options.transient.is_followed && self.was_settled()
    }

    pub fn note(&mut self, topic: impl Into<Topic>, text: impl Into<String>) {
        self.notes.push(Note::fact(topic, text));
    }

    pub fn notice(&mut self, topic: impl Into<Topic>, text: impl Into<String>) {
        self.notes.push(Note::notice(topic, text));
    }

    /// Counts something that was merged or left out, if there was any.
    pub fn tally(&mut self, topic: impl Into<Topic>, cases: usize, handling: impl AsRef<str>) {
        self.notes.extend(Note::tally(topic, cases, handling.as_ref()));
    }

    pub fn tally_missing(&mut self, values: usize, file: &str) {
        let handling = format!(
            "[cell of {file} is empty, and stays|cells of {file} are empty, and stay] missing: tree models learn from the gap itself, and other models fill in a typical value"
        );
        self.notes.extend(Note::tally("missing values", values, &handling).map(Note::into_fact));
    }

    pub fn dates_labels(&self, column: &str) -> bool {
        self.label_time_columns.iter().any(|name| name == column)
    }

    /// Whether the user dropped this column.
    pub fn drops(&mut self, column: &str) -> bool {
        let named = self.options.dropped_as(column, None);
        self.dropped.extend(named.cloned());
        named.is_some()
    }
}
