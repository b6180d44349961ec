//! Takes the four SQLite files of formats 1 and 2 into the store, and then deletes them.

use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, params};
use twox_hash::XxHash3_64;

use super::{Store, unreadable};
use crate::sqlite;

const INBOX: &str = "inbox.sqlite";
const FILES: [&str; 4] = ["verdicts.sqlite", "cases.sqlite", "screening.sqlite", INBOX];
/// `watch` notes a printed alert here before the store has it. Format 2 kept them all here.
pub(in crate::workspace) const PRINTED: &str = "printed-alerts";

pub(super) fn has_earlier_files(root: &Path) -> bool {
    FILES.iter().any(|name| root.join(name).exists())
}

pub(super) fn has_earlier_entries(root: &Path) -> bool {
    FILES.iter().any(|&name| name != INBOX && root.join(name).exists())
}

/// A new store numbers its alerts from 1 again, so the numbers of lost alerts must not count as printed.
pub(super) fn forget_lost_alerts(root: &Path) {
    if !root.join(INBOX).exists() {
        let _ = File::options().write(true).truncate(true).open(root.join(PRINTED));
    }
}

pub(super) fn earlier_files(store: &Store, root: &Path) -> Result<()> {
    if !has_earlier_files(root) {
        return Ok(());
    }
    // The earlier formats open their files under this lock too.
    let one_at_a_time = File::open(root)?;
    one_at_a_time.lock()?;
    for name in FILES.into_iter().filter(|name| root.join(name).exists()) {
        let path = root.join(name);
        take_in(store, &path, name).map_err(|error| unreadable(error, &path))?;
        fs::remove_file(&path)?;
    }
    Ok(())
}

fn take_in(store: &Store, path: &Path, name: &str) -> Result<()> {
    sqlite::ensure_not_empty(path)?;
    // Opening it also rolls back what a killed writer has left.
    let earlier = Connection::open(path)?;
    let tables = ["history", "subjects", "alerts", "settings"].map(|table| read_table(&earlier, table));
    let [history, subjects, alerts, settings] = tables;
    let (history, subjects, alerts, settings) = (history?, subjects?, alerts?, settings?);
    drop(earlier);
    let digest = XxHash3_64::oneshot(&fs::read(path)?) as i64;
    store.write("an earlier file was not taken in", |store| {
        if store.execute("INSERT OR IGNORE INTO imports VALUES (?, ?)", params![name, digest])? == 0 {
            return Ok(());
        }
        let last = |column: &str, table: &str| {
            store.query_row(&format!("SELECT coalesce(max({column}), 0) FROM {table}"), [], |row| row.get(0))
        };
        if name == "cases.sqlite" {
            let shifts = [
                ("number", last("number", "case_events")?),
                ("case_number", last("case_number", "case_events")?),
            ];
            history.insert_into(store, "case_events", &shifts)?;
        } else {
            let shifts = [("number", last("number", "verdicts")?)];
            history.insert_into(store, "verdicts", &shifts)?;
            subjects.insert_into(store, "subjects", &shifts)?;
        }
        alerts.insert_into(store, "alerts", &[("number", last("number", "alerts")?)])?;
        settings.insert_into(store, "settings", &[])?;
        // Those formats had no log, but each rule says who added it and when.
        store.execute(
            "INSERT INTO changes (time, author, login, subject, name, earlier, later)
            SELECT value ->> 'added', value ->> 'author', '', kind, name, '', value ->> 'filter' FROM settings
            WHERE kind = 'rule' AND name NOT IN (SELECT name FROM changes WHERE subject = 'rule')",
            [],
        )?;
        Ok(())
    })
}

/// Every column that it has is also in the store's table.
#[derive(Default)]
struct EarlierTable {
    columns: Vec<String>,
    rows: Vec<Vec<rusqlite::types::Value>>,
}

/// It is empty where the file has no such table.
fn read_table(earlier: &Connection, name: &str) -> Result<EarlierTable> {
    if !earlier.table_exists(None, name)? {
        return Ok(EarlierTable::default());
    }
    let mut query = earlier.prepare(&format!("SELECT * FROM {name} ORDER BY rowid"))?;
    let columns = Vec::from_iter(query.column_names().map(str::to_owned));
    let rows = query.query_map([], |row| (0..columns.len()).map(|column| row.get(column)).collect())?;
    let rows = rows.collect::<Result<_, _>>()?;
    Ok(EarlierTable { columns, rows })
}

impl EarlierTable {
    /// `shifts` raise the numbers in some columns past those that the store has already.
    fn insert_into(&self, store: &Connection, table: &str, shifts: &[(&str, i64)]) -> Result<()> {
        let value = |column: &String| match shifts.iter().find(|(name, _)| name == column) {
            Some((_, shift)) => format!("? + {shift}"),
            None => "?".to_owned(),
        };
        let values = Vec::from_iter(self.columns.iter().map(value)).join(", ");
        let sql = format!(
            "INSERT INTO {table} ({}) VALUES ({values}) ON CONFLICT DO NOTHING",
            self.columns.join(", ")
        );
        for row in &self.rows {
            store.prepare_cached(&sql)?.execute(rusqlite::params_from_iter(row))?;
        }
        Ok(())
    }
}
