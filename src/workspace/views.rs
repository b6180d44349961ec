//! How each analyst likes to see the queue: saved views, and the last place.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::data::RowKey;

/// Which rows a queue starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowSet {
    /// The alerts that wait for a verdict.
    #[default]
    Open,
    /// Also those that have a label or a verdict.
    Flagged,
    All,
}

/// Which alerts fold into one row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Folding {
    /// Those of one ring, and of the others those of one sender. Format 2 had `sender` as its default.
    #[default]
    #[serde(alias = "sender")]
    Ring,
    #[serde(rename = "sender_alone")]
    Sender,
    Receiver,
    None,
}

/// A filter with its order and columns. All go by their names, so it outlives changes of the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedView {
    pub filter: String,
    pub rows: RowSet,
    pub sort: String,
    pub descending: bool,
    /// Empty for the usual ones.
    pub columns: Vec<String>,
    pub folding: Folding,
    /// Whether `flagged` prints only the first row of each ring.
    pub by_ring: bool,
}

/// Where an analyst left off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastVisit {
    pub view: SavedView,
    /// The id of the selected row.
    pub subject: Option<String>,
    pub subject_key: Option<RowKey>,
    /// The number of the explorer's page.
    pub page: usize,
    /// The last alert that had been raised by then.
    pub last_alert: Option<i64>,
}

impl Workspace {
    pub fn saved_views(&self) -> Result<BTreeMap<String, SavedView>> {
        self.stored(|store| store.named("view"))
    }

    /// `None` removes it.
    pub fn save_view(&self, name: &str, view: Option<&SavedView>) -> Result<()> {
        self.store()?.set_named("view", [(name, view)])
    }

    pub fn last_visit(&self, author: &str) -> Result<Option<LastVisit>> {
        self.stored(|store| Ok(store.named("visit")?.remove(author)))
    }

    pub fn save_visit(&self, author: &str, visit: &LastVisit) -> Result<()> {
        self.store()?.set_named("visit", [(author, Some(visit))])
    }

    /// When anyone last worked on this data, or else when it was first read.
    pub fn last_used(&self) -> Option<std::time::SystemTime> {
        [super::store::FILE, super::SETTINGS]
            .into_iter()
            .filter_map(|name| self.root.join(name).metadata().ok()?.modified().ok())
            .max()
    }
}
