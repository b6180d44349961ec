//! The one SQLite database that holds what users enter: verdicts, cases, lists, rules and views, the alerts with
//! their grounds and changes of state, and the log of changes.

mod import;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};
use rusqlite_migration::M;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) use self::import::PRINTED;
use super::Workspace;
use super::changes::{Logged, log_difference};
use crate::sqlite;

pub(super) const FILE: &str = "store.sqlite";
const SCHEMA: [M; 2] = [M::up(include_str!("schema.sql")), M::up(include_str!("history.sql"))];

pub struct Store {
    pub(super) connection: Connection,
    pub(super) path: PathBuf,
}

/// Each number goes up with every change to that part of the store.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Revisions {
    pub verdicts: i64,
    pub cases: i64,
    /// Of lists, rules and the policy.
    pub screening: i64,
    pub views: i64,
    pub alerts: i64,
}

impl Workspace {
    /// Creates it at first use.
    pub fn store(&self) -> Result<Store> {
        let path = self.folder("")?.join(FILE);
        if !path.exists() {
            import::forget_lost_alerts(&self.root);
            sqlite::create(&path, &SCHEMA).with_context(|| format!("cannot create {}", path.display()))?;
        }
        let connection = sqlite::open(&path, &SCHEMA).map_err(|error| unreadable(error, &path))?;
        let store = Store { connection, path };
        import::earlier_files(&store, &self.root)?;
        Ok(store)
    }

    /// Creates nothing where there is none yet.
    pub fn existing_store(&self) -> Result<Option<Store>> {
        let exists = self.root.join(FILE).exists() || import::has_earlier_files(&self.root);
        exists.then(|| self.store()).transpose()
    }

    /// What `read` gives, or nothing where there is no store yet.
    pub(super) fn stored<T: Default>(&self, read: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        self.existing_store()?.map_or(Ok(T::default()), |store| read(&store))
    }

    pub fn revisions(&self) -> Result<Revisions> {
        self.stored(Store::revisions)
    }

    /// Whether anyone has entered a verdict, a case, a list or a rule. A store that cannot be read may hold them.
    pub(super) fn has_entries(&self) -> bool {
        let has_any = |revisions: Revisions| revisions.verdicts + revisions.cases + revisions.screening > 0;
        import::has_earlier_entries(&self.root)
            || (self.root.join(FILE).exists() && self.revisions().map_or(true, has_any))
    }
}

impl Store {
    pub(super) fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        query(&self.connection).map_err(|error| unreadable(error, &self.path))
    }

    /// It is all or none, and on the disk when this returns. Nobody else can write meanwhile.
    /// `failure` begins the error's message.
    pub(super) fn write<T>(&self, failure: &str, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let write = || {
            let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            anyhow::Ok(outcome)
        };
        write().map_err(|error| match error {
            error if sqlite::is_damage(&error) => unreadable(error, &self.path),
            error if error.is::<rusqlite::Error>() => {
                error.context(format!("{failure} in {}", self.path.display()))
            }
            refusal => refusal,
        })
    }

    pub fn revisions(&self) -> Result<Revisions> {
        self.read(|connection| {
            let mut query = connection.prepare_cached(
                "SELECT (SELECT coalesce(max(number), 0) FROM verdicts),
                    (SELECT coalesce(max(number), 0) FROM case_events),
                    (SELECT coalesce(sum(number), 0) FROM revisions WHERE kind IN ('list', 'rule', 'policy')),
                    (SELECT coalesce(sum(number), 0) FROM revisions WHERE kind = 'view'),
                    (SELECT coalesce(max(number), 0) FROM alerts)",
            )?;
            let (verdicts, cases, screening, views, alerts) = query.query_row([], |row| row.try_into())?;
            Ok(Revisions { verdicts, cases, screening, views, alerts })
        })
    }

    /// The values of one kind, such as the rules, by their names.
    pub(super) fn named<T: DeserializeOwned>(&self, kind: &str) -> Result<BTreeMap<String, T>> {
        self.read(|connection| {
            let mut query = connection.prepare("SELECT name, value FROM settings WHERE kind = ?")?;
            let rows = query.query_and_then([kind], |row| {
                anyhow::Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?))
            })?;
            rows.collect()
        })
    }

    /// A value of `None` removes that name.
    pub(super) fn set_named<'a, T: Serialize + 'a>(
        &self,
        kind: &str,
        values: impl IntoIterator<Item = (&'a str, Option<&'a T>)>,
    ) -> Result<()> {
        self.write(&format!("the {kind} was not saved"), |connection| {
            values.into_iter().try_for_each(|(name, value)| set_setting(connection, kind, name, value))
        })
    }

    /// Sets or removes one value, and logs what that changes.
    pub(super) fn set_logged<T: Logged + Serialize + DeserializeOwned>(
        &self,
        kind: &str,
        name: &str,
        value: Option<&T>,
    ) -> Result<()> {
        self.write(&format!("the {kind} was not saved"), |connection| {
            let query = "SELECT value FROM settings WHERE kind = ? AND name = ?";
            let stored: Option<String> =
                connection.query_row(query, [kind, name], |row| row.get(0)).optional()?;
            let earlier: Option<T> = stored.map(|json| serde_json::from_str(&json)).transpose()?;
            log_difference(connection, name, earlier.as_ref(), value)?;
            set_setting(connection, kind, name, value)
        })
    }
}

fn set_setting(
    connection: &Connection,
    kind: &str,
    name: &str,
    value: Option<&impl Serialize>,
) -> Result<()> {
    connection.execute("DELETE FROM settings WHERE kind = ? AND name = ?", [kind, name])?;
    if let Some(value) = value {
        let json = serde_json::to_string(value)?;
        connection.execute("INSERT INTO settings VALUES (?, ?, ?)", [kind, name, &json])?;
    }
    Ok(())
}

fn unreadable(error: anyhow::Error, path: &Path) -> anyhow::Error {
    if !sqlite::is_damage(&error) {
        return error.context(format!("cannot read {}", path.display()));
    }
    anyhow::anyhow!(
        "{} is damaged; restore it from a copy or with sqlite3's .recover, or move it aside to go on without what it holds",
        path.display()
    )
}
