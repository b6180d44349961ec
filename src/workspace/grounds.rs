//! What an alert rested on when it was raised. It is stored beside the alert, and so outlives the run and the rule.

use std::fmt;

use anyhow::Result;
use hashbrown::HashSet;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::causes::CauseKind;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlertGrounds {
    /// When they were noted, as RFC 3339 in UTC.
    pub noted: String,
    /// The row as the data had it then.
    pub about: String,
    pub summary: Vec<Ground>,
    pub inputs: Vec<Input>,
}

/// One reason as a whole sentence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ground {
    pub sentence: String,
    pub source: CauseKind,
    /// The sum over its features, in log-odds. `None` for what is no part of a model.
    pub effect: Option<f32>,
    pub features: Vec<String>,
}

/// One of the features that a model was given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    /// `None` where it was missing.
    pub value: Option<f32>,
}

/// `amount = 54.1`.
impl fmt::Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.value {
            Some(value) => write!(out, "{} = {value}", self.name),
            None => write!(out, "no {}", self.name),
        }
    }
}

impl AlertGrounds {
    /// Takes out all that rests on a column. A feature has its columns' names in its own.
    fn erase(&mut self, column: &str) {
        let rests_on_it = |feature: &str| {
            feature.match_indices(column).any(|(start, _)| {
                !feature[..start].ends_with(char::is_alphanumeric)
                    && !feature[start + column.len()..].starts_with(char::is_alphanumeric)
            })
        };
        self.inputs.retain(|input| !rests_on_it(&input.name));
        for ground in
            self.summary.iter_mut().filter(|own| own.features.iter().any(|feature| rests_on_it(feature)))
        {
            ground.features.retain(|feature| !rests_on_it(feature));
            ground.sentence =
                "This reason was erased, since it drew on a column that is now ignored.".to_owned();
        }
    }

    fn pack(&self) -> Result<Vec<u8>> {
        Ok(zstd::bulk::compress(&serde_json::to_vec(self)?, zstd::DEFAULT_COMPRESSION_LEVEL)?)
    }

    fn unpack(packed: &[u8]) -> Result<Self> {
        Ok(serde_json::from_slice(&zstd::decode_all(packed)?)?)
    }
}

/// The one change that stored grounds can get: a column that is now ignored must be kept nowhere.
pub(super) fn erase_columns(connection: &Connection, columns: &[&String]) -> Result<()> {
    if columns.is_empty() {
        return Ok(());
    }
    let mut query = connection.prepare("SELECT alert, grounds FROM alert_grounds")?;
    let all: Vec<(i64, Vec<u8>)> = query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let mut update = connection.prepare("UPDATE alert_grounds SET grounds = ? WHERE alert = ?")?;
    for (alert, packed) in all {
        let mut grounds = AlertGrounds::unpack(&packed)?;
        columns.iter().for_each(|column| grounds.erase(column));
        update.execute(params![grounds.pack()?, alert])?;
    }
    Ok(())
}

impl Workspace {
    pub fn grounds_of(&self, alert: i64) -> Result<Option<AlertGrounds>> {
        self.stored(|store| {
            store.read(|connection| {
                let query = "SELECT grounds FROM alert_grounds WHERE alert = ?";
                let packed: Option<Vec<u8>> =
                    connection.query_row(query, [alert], |row| row.get(0)).optional()?;
                packed.as_deref().map(AlertGrounds::unpack).transpose()
            })
        })
    }

    /// The numbers of the alerts after this one that have no grounds yet, each with its run.
    pub fn alerts_without_grounds(&self, after: i64) -> Result<HashSet<(i64, Option<u32>)>> {
        self.stored(|store| {
            store.read(|connection| {
                let mut query = connection.prepare(
                    "SELECT number, run FROM alerts WHERE number > ? AND number NOT IN (SELECT alert FROM alert_grounds)",
                )?;
                Ok(query.query_map([after], |row| row.try_into())?.collect::<Result<_, _>>()?)
            })
        })
    }

    /// Where another process has been quicker, its grounds stand.
    pub fn save_grounds(&self, all: &[(i64, AlertGrounds)]) -> Result<()> {
        self.store()?.write("the alerts' reasons were not saved", |connection| {
            let mut insert = connection.prepare("INSERT OR IGNORE INTO alert_grounds VALUES (?, ?)")?;
            for (alert, grounds) in all {
                insert.execute(params![alert, grounds.pack()?])?;
            }
            Ok(())
        })
    }
}
