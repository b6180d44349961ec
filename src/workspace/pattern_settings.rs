//! The stored settings of the search for patterns.

use anyhow::Result;

use super::{Opened, Workspace};
use crate::features::patterns::PatternSettings;

/// Followers load their signals again when a setting of this kind changes.
const KIND: &str = "policy";
const NAME: &str = "patterns";

impl Workspace {
    pub fn pattern_settings(&self) -> Result<PatternSettings> {
        self.stored(|store| Ok(store.named(KIND)?.remove(NAME).unwrap_or_default()))
    }
}

impl Opened {
    pub fn save_pattern_settings(&self, settings: &PatternSettings) -> Result<()> {
        self.mark_change()?;
        self.workspace.store()?.set_named(KIND, [(NAME, Some(settings))])
    }
}
