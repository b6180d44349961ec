//! The alerts that have been raised, and how each analyst likes to see them: saved views and the last place.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hashbrown::HashSet;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use rusqlite_migration::M;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::causes::Causes;
use super::named_values::NamedValues;

const FILE: &str = "inbox.sqlite";
const PRINTED: &str = "printed-alerts";
const SCHEMA: [M; 2] = [M::up(TABLES), M::up(OPTIONAL_SCORE)];
const TABLES: &str =
    "CREATE TABLE alerts (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL,
        fingerprint INTEGER NOT NULL,
        cleared_at REAL,
        time INTEGER NOT NULL,
        score REAL NOT NULL,
        model TEXT NOT NULL,
        run INTEGER,
        raised_by TEXT NOT NULL,
        is_kept INTEGER NOT NULL
    );
    CREATE TABLE settings (kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, name));";
/// A list, a rule or a pattern can raise a row that has no score. SQLite drops a constraint only with its column.
const OPTIONAL_SCORE: &str = "ALTER TABLE alerts RENAME COLUMN score TO required_score;
    ALTER TABLE alerts ADD COLUMN score REAL;
    UPDATE alerts SET score = required_score;
    ALTER TABLE alerts DROP COLUMN required_score;";

#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    /// From 1, in the order of raising.
    pub number: i64,
    pub id: String,
    /// A hash that identifies the row, since other data may reuse its id.
    pub fingerprint: i64,
    /// For an account that was cleared and has since done something new, the ledger's time at that verdict.
    pub cleared_at: Option<f64>,
    /// When it was raised, in seconds since 1970.
    pub time: i64,
    /// NaN if the row had none.
    pub score: f32,
    pub model: String,
    pub run: Option<u32>,
    pub raised_by: Causes,
    /// Whether it stays open once its cause has gone. One from a trial threshold or model does not.
    pub is_kept: bool,
}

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

/// By which party a ledger's transfers fold into one row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Folding {
    #[default]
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
    pub by_ring: bool,
}

/// Where an analyst left off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastVisit {
    pub view: SavedView,
    /// The id of the selected row.
    pub subject: Option<String>,
    /// The number of the explorer's page.
    pub page: usize,
    /// The last alert that had been raised by then.
    pub last_alert: Option<i64>,
}

pub struct Inbox {
    connection: Connection,
    path: PathBuf,
}

impl Workspace {
    pub fn inbox(&self) -> Result<Inbox> {
        let path = self.root.join(FILE);
        let connection =
            self.connect(&path, &SCHEMA).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Inbox { connection, path })
    }

    /// Creates nothing where there is none yet.
    fn existing_inbox(&self) -> Result<Option<Inbox>> {
        self.root.join(FILE).exists().then(|| self.inbox()).transpose()
    }

    pub fn alerts_after(&self, number: i64) -> Result<Vec<Alert>> {
        self.existing_inbox()?.map_or(Ok(Vec::new()), |inbox| inbox.alerts_after(number))
    }

    pub fn saved_views(&self) -> Result<BTreeMap<String, SavedView>> {
        self.existing_inbox()?.map_or(Ok(BTreeMap::new()), |inbox| inbox.named().all("view"))
    }

    /// `None` removes it.
    pub fn save_view(&self, name: &str, view: Option<&SavedView>) -> Result<()> {
        self.inbox()?.named().set("view", name, view)
    }

    pub fn last_visit(&self, author: &str) -> Result<Option<LastVisit>> {
        self.existing_inbox()?.map_or(Ok(None), |inbox| Ok(inbox.named().all("visit")?.remove(author)))
    }

    pub fn save_visit(&self, author: &str, visit: &LastVisit) -> Result<()> {
        self.inbox()?.named().set("visit", author, Some(visit))
    }

    /// When anyone last opened the explorer on this data, or else when it was first read.
    pub fn last_used(&self) -> Option<std::time::SystemTime> {
        [FILE, super::SETTINGS]
            .into_iter()
            .filter_map(|name| self.root.join(name).metadata().ok()?.modified().ok())
            .max()
    }

    /// Only one process at a time can have it.
    pub fn printed_alerts(&self) -> Result<PrintedAlerts> {
        let path = self.folder("")?.join(PRINTED);
        let open = || {
            let mut file = OpenOptions::new().create(true).read(true).append(true).open(&path)?;
            ensure!(file.try_lock().is_ok(), "another `txlens watch` is following this data already");
            let mut text = String::new();
            file.read_to_string(&mut text)?;
            let numbers =
                text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')?.parse().ok()).collect();
            // A full disk may have cut the last number short.
            file.set_len(text.rfind('\n').map_or(0, |end| end + 1) as u64)?;
            Ok(PrintedAlerts { file, numbers })
        };
        open().with_context(|| format!("cannot keep track of the printed alerts in {}", path.display()))
    }
}

impl Inbox {
    fn named(&self) -> NamedValues<'_> {
        NamedValues { connection: &self.connection, path: &self.path }
    }

    fn alerts_after(&self, number: i64) -> Result<Vec<Alert>> {
        let read = || {
            let mut query = self.connection.prepare(
                "SELECT number, id, fingerprint, cleared_at, time, score, model, run, raised_by, is_kept FROM alerts WHERE number > ? ORDER BY number",
            )?;
            let alerts = query.query_map([number], |row| {
                let (number, id, fingerprint, cleared_at, time, score, model, run, raised_by, is_kept) =
                    row.try_into()?;
                let score = Option::unwrap_or(score, f32::NAN);
                Ok(Alert { number, id, fingerprint, cleared_at, time, score, model, run, raised_by, is_kept })
            })?;
            alerts.collect::<Result<Vec<_>, _>>()
        };
        read().with_context(|| format!("cannot read {}", self.path.display()))
    }

    /// Stores the alerts that `decide` wants, and gives them their numbers. It is told of those that others have
    /// raised after number `known`, and nobody can raise any more meanwhile.
    pub fn raise(&self, known: i64, decide: impl FnOnce(Vec<Alert>) -> Vec<Alert>) -> Result<Vec<Alert>> {
        let write = || {
            let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
            let mut alerts = decide(self.alerts_after(known)?);
            for Alert { number, id, fingerprint, cleared_at, time, score, model, run, raised_by, is_kept } in
                &mut alerts
            {
                let mut insert = transaction.prepare_cached(
                    "INSERT INTO alerts (id, fingerprint, cleared_at, time, score, model, run, raised_by, is_kept) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                )?;
                *number = insert.insert(params![
                    *id,
                    *fingerprint,
                    *cleared_at,
                    *time,
                    *score,
                    *model,
                    *run,
                    *raised_by,
                    *is_kept
                ])?;
            }
            transaction.commit()?;
            anyhow::Ok(alerts)
        };
        write().with_context(|| format!("the alerts were not saved in {}", self.path.display()))
    }
}

/// The numbers of the alerts that `watch` has printed, a line for each.
pub struct PrintedAlerts {
    file: File,
    numbers: HashSet<i64>,
}

impl PrintedAlerts {
    pub fn contains(&self, alert: &Alert) -> bool {
        self.numbers.contains(&alert.number)
    }

    pub fn insert(&mut self, alert: &Alert) -> Result<()> {
        self.numbers.insert(alert.number);
        self.file
            .write_all(format!("{}\n", alert.number).as_bytes())
            .context("cannot note that an alert was printed")
    }
}
