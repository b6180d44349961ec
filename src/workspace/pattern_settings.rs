//! The stored settings of the search for patterns.

use anyhow::Result;

use super::changes::{ChangeSubject, Logged};
use super::{Opened, Workspace};
use crate::features::patterns::PatternSettings;

/// Followers load their signals again when a setting of this kind changes.
const KIND: &str = "policy";
const NAME: &str = "patterns";

impl Logged for PatternSettings {
    const SUBJECT: ChangeSubject = ChangeSubject::Policy;

    fn parts(&self, _: &str) -> Vec<(String, String)> {
        let limits = Vec::from_iter(self.reporting_limits.iter().map(f64::to_string));
        let kinds = Vec::from_iter(self.turned_off.iter().map(|kind| kind.name()));
        vec![
            ("reporting limits".to_owned(), limits.join(", ")),
            ("patterns turned off".to_owned(), kinds.join(", ")),
        ]
    }
}

impl Workspace {
    pub fn pattern_settings(&self) -> Result<PatternSettings> {
        self.stored(|store| Ok(store.named(KIND)?.remove(NAME).unwrap_or_default()))
    }
}

impl Opened {
    pub fn save_pattern_settings(&self, settings: &PatternSettings) -> Result<()> {
        self.mark_change()?;
        self.workspace.store()?.set_logged(KIND, NAME, Some(settings))
    }
}
