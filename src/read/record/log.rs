//! The record's folder: which snapshot is in force, the changes since, and how far the source has been read.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, params};
use rusqlite_migration::M;
use serde::{Deserialize, Serialize};

use super::change::Change;
use super::changed_cells::ChangedCells;
use super::{cells, side_tables};
use crate::data::{Conventions, RecordId};
use crate::progress::Progress;
use crate::read::database::TableCursor;
use crate::read::extent::Extent;
use crate::read::served::{self, Inbox};
use crate::{atomic_file, permissions, sqlite};

const LOG: &str = "log.sqlite";
const LOCK: &str = "lock";
const SCHEMA: [M; 1] = [M::up(
    "CREATE TABLE heads (record INTEGER PRIMARY KEY, snapshot INTEGER NOT NULL, head TEXT NOT NULL);
    CREATE TABLE changes (
        snapshot INTEGER NOT NULL,
        number INTEGER NOT NULL,
        source TEXT NOT NULL,
        layout TEXT NOT NULL,
        cells BLOB NOT NULL,
        rows BLOB NOT NULL,
        labels BLOB NOT NULL,
        PRIMARY KEY (snapshot, number)
    );",
)];

/// A point in the record: a snapshot, and so many changes after it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub record: RecordId,
    pub snapshot: u32,
    pub changes: u32,
}

/// How far the source has been read, and what a reading of only its changes needs to know.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    /// Of the source's state, if all of it was compared.
    pub source: Option<u64>,
    /// Of the names of the files that are not the ledger's own, and of their states.
    pub side_files: [u64; 2],
    /// Present if changes can be read alone.
    pub conventions: Option<Conventions>,
    pub extents: Vec<Extent>,
    pub table: Option<TableCursor>,
    /// The ledger's present, and its label delay.
    pub present: Option<f64>,
    pub label_delay: f64,
    pub changed_cells: ChangedCells,
    /// The number of the last entry that has been taken from the server's inbox.
    pub served: u32,
    /// How many of the changes since the snapshot have brought anything but served payments.
    pub other_changes: u32,
}

