//! The alerts that have been raised, what has become of each, and which of them `watch` has printed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use hashbrown::HashSet;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::causes::{CauseKind, Causes};
use super::store::PRINTED;
use super::{Store, Workspace};
use crate::data::RowKey;
use crate::permissions;
use crate::read::{parse_word, word};

#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    /// From 1, in the order of raising.
    pub number: i64,
    pub id: String,
    /// `None` where the data has no record, and for an alert of format 2 whose row has not been found.
    pub key: Option<RowKey>,
    /// Without a key, this hash identifies the row, since other data may reuse its id.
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
    /// The texts of the rules among its causes, by their names. Format 2 did not keep them.
    pub rules: BTreeMap<String, String>,
    /// Whether it stays open once its cause has gone. One from a trial threshold or model does not.
    pub is_kept: bool,
}

impl Alert {
    pub fn is_sample(&self) -> bool {
        self.raised_by.iter().any(|cause| cause.kind == CauseKind::Sample)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AlertState {
    #[default]
    Open,
    Snoozed,
    Judged,
    /// The data has given its row a label.
    Labelled,
    /// Nothing raises its row any more.
    Lapsed,
    /// The data no longer has its row.
    Gone,
}

/// An alert's change of state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlertEvent {
    pub alert: i64,
    /// In seconds since 1970.
    pub time: i64,
    pub state: AlertState,
}

/// How far the stored alerts and their events have been read.
#[derive(Clone, Copy, Debug, Default)]
pub struct AlertCursor {
    pub last_alert: i64,
    last_event: i64,
}

/// What has been stored after a cursor, oldest first.
#[derive(Default)]
pub struct AlertNews {
    pub alerts: Vec<Alert>,
    pub events: Vec<AlertEvent>,
    pub cursor: AlertCursor,
}

impl Workspace {
    pub fn alerts_after(&self, cursor: AlertCursor) -> Result<AlertNews> {
        let nothing = AlertNews { cursor, ..AlertNews::default() };
        self.existing_store()?.map_or(Ok(nothing), |store| store.alerts_after(cursor))
    }

    /// Only one process at a time can have it.
    pub fn printed_alerts(&self) -> Result<PrintedAlerts> {
        let store = self.store()?;
        let path = self.root.join(PRINTED);
        let open = || {
            let mut file = permissions::open_log(&path)?;
            ensure!(file.try_lock().is_ok(), "another `txlens watch` is following this data already");
            let mut text = String::new();
            file.read_to_string(&mut text)?;
            // A full disk may have cut the last number short.
            let lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')?.parse().ok());
            Ok((file, lines.collect()))
        };
        let (file, unsaved) = open()
            .with_context(|| format!("cannot keep track of the printed alerts in {}", path.display()))?;
        let mut printed = PrintedAlerts { store, file, unsaved, numbers: HashSet::new() };
        printed.save()?;
        printed.numbers = printed.store.read(|connection| {
            let mut query = connection.prepare("SELECT alert FROM printed_alerts")?;
            Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })?;
        Ok(printed)
    }
}

impl Store {
    fn alerts_after(&self, mut cursor: AlertCursor) -> Result<AlertNews> {
        self.read(|connection| {
            let mut query = connection.prepare_cached(
                "SELECT number, id, key, fingerprint, cleared_at, time, score, model, run, raised_by, is_kept, rules
                FROM alerts WHERE number > ? ORDER BY number",
            )?;
            let alerts = query.query_and_then([cursor.last_alert], |row| {
                let (number, id, key, fingerprint, cleared_at, time, score, model, run, raised_by, is_kept, rules) =
                    row.try_into()?;
                let rules = serde_json::from_str(String::as_str(&rules))?;
                let key = Option::<i64>::map(key, RowKey::from);
                let score = Option::unwrap_or(score, f32::NAN);
                anyhow::Ok(Alert {
                    number,
                    id,
                    key,
                    fingerprint,
                    cleared_at,
                    time,
                    score,
                    model,
                    run,
                    raised_by,
                    rules,
                    is_kept,
                })
            })?;
            let alerts: Vec<Alert> = alerts.collect::<Result<_, _>>()?;
            cursor.last_alert = alerts.last().map_or(cursor.last_alert, |alert| alert.number);

            let mut query = connection.prepare_cached(
                "SELECT number, alert, time, state FROM alert_events WHERE number > ? ORDER BY number",
            )?;
            let mut events = Vec::new();
            for row in query.query_map([cursor.last_event], |row| <(i64, i64, i64, String)>::try_from(row))? {
                let (number, alert, time, state) = row?;
                events.push(AlertEvent { alert, time, state: parse_word(&state).unwrap_or_default() });
                cursor.last_event = number;
            }
            Ok(AlertNews { alerts, events, cursor })
        })
    }

