//! The lists and the rules that the user has added.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rusqlite_migration::M;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::named_values::NamedValues;
use super::{FileStamp, Workspace};
use crate::read::watchlist::ListEntry;

const FILE: &str = "screening.sqlite";
const SCHEMA: [M; 1] = [M::up(
    "CREATE TABLE settings (kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, name));",
)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ListKind {
    /// Its accounts raise alerts, and count in exposure
    Risk,
    /// Its accounts are exchanges, banks or shops, at which traces stop
    Service,
}

impl ListKind {
    pub fn name(self) -> &'static str {
        ["risk", "service"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watchlist {
    pub kind: ListKind,
    /// Its file, and its publisher if the file names one.
    pub source: String,
    /// That which the file states, or else the day of its last change.
    pub date: String,
    pub added: String,
    pub entries: Vec<ListEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub filter: String,
    pub author: String,
    pub added: String,
}

impl Workspace {
    fn with_screening<T>(&self, work: impl FnOnce(NamedValues) -> Result<T>) -> Result<T> {
        let path = self.root.join(FILE);
        let connection =
            self.connect(&path, &SCHEMA).with_context(|| format!("cannot read {}", path.display()))?;
        work(NamedValues { connection: &connection, path: &path })
    }

    /// Creates nothing where there is none yet.
    fn all_of<T: DeserializeOwned>(&self, kind: &str) -> Result<BTreeMap<String, T>> {
        if self.screening_stamp().is_some() {
            self.with_screening(|values| values.all(kind))
        } else {
            Ok(BTreeMap::new())
        }
    }

    pub fn screening_stamp(&self) -> FileStamp {
        self.stamp_of(FILE)
    }

    pub fn lists(&self) -> Result<BTreeMap<String, Watchlist>> {
        self.all_of("list")
    }

    pub fn rules(&self) -> Result<BTreeMap<String, Rule>> {
        self.all_of("rule")
    }

    /// `None` removes it.
    pub fn save_list(&self, name: &str, list: Option<&Watchlist>) -> Result<()> {
        self.with_screening(|values| values.set("list", name, list))
    }

    /// `None` removes it.
    pub fn save_rule(&self, name: &str, rule: Option<&Rule>) -> Result<()> {
        self.with_screening(|values| values.set("rule", name, rule))
    }
}
