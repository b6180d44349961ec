//! Analysts' verdicts, as an append-only history in SQLite. Each has an id and a subject, so it outlives runs,
//! caches and exports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior, params};
use rusqlite_migration::M;
use serde::{Serialize, Serializer};

use super::Workspace;
pub use super::subject::Subject;
use crate::data::{Clock, Label};
use crate::graph::Node;

const FILE: &str = "verdicts.sqlite";
const SCHEMA: [M; 4] = [M::up(HISTORY), M::up(LEDGER_TIME), M::up(SUBJECTS), M::up(MORE_VERDICTS)];
const HISTORY: &str = "CREATE TABLE history (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL,
        verdict TEXT NOT NULL CHECK (verdict IN ('fraud', 'clear', 'unsure', 'none')),
        note TEXT NOT NULL,
        author TEXT NOT NULL,
        time TEXT NOT NULL,
        run INTEGER,
        score REAL
    );
    CREATE TRIGGER no_update BEFORE UPDATE ON history BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
    CREATE TRIGGER no_delete BEFORE DELETE ON history BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;";
const LEDGER_TIME: &str = "ALTER TABLE history ADD COLUMN ledger_time REAL";
const SUBJECTS: &str =
    "CREATE TABLE subjects (number INTEGER PRIMARY KEY REFERENCES history, subject TEXT NOT NULL)";
/// SQLite cannot widen a check, so the table is made again.
const MORE_VERDICTS: &str = "CREATE TABLE wider (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL,
        verdict TEXT NOT NULL CHECK (verdict IN ('fraud', 'clear', 'unsure', 'victim', 'service', 'none')),
        note TEXT NOT NULL,
        author TEXT NOT NULL,
        time TEXT NOT NULL,
        run INTEGER,
        score REAL,
        ledger_time REAL,
        snoozed_until REAL
    );
    INSERT INTO wider SELECT *, NULL FROM history;
    DROP TABLE history;
    ALTER TABLE wider RENAME TO history;
    CREATE TRIGGER no_update BEFORE UPDATE ON history BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
    CREATE TRIGGER no_delete BEFORE DELETE ON history BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fraud,
    Clear,
    Unsure,
    /// It was harmed by fraud, and did none
    Victim,
    /// An exchange, a shop or the like, which deals with everyone
    Service,
    /// Takes a verdict back
    #[default]
    None,
}

