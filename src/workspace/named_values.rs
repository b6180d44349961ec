//! A table `settings` of JSON values, each under a kind and a name.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) struct NamedValues<'a> {
    pub connection: &'a Connection,
    pub path: &'a Path,
}

impl NamedValues<'_> {
    pub fn all<T: DeserializeOwned>(&self, kind: &str) -> Result<BTreeMap<String, T>> {
        let read = || {
            let mut query = self.connection.prepare("SELECT name, value FROM settings WHERE kind = ?")?;
            let rows = query.query_and_then([kind], |row| {
                anyhow::Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?))
            })?;
            rows.collect::<Result<_>>()
        };
        read().with_context(|| format!("cannot read {}", self.path.display()))
    }

    /// `None` removes it.
    pub fn set(&self, kind: &str, name: &str, value: Option<&impl Serialize>) -> Result<()> {
        let written = match value.map(serde_json::to_string).transpose()? {
            Some(json) => self
                .connection
                .execute("INSERT OR REPLACE INTO settings VALUES (?, ?, ?)", [kind, name, &json]),
            None => self.connection.execute("DELETE FROM settings WHERE kind = ? AND name = ?", [kind, name]),
        };
        written.map(drop).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
