//! What all readers share while one data set is read: the user's answers, progress and the notes so far.

use std::collections::BTreeSet;

use super::ReadOptions;
use crate::data::Note;
use crate::progress::Progress;

pub struct Reader<'a> {
    pub options: &'a ReadOptions,
    pub progress: &'a Progress,
    pub notes: Vec<Note>,
    /// The `--drop` names that have met their column.
    pub dropped: BTreeSet<String>,
    pub columns_seen: Vec<String>,
    /// The columns that say when labels became known.
    pub label_columns: Vec<String>,
    pub has_own_ids: bool,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a ReadOptions, progress: &'a Progress) -> Self {
        Self {
            options,
            progress,
            notes: Vec::new(),
            dropped: BTreeSet::new(),
            columns_seen: Vec::new(),
            label_columns: Vec::new(),
            has_own_ids: false,
        }
    }

    pub fn note(&mut self, subject: &str, text: impl Into<String>) {
        self.notes.push(Note::fact(subject, text));
    }

    pub fn notice(&mut self, subject: &str, text: impl Into<String>) {
        self.notes.push(Note::notice(subject, text));
    }

    /// Counts something that was merged or left out, if there was any.
    pub fn tally(&mut self, subject: &str, cases: usize, handling: impl AsRef<str>) {
        self.notes.extend(Note::tally(subject, cases, handling.as_ref()));
    }

    pub fn tally_missing(&mut self, values: usize, file: &str) {
        let handling =
            format!("in {file} stay missing: trees branch on that, other models take the usual value");
        self.tally("missing values", values, handling);
    }

    pub fn dates_labels(&self, column: &str) -> bool {
        self.label_columns.iter().any(|name| name == column)
    }

    /// Whether the user dropped this column.
    pub fn drops(&mut self, column: &str) -> bool {
        let named = self.options.dropped_as(column, None);
        self.dropped.extend(named.cloned());
        named.is_some()
    }
}