impl Verdict {
    pub const NAMES: [&str; 6] = ["fraud", "clear", "unsure", "victim", "service", "none"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn label(self) -> Label {
        match self {
            Self::Fraud => Label::FRAUD,
            Self::Clear | Self::Victim | Self::Service => Label::HONEST,
            Self::Unsure | Self::None => Label::UNKNOWN,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct VerdictEntry {
    pub id: String,
    pub verdict: Verdict,
    pub note: String,
    pub author: String,
    /// RFC 3339, in UTC.
    pub time: String,
    /// The run and the score that the author was looking at.
    pub run: Option<u32>,
    pub score: Option<f32>,
    /// The ledger's latest time when it was written. Only later transfers may know of it.
    #[serde(skip)]
    pub ledger_time: Option<f64>,
    /// Until this time, in seconds since 1970, the row stays out of the queue.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_date")]
    pub snoozed_until: Option<f64>,
    /// What it was about. Format 1 did not keep that.
    #[serde(skip)]
    pub subject: Option<Subject>,
    /// Its place in the stored history.
    #[serde(skip)]
    pub number: i64,
    /// The row that it is about, once it has been matched with the data.
    #[serde(skip)]
    pub node: Option<Node>,
}

fn as_date<S: Serializer>(time: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| Clock::Calendar.show(time)).serialize(serializer)
}

impl VerdictEntry {
    /// An entry by this user at this moment, that says nothing yet.
    pub fn now(run: Option<u32>) -> Self {
        Self {
            id: String::new(),
            verdict: Verdict::None,
            note: String::new(),
            author: author(),
            time: timestamp(),
            run,
            score: None,
            ledger_time: None,
            snoozed_until: None,
            subject: None,
            number: 0,
            node: None,
        }
    }

    /// False for one that only takes an earlier entry back.
    pub fn says_something(&self) -> bool {
        self.verdict != Verdict::None || !self.note.is_empty() || self.snoozed_until.is_some()
    }

    /// What stays the same when it is attached to a row anew.
    pub fn identity(&self) -> (&str, &str, &str, &str) {
        (&self.id, self.verdict.name(), &self.author, &self.time)
    }
}

/// The present moment, as RFC 3339 in UTC.
pub fn timestamp() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// A stored [`timestamp`] in one of chrono's formats.
pub fn show_timestamp(stored: &str, format: &str) -> String {
    let time = chrono::DateTime::parse_from_rfc3339(stored);
    time.map_or_else(|_| stored.to_owned(), |time| time.to_utc().format(format).to_string())
}

/// Who is at work.
pub fn author() -> String {
    let named = std::env::var("TXLENS_AUTHOR").ok().filter(|name| !name.is_empty());
    named.or_else(|| whoami::username().ok()).unwrap_or_else(|| "unknown".to_owned())
}

pub struct Verdicts {
    connection: Connection,
    path: PathBuf,
}

fn unreadable(error: anyhow::Error, path: &Path) -> anyhow::Error {
    let code = error.chain().find_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code());
    match code {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => anyhow::anyhow!(
            "{} is damaged; restore it from a copy or with sqlite3's .recover, or move it aside to go on without its verdicts",
            path.display()
        ),
        _ => error.context(format!("cannot read {}", path.display())),
    }
}

impl Workspace {
    /// As it is stored, matched with no data. Creates nothing where there are no verdicts yet.
    pub fn verdict_history(&self) -> Result<Vec<VerdictEntry>> {
        self.verdicts_after(0)
    }

    /// The same, from the entry after the one with this number.
    pub fn verdicts_after(&self, number: i64) -> Result<Vec<VerdictEntry>> {
        if self.root.join(FILE).exists() { self.verdicts()?.after(number) } else { Ok(Vec::new()) }
    }

    pub fn verdicts_stamp(&self) -> super::FileStamp {
        self.stamp_of(FILE)
    }

    pub fn verdicts(&self) -> Result<Verdicts> {
        let path = self.folder("")?.join(FILE);
        let connection = self.connect(&path, &SCHEMA).map_err(|error| unreadable(error, &path))?;
        Ok(Verdicts { connection, path })
    }
}

impl Verdicts {
    /// Appends the entries that `decide` makes from those after the number `known`. Nobody else can add any meanwhile.
    /// It is all or none, and on the disk when this returns.
    pub fn append<T>(
        &mut self,
        known: i64,
        decide: impl FnOnce(Vec<VerdictEntry>) -> Result<(Vec<VerdictEntry>, T)>,
    ) -> Result<(Vec<VerdictEntry>, T)> {
        let not_saved = || format!("the verdict was not saved in {}", self.path.display());
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
            .with_context(not_saved)?;
        let (mut entries, outcome) = decide(self.after(known)?)?;
        entries.iter_mut().try_for_each(|entry| insert(&transaction, entry)).with_context(not_saved)?;
        transaction.commit().with_context(not_saved)?;
        Ok((entries, outcome))
    }

    pub(super) fn set_subjects(&mut self, subjects: &[(i64, Subject)]) -> Result<()> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        subjects.iter().try_for_each(|(number, subject)| set_subject(&transaction, *number, subject))?;
        Ok(transaction.commit()?)
    }

    /// Oldest first.
    fn after(&self, number: i64) -> Result<Vec<VerdictEntry>> {
        let read = || {
            let mut query = self
                .connection
                .prepare("SELECT id, verdict, note, author, time, run, score, ledger_time, subject, number, snoozed_until FROM history LEFT JOIN subjects USING (number) WHERE number > ? ORDER BY number")?;
            let entries = query.query_map([number], |row| {
                let verdict = Verdict::from_str(&row.get::<_, String>(1)?, false).unwrap_or_default();
                Ok(VerdictEntry {
                    id: row.get(0)?,
                    verdict,
                    note: row.get(2)?,
                    author: row.get(3)?,
                    time: row.get(4)?,
                    run: row.get(5)?,
                    score: row.get(6)?,
                    ledger_time: row.get(7)?,
                    subject: row
                        .get::<_, Option<String>>(8)?
                        .and_then(|json| serde_json::from_str(&json).ok()),
                    number: row.get(9)?,
                    snoozed_until: row.get(10)?,
                    node: None,
                })
            })?;
            entries.collect::<Result<Vec<_>, _>>()
        };
        read().map_err(|error| unreadable(error.into(), &self.path))
    }
}

/// Gives the entry its number.
fn insert(connection: &Connection, entry: &mut VerdictEntry) -> Result<()> {
    let VerdictEntry { id, verdict, note, author, time, run, score, ledger_time, snoozed_until, .. } =
        &*entry;
    let mut insert = connection.prepare_cached(
        "INSERT INTO history (id, verdict, note, author, time, run, score, ledger_time, snoozed_until)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    insert.execute(params![
        id,
        verdict.name(),
        note,
        author,
        time,
        run,
        score,
        ledger_time,
        snoozed_until
    ])?;
    entry.number = connection.last_insert_rowid();
    entry.subject.iter().try_for_each(|subject| set_subject(connection, entry.number, subject))
}

fn set_subject(connection: &Connection, number: i64, subject: &Subject) -> Result<()> {
    let mut insert =
        connection.prepare_cached("INSERT OR REPLACE INTO subjects (number, subject) VALUES (?, ?)")?;
    insert.execute(params![number, serde_json::to_string(subject)?])?;
    Ok(())
}

/// Each row's latest entry, and each id's among those that match no row.
fn latest(history: &[VerdictEntry]) -> BTreeMap<(&str, Option<Node>), &VerdictEntry> {
    history.iter().map(|entry| ((entry.id.as_str(), entry.node), entry)).collect()
}

/// The same, without those that say nothing.
pub fn current(history: &[VerdictEntry]) -> Vec<&VerdictEntry> {
    latest(history).into_values().filter(|entry| entry.says_something()).collect()
}
