//! Analysts' verdicts, as an append-only history. Each has its row's key and a description of it, so it outlives runs,
//! caches and exports.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Connection, params};
use serde::{Serialize, Serializer};

pub use super::subject::Subject;
use super::{Signature, Store, Workspace};
use crate::data::{Clock, EntityValue, Label, RowKey};
use crate::graph::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[derive(strum::EnumMessage, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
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

/// What a verdict or a note is given to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Row(Node),
    Entity(EntityValue),
}

impl Target {
    pub fn rows(nodes: impl IntoIterator<Item = Node>) -> Vec<Self> {
        nodes.into_iter().map(Self::Row).collect()
    }

    pub fn node(&self) -> Option<Node> {
        if let Self::Row(node) = self { Some(*node) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct VerdictEntry {
    /// A row's id, or an entity as `KIND=VALUE`.
    pub id: String,
    pub verdict: Verdict,
    pub note: String,
    #[serde(flatten)]
    pub by: Signature,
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
    /// `None` where the data has no record, and for an entry of formats 1 and 2 whose row has not been found.
    #[serde(skip)]
    pub key: Option<RowKey>,
    /// What it was about. Format 1 did not keep that.
    #[serde(skip)]
    pub subject: Option<Subject>,
    /// Present if it is about an entity, and so about no row. It is stored in place of a subject.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_kind_and_value")]
    pub entity: Option<EntityValue>,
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

fn as_kind_and_value<S: Serializer>(entity: &Option<EntityValue>, serializer: S) -> Result<S::Ok, S::Error> {
    let object =
        |entity: &EntityValue| serde_json::json!({"kind": entity.kind_name(), "value": entity.value});
    entity.as_ref().map(object).serialize(serializer)
}

impl VerdictEntry {
    /// An entry by this user at this moment, that says nothing yet.
    pub fn now(run: Option<u32>) -> Self {
        Self {
            id: String::new(),
            verdict: Verdict::None,
            note: String::new(),
            by: Signature::of_user(),
            time: timestamp(),
            run,
            score: None,
            ledger_time: None,
            snoozed_until: None,
            key: None,
            subject: None,
            entity: None,
            number: 0,
            node: None,
        }
    }

    /// `None` if it is about a row that has not been found.
    pub fn target(&self) -> Option<Target> {
        self.node.map(Target::Row).or_else(|| self.entity.clone().map(Target::Entity))
    }

    /// False for one that only takes an earlier entry back.
    pub fn says_something(&self) -> bool {
        self.verdict != Verdict::None || !self.note.is_empty() || self.snoozed_until.is_some()
    }

    /// What stays the same when it is attached to a row anew.
    pub fn identity(&self) -> (&str, &str, &str, &str) {
        (&self.id, self.verdict.name(), &self.by.author, &self.time)
    }
}

/// The present moment, as RFC 3339 in UTC.
pub fn timestamp() -> String {
    timestamp_at(chrono::Utc::now().timestamp())
}

/// Like [`timestamp`], for so many seconds since 1970.
pub fn timestamp_at(seconds: i64) -> String {
    let time = chrono::DateTime::from_timestamp(seconds, 0).unwrap_or_default();
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// A stored [`timestamp`] in one of chrono's formats.
pub fn show_timestamp(stored: &str, format: &str) -> String {
    let time = chrono::DateTime::parse_from_rfc3339(stored);
    time.map_or_else(|_| stored.to_owned(), |time| time.to_utc().format(format).to_string())
}

/// Who is at work.
pub fn author() -> String {
    Signature::of_user().author
}

impl Workspace {
    /// As it is stored, matched with no data. Creates nothing where there are no verdicts yet.
    pub fn verdict_history(&self) -> Result<Vec<VerdictEntry>> {
        self.verdicts_after(0)
    }

    /// The stored entries after the one with this number.
    pub fn verdicts_after(&self, number: i64) -> Result<Vec<VerdictEntry>> {
        self.stored(|store| store.verdicts_after(number))
    }
}

impl Store {
    /// Appends the entries that `decide` makes from those after the number `known`. Nobody else can add any meanwhile.
    pub fn append_verdicts<T>(
        &self,
        known: i64,
        decide: impl FnOnce(Vec<VerdictEntry>) -> Result<(Vec<VerdictEntry>, T)>,
    ) -> Result<(Vec<VerdictEntry>, T)> {
        self.write("the verdict was not saved", |connection| {
            let (mut entries, outcome) = decide(self.verdicts_after(known)?)?;
            entries.iter_mut().try_for_each(|entry| insert(connection, entry))?;
            Ok((entries, outcome))
        })
    }

    /// Replaces the stored subjects and keys of these entries.
    pub(super) fn set_subjects(&self, entries: &[VerdictEntry]) -> Result<()> {
        self.write("the verdicts were not updated", |connection| {
            entries.iter().try_for_each(|entry| set_subject(connection, entry))
        })
    }

    /// Oldest first.
    fn verdicts_after(&self, number: i64) -> Result<Vec<VerdictEntry>> {
        self.read(|connection| {
            let mut query = connection.prepare(
                "SELECT id, verdict, note, author, time, run, score, ledger_time, subject, number, snoozed_until, key, login
                FROM verdicts LEFT JOIN subjects USING (number) WHERE number > ? ORDER BY number",
            )?;
            let entries = query.query_map([number], |row| {
                let verdict = row.get::<_, String>(1)?.parse().unwrap_or_default();
                let about = row.get::<_, Option<String>>(8)?.unwrap_or_default();
                Ok(VerdictEntry {
                    id: row.get(0)?,
                    verdict,
                    note: row.get(2)?,
                    by: Signature { author: row.get(3)?, login: row.get(12)? },
                    time: row.get(4)?,
                    run: row.get(5)?,
                    score: row.get(6)?,
                    ledger_time: row.get(7)?,
                    subject: serde_json::from_str(&about).ok(),
                    entity: serde_json::from_str(&about).ok(),
                    number: row.get(9)?,
                    snoozed_until: row.get(10)?,
                    key: row.get::<_, Option<i64>>(11)?.map(RowKey::from),
                    node: None,
                })
            })?;
            Ok(entries.collect::<Result<_, _>>()?)
        })
    }
}

/// Gives the entry its number.
fn insert(connection: &Connection, entry: &mut VerdictEntry) -> Result<()> {
    let VerdictEntry { id, verdict, note, by, time, run, score, ledger_time, snoozed_until, .. } = &*entry;
    let mut insert = connection.prepare_cached(
        "INSERT INTO verdicts (id, verdict, note, author, login, time, run, score, ledger_time, snoozed_until)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    insert.execute(params![
        id,
        verdict.name(),
        note,
        by.author,
        by.login,
        time,
        run,
        score,
        ledger_time,
        snoozed_until
    ])?;
    entry.number = connection.last_insert_rowid();
    set_subject(connection, entry)
}

fn set_subject(connection: &Connection, entry: &VerdictEntry) -> Result<()> {
    let about = match (&entry.entity, &entry.subject) {
        (Some(entity), _) => serde_json::to_string(entity)?,
        (None, Some(subject)) => serde_json::to_string(subject)?,
        (None, None) => return Ok(()),
    };
    let mut insert = connection.prepare_cached("INSERT OR REPLACE INTO subjects VALUES (?, ?, ?)")?;
    insert.execute(params![entry.number, about, entry.key.map(i64::from)])?;
    Ok(())
}

/// Each row's and each entity's latest entry, also for the rows that the data lacks, unless that entry says nothing.
pub fn current(history: &[VerdictEntry]) -> Vec<&VerdictEntry> {
    let mut latest = BTreeMap::new();
    for entry in history {
        let absent_row = entry.key.filter(|_| entry.node.is_none());
        latest.insert((entry.id.as_str(), entry.node, absent_row), entry);
    }
    latest.into_values().filter(|entry| entry.says_something()).collect()
}