    /// Stores the alerts and events that `decide` wants, and gives them back as they were stored. It is told what
    /// others have stored after `cursor`, and nobody can store any more meanwhile.
    pub fn update_alerts(
        &self,
        cursor: AlertCursor,
        decide: impl FnOnce(AlertNews) -> (Vec<Alert>, Vec<AlertEvent>),
    ) -> Result<AlertNews> {
        self.write("the alerts were not saved", |connection| {
            let by_others = self.alerts_after(cursor)?;
            let cursor = by_others.cursor;
            let (alerts, events) = decide(by_others);
            let mut insert = connection.prepare_cached(
                "INSERT INTO alerts (id, key, fingerprint, cleared_at, time, score, model, run, raised_by, rules, is_kept)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            for Alert { id, key, fingerprint, cleared_at, time, score, model, run, raised_by, rules, is_kept, .. } in alerts {
                let rules = serde_json::to_string(&rules)?;
                let key = key.map(i64::from);
                insert.execute(params![id, key, fingerprint, cleared_at, time, score, model, run, raised_by, rules, is_kept])?;
            }
            let mut insert = connection.prepare_cached("INSERT INTO alert_events (alert, time, state) VALUES (?, ?, ?)")?;
            for AlertEvent { alert, time, state } in events {
                insert.execute(params![alert, time, word(state)])?;
            }
            self.alerts_after(cursor)
        })
    }

    /// For alerts that were raised without the key that their row has now.
    pub fn set_alert_keys(&self, keys: &[(i64, RowKey)]) -> Result<()> {
        self.write("the alerts were not updated", |connection| {
            let mut update = connection.prepare("UPDATE alerts SET key = ? WHERE number = ?")?;
            keys.iter().try_for_each(|&(number, key)| update.execute([key.into(), number]).map(drop))?;
            Ok(())
        })
    }
}

/// The alerts that `watch` has printed. A transaction for each line would be slow, so each is first noted in a file.
pub struct PrintedAlerts {
    store: Store,
    file: File,
    unsaved: Vec<i64>,
    numbers: HashSet<i64>,
}

impl PrintedAlerts {
    pub fn contains(&self, alert: &Alert) -> bool {
        self.numbers.contains(&alert.number)
    }

    pub fn insert(&mut self, alert: &Alert) -> Result<()> {
        self.numbers.insert(alert.number);
        self.unsaved.push(alert.number);
        self.file
            .write_all(format!("{}\n", alert.number).as_bytes())
            .context("cannot note that an alert was printed")
    }

    /// Moves the numbers from the file into the store.
    pub fn save(&mut self) -> Result<()> {
        if !self.unsaved.is_empty() {
            self.store.write("the printed alerts were not saved", |connection| {
                let mut insert = connection.prepare_cached(
                    "INSERT OR IGNORE INTO printed_alerts SELECT number FROM alerts WHERE number = ?",
                )?;
                self.unsaved.iter().try_for_each(|number| insert.execute([number]).map(drop))?;
                Ok(())
            })?;
            self.unsaved.clear();
        }
        Ok(self.file.set_len(0)?)
    }
}
