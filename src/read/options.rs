//! What a reading goes by.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::mapping::{Document, Mapping};
use super::setting::Edits;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadOptions {
    pub mapping: Mapping,
    /// The next reading works these into the mapping.
    pub edits: Edits,
    /// The file that the mapping has just been taken from, if it was.
    pub document: Option<Document>,
    pub transient: TransientOptions,
}

/// What holds for one opening, and is not remembered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TransientOptions {
    /// Shows a ledger as it stood at this time.
    pub as_of: Option<String>,
    /// Scores a ledger's transfers although it has no column of labels.
    pub scores_transfers: bool,
    /// An earlier release has stored work here, which a list of frauds that it passed over must not upset.
    pub has_released_work: bool,
    /// The files may be being written, so a last line without its end waits.
    pub is_followed: bool,
    /// Nobody is there to answer, so a doubt about new rows is a notice, and is asked at the next opening.
    pub is_unattended: bool,
    /// Deletes the recorded rows and labels that the source no longer has.
    pub drops_history: bool,
    /// Every note is wanted as a reading of all rows gives it, however little has changed.
    pub wants_all_notes: bool,
    /// Columns that were dropped, and are read only since a stored model needs them. No new model learns from them.
    pub withheld: Vec<String>,
    /// The folder of the user's own known exports.
    pub exports: Option<PathBuf>,
    /// The columns that stored models have learned from, where those were trained before there was a mapping.
    pub learned_columns: Vec<String>,
    /// The columns that the models of an earlier format, or the one that lends its mapping, cannot do without.
    pub needed_columns: Vec<String>,
}

impl ReadOptions {
    pub fn of(mapping: Mapping) -> Self {
        Self { mapping, ..Self::default() }
    }

    /// These options after a reading that has settled this mapping.
    pub fn settled(&self, mapping: Mapping) -> Self {
        let transient = TransientOptions {
            learned_columns: Vec::new(),
            needed_columns: Vec::new(),
            has_released_work: false,
            ..self.transient.clone()
        };
        Self { transient, ..Self::of(mapping) }
    }

    pub fn scoring_transfers(mut self) -> Self {
        self.transient.scores_transfers = true;
        self
    }

    pub fn followed(mut self, is_followed: bool) -> Self {
        self.transient.is_followed = is_followed;
        self
    }

    pub fn unattended(mut self, is_unattended: bool) -> Self {
        self.transient.is_unattended = is_unattended;
        self
    }
}
