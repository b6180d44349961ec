//! The history of all cases. It is only ever appended to, and each change is one transaction.

use anyhow::{Context, Result, ensure};
use rusqlite::{TransactionBehavior, params};
use rusqlite_migration::M;
use serde::{Deserialize, Serialize};

use super::verdicts::{author, timestamp};
use super::{FileStamp, Workspace};

const FILE: &str = "cases.sqlite";
const SCHEMA: [M; 1] = [M::up(
    "CREATE TABLE history (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        case_number INTEGER NOT NULL,
        time TEXT NOT NULL,
        author TEXT NOT NULL,
        ledger_time REAL,
        change TEXT NOT NULL
    );
    CREATE TRIGGER no_update BEFORE UPDATE ON history BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
    CREATE TRIGGER no_delete BEFORE DELETE ON history BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;",
)];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum CaseStatus {
    #[default]
    Open,
    Waiting,
    Reported,
    Closed,
}

impl CaseStatus {
    pub fn name(self) -> &'static str {
        ["open", "waiting", "reported", "closed"][self as usize]
    }
}

/// How an account pays out of what it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum FundsMethod {
    /// Its oldest receipts first
    #[default]
    Fifo,
    /// The same share of everything
    Proportional,
}

impl FundsMethod {
    pub fn name(self) -> &'static str {
        ["fifo", "proportional"][self as usize]
    }
}

/// A transfer by its id.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct NamedTransfer {
    pub id: String,
    /// For people.
    pub description: String,
    /// Of its parties, time and amount. It tells whether other data means the same transfer by this id. Where it was
    /// not stored, the description does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

/// A case holds an id once.
impl PartialEq for NamedTransfer {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::hash::Hash for NamedTransfer {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// Something that a case holds. All go by ids, so they outlive changes of the data.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Evidence {
    Account {
        id: String,
    },
    /// An account that was harmed. Its own money is not traced.
    Victim {
        id: String,
    },
    Transfer(NamedTransfer),
    /// A node of a graph.
    Row {
        id: String,
    },
    Finding {
        summary: String,
        transfers: Vec<NamedTransfer>,
    },
    Trace {
        from: Box<Evidence>,
        method: FundsMethod,
        is_backward: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseChange {
    Title(String),
    Status(CaseStatus),
    Assignee(String),
    Note(String),
    Add(Vec<Evidence>),
    Remove(Vec<Evidence>),
}

#[derive(Clone, Debug, Serialize)]
pub struct CaseEvent {
    pub case: u32,
    pub time: String,
    pub author: String,
    /// That of the ledger's latest transfer by then.
    #[serde(skip)]
    pub ledger_time: Option<f64>,
    pub change: CaseChange,
}

impl Workspace {
    pub fn cases_stamp(&self) -> FileStamp {
        self.stamp_of(FILE)
    }

    /// Oldest first.
    pub fn case_history(&self) -> Result<Vec<CaseEvent>> {
        let path = self.root.join(FILE);
        let read = || {
            let connection = self.connect(&path, &SCHEMA)?;
            let mut query = connection.prepare(
                "SELECT case_number, time, author, ledger_time, change FROM history ORDER BY number",
            )?;
            let events = query.query_and_then([], |row| {
                let (case, time, author, ledger_time, change): (_, _, _, _, String) = row.try_into()?;
                anyhow::Ok(CaseEvent {
                    case,
                    time,
                    author,
                    ledger_time,
                    change: serde_json::from_str(&change)?,
                })
            })?;
            events.collect::<Result<_>>()
        };
        if path.exists() {
            read().with_context(|| format!("cannot read {}", path.display()))
        } else {
            Ok(Vec::new())
        }
    }

    /// Changes a case, or a new one, and gives its number. It is all or none, and on the disk when this returns.
    pub fn change_case(
        &self,
        case: Option<u32>,
        changes: &[CaseChange],
        ledger_time: Option<f64>,
    ) -> Result<u32> {
        let path = self.root.join(FILE);
        let write = || {
            let mut connection = self.connect(&path, &SCHEMA)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let last: u32 =
                transaction
                    .query_row("SELECT coalesce(max(case_number), 0) FROM history", [], |row| row.get(0))?;
            let number = case.unwrap_or(last + 1);
            ensure!(case.is_none() || (1..=last).contains(&number), "there is no case {number}");
            let time = timestamp();
            let author = author();
            for change in changes {
                transaction.execute(
                    "INSERT INTO history (case_number, time, author, ledger_time, change) VALUES (?, ?, ?, ?, ?)",
                    params![number, time, author, ledger_time, serde_json::to_string(change)?],
                )?;
            }
            transaction.commit()?;
            Ok(number)
        };
        write().with_context(|| format!("the change was not saved in {}", path.display()))
    }
}
