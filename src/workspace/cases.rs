//! The history of all cases. It is only ever appended to, and each change is one transaction.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::verdicts::timestamp;
use super::{Signature, Workspace};
use crate::data::{Period, RowKey};

/// The kind of setting that holds the keys which transfers were given after they had joined a case.
const LATER_KEYS: &str = "key";
const CLOSINGS: &str = "closing";

/// What a case's report says of its money: the total, and the amount at each service or account, by their names.
pub type CaseFigures = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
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

    /// A closed case takes no changes, unless one of them reopens it.
    pub fn admit(self, case: u32, changes: &[CaseChange]) -> Result<()> {
        let reopens =
            |change: &CaseChange| matches!(change, CaseChange::Status(status) if *status != Self::Closed);
        ensure!(
            self != Self::Closed || changes.iter().any(reopens),
            "case {case} is closed; set its status to open before you change it"
        );
        Ok(())
    }
}

/// How an account pays out of what it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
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

/// A transfer in a case.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct NamedTransfer {
    pub id: String,
    /// For people.
    pub description: String,
    /// `None` where the data has no record, and for a transfer of format 2 that has not been found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<RowKey>,
    /// Of its parties, time and amount. Without a key, it tells whether the data still means the same transfer by this
    /// id. Where it was not stored either, the description does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

impl NamedTransfer {
    /// What a key is stored under that it did not have when it joined its case.
    pub fn stored_name(&self) -> String {
        format!("{} {}", self.id, self.description)
    }
}

/// A case holds a transfer once, also after a correction.
impl PartialEq for NamedTransfer {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, self.key) == (&other.id, other.key)
    }
}

impl std::hash::Hash for NamedTransfer {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// Something that a case holds.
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
    /// `None` is the whole history.
    Period(Option<Period>),
    /// It takes the draft's place in the report. An empty one brings the draft back.
    Narrative(String),
}

#[derive(Clone, Debug, Serialize)]
pub struct CaseEvent {
    pub case: u32,
    pub time: String,
    #[serde(flatten)]
    pub by: Signature,
    /// That of the ledger's latest transfer by then.
    #[serde(skip)]
    pub ledger_time: Option<f64>,
    pub change: CaseChange,
}

impl Workspace {
    /// Oldest first.
    pub fn case_history(&self) -> Result<Vec<CaseEvent>> {
        self.stored(|store| {
            store.read(|connection| {
                let mut query = connection.prepare(
                    "SELECT case_number, time, author, login, ledger_time, change FROM case_events ORDER BY number",
                )?;
                let events = query.query_and_then([], |row| {
                    let (case, time, author, login, ledger_time, change): (_, _, _, _, _, String) = row.try_into()?;
                    anyhow::Ok(CaseEvent {
                        case,
                        time,
                        by: Signature { author, login },
                        ledger_time,
                        change: serde_json::from_str(&change)?,
                    })
                })?;
                events.collect()
            })
        })
    }

    /// Changes a case, or a new one, and gives its number. It is all or none, and on the disk when this returns.
    pub fn change_case(
        &self,
        case: Option<u32>,
        changes: &[CaseChange],
        ledger_time: Option<f64>,
    ) -> Result<u32> {
        self.store()?.write("the change was not saved", |connection| {
            let last: u32 =
                connection.query_row("SELECT coalesce(max(case_number), 0) FROM case_events", [], |row| row.get(0))?;
            let number = case.unwrap_or(last + 1);
            ensure!(case.is_none() || (1..=last).contains(&number), "there is no case {number}");
            stored_status(connection, number)?.admit(number, changes)?;
            let time = timestamp();
            let Signature { author, login } = Signature::of_user();
            for change in changes {
                connection.execute(
                    "INSERT INTO case_events (case_number, time, author, login, ledger_time, change) VALUES (?, ?, ?, ?, ?, ?)",
                    params![number, time, author, login, ledger_time, serde_json::to_string(change)?],
                )?;
            }
            Ok(number)
        })
    }

    /// Those of its latest closing.
    pub fn figures_at_closing(&self, case: u32) -> Result<Option<CaseFigures>> {
        let mut all: BTreeMap<String, CaseFigures> = self.stored(|store| store.named(CLOSINGS))?;
        Ok(all.remove(&case.to_string()))
    }

    pub fn save_figures_at_closing(&self, case: u32, figures: &CaseFigures) -> Result<()> {
        self.store()?.set_named(CLOSINGS, [(case.to_string().as_str(), Some(figures))])
    }

    /// By `NamedTransfer::stored_name`.
    pub fn later_keys(&self) -> Result<BTreeMap<String, RowKey>> {
        self.stored(|store| store.named(LATER_KEYS))
    }

    pub fn save_later_keys(&self, keys: &BTreeMap<String, RowKey>) -> Result<()> {
        self.store()?.set_named(LATER_KEYS, keys.iter().map(|(name, key)| (name.as_str(), Some(key))))
    }
}

fn stored_status(connection: &Connection, case: u32) -> Result<CaseStatus> {
    let query = "SELECT change -> 'status' AS status FROM case_events
        WHERE case_number = ? AND status IS NOT NULL ORDER BY number DESC";
    let latest: Option<String> = connection.query_row(query, [case], |row| row.get(0)).optional()?;
    Ok(latest.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
}