impl Cursor {
    /// The ledger's present, if the label delay of a transfer at this time has passed by then.
    pub fn overdue(&self, time: f64) -> Option<f64> {
        self.present.filter(|&present| time + self.label_delay <= present)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Head {
    pub position: Position,
    /// The serial number of the last key that was given.
    pub last_serial: u32,
    pub has_tombstones: bool,
    pub cursor: Cursor,
}

/// Only one process has it at a time.
pub struct Record {
    pub(super) folder: PathBuf,
    log: Connection,
    _lock: File,
}

impl Record {
    /// Waits for any other process that is reading the source, and creates an empty record where there is none.
    pub fn lock(folder: &Path, progress: &Progress) -> Result<Self> {
        let lock = || {
            let lock = permissions::open_log(&folder.join(LOCK))?;
            if lock.try_lock().is_err() {
                progress.stage("Waiting for another txlens that is reading this data", 1);
                lock.lock()?;
            }
            let path = folder.join(LOG);
            if !path.exists() {
                anyhow::ensure!(snapshot_files(folder).next().is_none(), "{LOG} is missing");
                sqlite::create(&path, &SCHEMA)?;
            }
            Ok(Self { folder: folder.to_owned(), log: sqlite::open(&path, &SCHEMA)?, _lock: lock })
        };
        lock().map_err(|error| unreadable(error, folder))
    }

    /// Deletes the record in this folder, and nothing else that may lie there.
    pub fn erase(folder: &Path) {
        let snapshots = snapshot_files(folder).map(|(path, _)| path);
        let sides = side_tables::files(folder).map(|(path, _)| path);
        let own = snapshots.chain(sides).chain([LOG, LOCK].map(|name| folder.join(name)));
        own.for_each(|path| _ = fs::remove_file(path));
        let _ = fs::remove_dir(folder);
    }

    /// Where the record in this folder stands. It waits for nobody.
    pub fn position_in(folder: &Path) -> Option<Position> {
        let heads = read_heads(&sqlite::open(&folder.join(LOG), &SCHEMA).ok()?).ok()?;
        Some(heads.first()?.position)
    }

    /// The record of the present data comes first. The others are of data that lay at the same place earlier.
    pub fn heads(&self) -> Result<Vec<Head>> {
        read_heads(&self.log).map_err(|error| unreadable(error, &self.folder))
    }

    /// Logs what the server has recorded since the last call. Whoever is about to read the record does that first.
    pub fn take_inbox(&self) -> Result<()> {
        let Some(inbox) = Inbox::existing(&self.folder)? else { return Ok(()) };
        let Some(mut head) = self.heads()?.into_iter().next() else { return Ok(()) };
        let entries = inbox.entries_after(head.cursor.served)?;
        let Some(last) = entries.last() else { return Ok(()) };
        head.cursor.served = last.number;
        head.cursor.other_changes += u32::from(entries.iter().any(|entry| entry.payment.is_none()));
        head.position.changes += 1;
        self.append(&head, served::change_of(&entries, head.position.record))
    }

    pub fn changes_after(&self, position: Position) -> Result<Vec<Change>> {
        let read = || {
            let mut query = self.log.prepare(
                "SELECT source, layout, cells, rows, labels FROM changes WHERE snapshot = ? AND number > ? ORDER BY number",
            )?;
            let changes = query.query_and_then([position.snapshot, position.changes], |row| {
                let (source, layout, cells, rows, labels): (String, String, Vec<u8>, Vec<u8>, Vec<u8>) =
                    row.try_into()?;
                anyhow::Ok(Change {
                    source,
                    cells: cells::read(&serde_json::from_str(&layout)?, &cells)?,
                    rows: bytemuck::pod_collect_to_vec(&rows),
                    labels: bytemuck::pod_collect_to_vec(&labels),
                })
            })?;
            changes.collect::<Result<_>>()
        };
        read().map_err(|error| unreadable(error, &self.folder))
    }

    /// Saves the head, with the change that has led to it if there is one. It is on the disk when this returns.
    pub fn append(&self, head: &Head, change: Change) -> Result<()> {
        self.write(head, |log| {
            if change.is_empty() {
                return Ok(());
            }
            let mut bytes = Vec::new();
            let layout = serde_json::to_string(&cells::write(change.cells, &mut bytes, &mut 0)?)?;
            let [rows, labels]: [&[u8]; 2] =
                [bytemuck::cast_slice(&change.rows), bytemuck::cast_slice(&change.labels)];
            let Position { snapshot, changes, .. } = head.position;
            let values = params![snapshot, changes, change.source, layout, bytes, rows, labels];
            Ok(log.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", values).map(drop)?)
        })
    }

    /// Puts a snapshot whose files are written in force, and erases what it replaces.
    pub(super) fn switch_to(&self, head: &Head, drops_others: bool) -> Result<()> {
        self.write(head, |log| {
            log.execute(
                "DELETE FROM heads WHERE ? AND record != ?",
                params![drops_others, head.position.record.0],
            )?;
            Ok(log
                .execute("DELETE FROM changes WHERE snapshot NOT IN (SELECT snapshot FROM heads)", [])
                .map(drop)?)
        })?;
        let in_force = Vec::from_iter(self.heads()?.into_iter().map(|head| head.position));
        let snapshots = snapshot_files(&self.folder)
            .filter(|(_, snapshot)| in_force.iter().all(|position| position.snapshot != *snapshot));
        let sides = side_tables::files(&self.folder)
            .filter(|(_, record)| in_force.iter().all(|position| position.record != *record));
        for path in snapshots.map(|(path, _)| path).chain(sides.map(|(path, _)| path)) {
            fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
        }
        atomic_file::sweep(&self.folder, Duration::ZERO);
        Ok(())
    }

    fn write(&self, head: &Head, more: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let write = || {
            let transaction = self.log.unchecked_transaction()?;
            let values =
                params![head.position.record.0, head.position.snapshot, serde_json::to_string(head)?];
            transaction.execute("INSERT OR REPLACE INTO heads VALUES (?, ?, ?)", values)?;
            more(&transaction)?;
            anyhow::Ok(transaction.commit()?)
        };
        write().with_context(|| format!("cannot write {}", self.folder.join(LOG).display()))
    }

    /// `kind` is `cells` or `index`.
    pub(super) fn snapshot_file(&self, kind: &str, snapshot: u32) -> PathBuf {
        self.folder.join(format!("{kind}-{snapshot}"))
    }
}

fn read_heads(log: &Connection) -> Result<Vec<Head>> {
    let mut query = log.prepare("SELECT head FROM heads ORDER BY snapshot DESC")?;
    query.query_and_then([], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?.collect()
}

/// Each with the number of its snapshot.
fn snapshot_files(folder: &Path) -> impl Iterator<Item = (PathBuf, u32)> {
    let numbered = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let number = name.strip_prefix("cells-").or(name.strip_prefix("index-"))?.parse().ok()?;
        Some((entry.path(), number))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(numbered)
}

pub(super) fn unreadable(error: anyhow::Error, folder: &Path) -> anyhow::Error {
    let is_refused = |error: &std::io::Error| error.kind() != std::io::ErrorKind::NotFound;
    if error.downcast_ref().is_some_and(is_refused) {
        return error.context(format!("cannot use {}", folder.display()));
    }
    anyhow::anyhow!(
        "the record in {} is damaged ({error:#}); restore that folder from a copy, or move it aside to go on without the rows that the source no longer has",
        folder.display()
    )
}
