//! The append-only log of changes to models, thresholds, mappings, rules and lists. Cases have a history of their own.

use anyhow::Result;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::verdicts::timestamp;
use super::{Signature, Workspace};
use crate::read::{parse_word, word};
use crate::text::null_if_empty;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
pub enum ChangeSubject {
    Model,
    /// The threshold, the review cost, and all else that decides what is raised
    #[default]
    Policy,
    Mapping,
    Rule,
    List,
    Case,
}

#[derive(Clone, Debug, Serialize)]
pub struct LoggedChange {
    /// RFC 3339, in UTC.
    pub time: String,
    #[serde(flatten)]
    pub by: Signature,
    pub subject: ChangeSubject,
    pub name: String,
    /// Either is empty where there was or is no such thing.
    #[serde(serialize_with = "null_if_empty")]
    pub from: String,
    #[serde(serialize_with = "null_if_empty")]
    pub to: String,
}

/// A stored value whose changes are logged.
pub(super) trait Logged {
    const SUBJECT: ChangeSubject;

    /// Each of its parts with its name, in words. `name` is the one that it is stored under.
    fn parts(&self, name: &str) -> Vec<(String, String)>;
}

impl Workspace {
    /// Oldest first.
    pub fn changes(&self) -> Result<Vec<LoggedChange>> {
        self.stored(|store| {
            store.read(|connection| {
                let mut query = connection.prepare(
                    "SELECT time, author, login, subject, name, earlier, later FROM changes ORDER BY number",
                )?;
                let changes = query.query_map([], |row| {
                    let (time, author, login, subject, name, from, to): (_, _, _, String, _, _, _) =
                        row.try_into()?;
                    let subject = parse_word(&subject).unwrap_or_default();
                    Ok(LoggedChange { time, by: Signature { author, login }, subject, name, from, to })
                })?;
                Ok(changes.collect::<Result<_, _>>()?)
            })
        })
    }

    /// For what is kept outside the store. Nothing is logged if `from` and `to` are the same.
    pub fn log_change(&self, subject: ChangeSubject, name: &str, from: &str, to: &str) -> Result<()> {
        if from == to {
            return Ok(());
        }
        self.store()?
            .write("the change was not logged", |connection| insert(connection, subject, name, from, to))
    }
}

fn insert(connection: &Connection, subject: ChangeSubject, name: &str, from: &str, to: &str) -> Result<()> {
    let Signature { author, login } = Signature::of_user();
    connection.execute(
        "INSERT INTO changes (time, author, login, subject, name, earlier, later) VALUES (?, ?, ?, ?, ?, ?, ?)",
        params![timestamp(), author, login, word(subject), name, from, to],
    )?;
    Ok(())
}

/// Logs each part in which the two differ.
pub(super) fn log_difference<T: Logged>(
    connection: &Connection,
    name: &str,
    earlier: Option<&T>,
    later: Option<&T>,
) -> Result<()> {
    let mut parts = std::collections::BTreeMap::<String, [String; 2]>::new();
    for (side, value) in [earlier, later].into_iter().enumerate() {
        for (part, text) in value.map(|value| value.parts(name)).unwrap_or_default() {
            parts.entry(part).or_default()[side] = text;
        }
    }
    let mut changed = parts.iter().filter(|(_, [from, to])| from != to);
    changed.try_for_each(|(part, [from, to])| insert(connection, T::SUBJECT, part, from, to))
}
