//! What all readers share while one data set is read: the user's answers, progress and the notes so far.

use std::collections::BTreeSet;

use super::{Note, ReadOptions, roles};
use crate::progress::Progress;
use crate::text::count;

pub struct Reader<'a> {
    pub options: &'a ReadOptions,
    pub progress: &'a Progress,
    pub notes: Vec<Note>,
    /// The `--drop` names that have met their column.
    pub dropped: BTreeSet<String>,
    pub columns_seen: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a ReadOptions, progress: &'a Progress) -> Self {
        Self { options, progress, notes: Vec::new(), dropped: BTreeSet::new(), columns_seen: Vec::new() }
    }

    pub fn note(&mut self, subject: &str, text: impl Into<String>) {
        self.notes.push(Note::fact(subject, text));
    }

    pub fn notice(&mut self, subject: &str, text: impl Into<String>) {
        self.notes.push(Note::notice(subject, text));
    }

    /// Counts something that was merged or left out, if there was any.
    pub fn tally(&mut self, subject: &str, cases: usize, handling: impl AsRef<str>) {
        if cases > 0 {
            self.notice(subject, format!("{} {}", count(cases), handling.as_ref()));
        }
    }

    pub fn tally_missing(&mut self, values: usize, file: &str) {
        let handling =
            format!("in {file} stay missing: trees branch on that, other models take the usual value");
        self.tally("missing values", values, handling);
    }

    /// Whether the user dropped this column, or the category that it encodes.
    pub fn drops(&mut self, column: &str) -> bool {
        let source = column.split('=').next().unwrap_or(column);
        let meant = |name: &&String| roles::same_name(name, column) || roles::same_name(name, source);
        let named = self.options.drop.iter().find(meant);
        self.dropped.extend(named.cloned());
        named.is_some()
    }
}
