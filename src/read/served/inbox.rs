//! What the server has recorded and the record may not have taken yet, and the answers that it has given.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, params};
use rusqlite_migration::M;

use super::Payment;
use crate::data::LabelUpdate;
use crate::{permissions, sqlite};

const FILE: &str = "served.sqlite";
const LOCK: &str = "served.lock";
const SCHEMA: [M; 1] = [M::up(
    "CREATE TABLE inbox (number INTEGER PRIMARY KEY, payment TEXT, label BLOB);
    CREATE TABLE answers (id TEXT PRIMARY KEY, digest INTEGER NOT NULL, answer TEXT NOT NULL) WITHOUT ROWID;",
)];
/// The writer itself empties the write-ahead log once that has so many pages. [`Inbox::sync`] has done most of the work by then.
const MOST_LOGGED_PAGES: u32 = 16_000;
/// With each write, so many more of the taken entries are erased than it adds.
const ERASED_AT_ONCE: usize = 8;

/// A payment, perhaps with its own label; or a label for an earlier row.
#[derive(Clone)]
pub struct InboxEntry {
    /// From 1. A payment's key is made from it.
    pub number: u32,
    pub payment: Option<Payment>,
    pub label: Option<LabelUpdate>,
}

pub struct StoredAnswer {
    pub id: String,
    /// That of the payment which it was given to.
    pub digest: i64,
    pub json: String,
}

pub struct Inbox {
    connection: Connection,
    path: PathBuf,
    _lock: Option<File>,
}

impl Inbox {
    /// For the one server of the record in this folder. What it writes outlives the process at once, and a power cut
    /// after the next [`Self::sync`].
    pub fn for_server(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let lock = permissions::open_log(&folder.join(LOCK))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        ensure!(lock.try_lock().is_ok(), "another `txlens serve` is serving this data already");
        if !path.exists() {
            sqlite::create(&path, &SCHEMA).with_context(|| format!("cannot create {}", path.display()))?;
        }
        let inbox = Self { _lock: Some(lock), ..Self::open(path)? };
        inbox.with(|connection| {
            connection.pragma_update(None, "journal_mode", "WAL")?;
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            Ok(connection.pragma_update(None, "wal_autocheckpoint", MOST_LOGGED_PAGES)?)
        })?;
        Ok(inbox)
    }

    /// `None` where nothing has ever been served.
    pub fn existing(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        path.exists().then(|| Self::open(path)).transpose()
    }

    fn open(path: PathBuf) -> Result<Self> {
        let connection =
            sqlite::open(&path, &SCHEMA).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { connection, path, _lock: None })
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.connection).with_context(|| format!("cannot use {}", self.path.display()))
    }

    /// The last entry is never erased whole, so this is 0 only if there has been none.
    pub fn last_number(&self) -> Result<u32> {
        self.with(|connection| {
            Ok(connection.query_row("SELECT coalesce(max(number), 0) FROM inbox", [], |row| row.get(0))?)
        })
    }

    pub fn entries_after(&self, number: u32) -> Result<Vec<InboxEntry>> {
        self.with(|connection| {
            let mut query = connection.prepare_cached(
                "SELECT number, payment, label FROM inbox WHERE number > ? AND coalesce(payment, label) NOT NULL ORDER BY number",
            )?;
            let entries = query.query_and_then([number], |row| {
                let (number, payment, label): (u32, Option<String>, Option<Vec<u8>>) = row.try_into()?;
                anyhow::Ok(InboxEntry {
                    number,
                    payment: payment.map(|json| serde_json::from_str(&json)).transpose()?,
                    label: label.and_then(|bytes| bytemuck::try_pod_read_unaligned(&bytes).ok()),
                })
            })?;
            entries.collect()
        })
    }

    pub fn answer(&self, id: &str) -> Result<Option<StoredAnswer>> {
        self.with(|connection| {
            let mut query = connection.prepare_cached("SELECT digest, answer FROM answers WHERE id = ?")?;
            let stored = |row: &rusqlite::Row| {
                Ok(StoredAnswer { id: id.to_owned(), digest: row.get(0)?, json: row.get(1)? })
            };
            Ok(query.query_row([id], stored).optional()?)
        })
    }

    /// All or none. It also erases some of the entries up to `taken`, which the record has.
    pub fn write(&self, entries: &[InboxEntry], answers: &[StoredAnswer], taken: u32) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            let mut insert = connection.prepare_cached("INSERT INTO inbox VALUES (?, ?, ?)")?;
            for InboxEntry { number, payment, label } in entries {
                let payment = payment.as_ref().map(serde_json::to_string).transpose()?;
                insert.execute(params![number, payment, label.as_ref().map(bytemuck::bytes_of)])?;
            }
            let mut insert = connection.prepare_cached("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)")?;
            for StoredAnswer { id, digest, json } in answers {
                insert.execute(params![id, digest, json])?;
            }
            if !entries.is_empty() {
                let erase = "DELETE FROM inbox WHERE number <= min(?, (SELECT min(number) FROM inbox) + ?)";
                connection
                    .prepare_cached(erase)?
                    .execute(params![taken, (entries.len() + ERASED_AT_ONCE) as i64])?;
            }
            Ok(transaction.commit()?)
        })
    }

    /// Erases all entries up to `taken`, so that the record has the only copy of their cells.
    pub fn erase(&self, taken: u32) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            connection.execute("DELETE FROM inbox WHERE number <= ?", [taken])?;
            connection.execute("INSERT INTO inbox (number) VALUES (?)", [taken])?;
            Ok(transaction.commit()?)
        })
    }

    /// Puts on the disk what anyone has written so far. It holds up no writer.
    pub fn sync(&self) -> Result<()> {
        self.with(|connection| Ok(connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?))
    }
}
