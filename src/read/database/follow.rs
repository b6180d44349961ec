//! Finds the rows of a table that have changed, without fetching the others.
//!
//! A look goes by the column of update times, or else at the latest periods. A [`Check`] compares a digest of every
//! period, so that no change goes unnoticed for good.

use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use anyhow::Result;
use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};

use super::connection::Connection;
use super::{Database, digests_of, with_relation, without_secrets};
use crate::data::{Clock, DAY, without_strays};
use crate::progress::Progress;
use crate::read::column::{RawColumn, ValueType};
use crate::read::convert::Converter;
use crate::read::notes::Notes;

/// A table is cut into at most so many periods, of at least so many rows.
const MOST_PERIODS: usize = 256;
const PERIOD_ROWS: usize = 16;
/// More rows than this with the latest update time are not fetched again at each look.
const MOST_TIES: usize = 10_000;
/// A file that was written a moment ago could be written again without its times changing.
const CLOCK_TICK: Duration = Duration::from_millis(12);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableCursor {
    time: String,
    /// Where each period but the first begins: in SQL, and on the ledger's clock. Rows without a time are in the first.
    bounds: Vec<(String, f64)>,
    /// The first period that a look takes in.
    recent: usize,
    /// Of each period as it was last fetched; empty until the first check.
    digests: Vec<String>,
    /// The column of update times, and how SQL picks its values that have not been seen.
    updated: Option<(String, String)>,
    /// The [`write_mark`] at which all rows were last known, and that time in seconds since 1970.
    pub mark: Option<String>,
    pub checked: i64,
    /// What the last check took.
    pub check_seconds: f64,
}

/// Which rows a fetch has asked for.
pub enum Scope {
    Updated,
    /// All of these periods. The first begins at `f64::MIN`.
    Periods(Vec<Range<f64>>),
}

/// The digests of all periods at one time.
pub struct Check {
    bounds: Vec<(String, f64)>,
    digests: Vec<String>,
    /// From before it and after it.
    marks: [Option<String>; 2],
    time: i64,
    pub seconds: f64,
}

/// It changes whenever anything is written to the database, and costs next to nothing. `None` where there is no such thing.
pub fn write_mark(database: &Database, progress: &Progress) -> Result<Option<String>> {
    if database.scheme() == "postgresql" {
        let ask =
            || Connection::open(database, progress)?.columns("SELECT CAST(txid_current_snapshot() AS text)");
        return Ok(Some(ask().map_err(|error| without_secrets(database, &error))?[0].cell(0)));
    }
    let Some(file) = database.file().filter(|_| database.scheme() == "sqlite") else { return Ok(None) };
    let state = |ending: &str| {
        let about = file
            .canonicalize()
            .ok()
            .and_then(|file| std::fs::metadata(format!("{}{ending}", file.display())).ok());
        let about = about.filter(|about| about.len() > 0)?;
        std::thread::sleep(CLOCK_TICK.saturating_sub(about.modified().ok()?.elapsed().unwrap_or(CLOCK_TICK)));
        Some((about.ino(), about.len(), about.mtime(), about.mtime_nsec()))
    };
    Ok(Some(format!("{:?}", [state(""), state("-wal")])))
}

impl TableCursor {
    /// For a table that has just been fetched whole. `None` if it has no one column of times.
    pub fn new(converter: Converter) -> Option<Self> {
        let Converter { table, mapping, .. } = converter;
        let time = mapping.time.get().filter(|time| time.columns().count() == 1)?;
        let column = table.column(time.column.as_ref()?)?;
        let times = converter.times(&mut Notes::default()).ok()??;
        let step = PERIOD_ROWS.max(table.rows() / MOST_PERIODS);
        let mut sample = Vec::from_iter(
            (0..table.rows()).step_by(step / PERIOD_ROWS).filter(|&row| !times.values[row].is_nan()),
        );
        sample.sort_by(|&a, &b| times.values[a].total_cmp(&times.values[b]));
        // A bound is one of the column's own values, so the database compares like with like.
        let bound = |&row: &usize| Some((literal(column, row)?, times.values[row]));
        let mut bounds = sample.iter().step_by(PERIOD_ROWS).skip(1).map(bound).collect::<Option<Vec<_>>>()?;
        bounds.dedup_by(|later, earlier| later.1 == earlier.1);

        let sampled = Vec::from_iter(sample.iter().map(|&row| times.values[row]));
        let latest = *sampled[without_strays(times.clock, &sampled)].last()?;
        let since = if times.clock == Clock::Calendar { latest - DAY } else { latest };
        let updated = mapping.updated.get().and_then(|name| table.column(name));
        Some(Self {
            time: column.name.clone(),
            recent: bounds.partition_point(|(_, start)| *start <= since),
            bounds,
            digests: Vec::new(),
            updated: updated.and_then(|column| Some((column.name.clone(), unseen_after(column)?))),
            mark: None,
            checked: chrono::Utc::now().timestamp(),
            check_seconds: 0.0,
        })
    }

    pub fn has_digests(&self) -> bool {
        !self.digests.is_empty()
    }

    /// PostgreSQL does the work itself. Any other database sends all rows.
    pub fn check(&self, database: &Database, progress: &Progress) -> Result<Check> {
        let (began, time) = (Instant::now(), chrono::Utc::now().timestamp());
        let before = write_mark(database, progress)?;
        let digests = with_relation(database, progress, |connection, relation| {
            self.digests_from(0, connection, relation, progress)
        })?;
        let marks = [before, write_mark(database, progress)?];
        Ok(Check {
            bounds: self.bounds.clone(),
            digests,
            marks,
            time,
            seconds: began.elapsed().as_secs_f64(),
        })
    }

    /// The rows that may have changed, if any: by a check, or else by a look. The cursor then counts them as seen.
    pub fn changed_rows(
        &mut self,
        database: &Database,
        check: Option<&Check>,
        progress: &Progress,
    ) -> Result<Option<(Vec<RecordBatch>, Scope)>> {
        with_relation(database, progress, |connection, relation| {
            let periods = match (check.filter(|check| check.bounds == self.bounds), &self.updated) {
                (Some(check), _) => self.take_in(check),
                (None, Some(_)) => return self.updated_rows(connection, relation, progress).map(Some),
                (None, None) if connection.can_digest_rows() && self.has_digests() => {
                    let digests = self.digests_from(self.recent, connection, relation, progress)?;
                    self.differing(self.recent, &digests)
                }
                (None, None) => (self.recent..=self.bounds.len()).collect(),
            };
            let runs = periods.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[run.len() - 1] + 1);
            let conditions = Vec::from_iter(runs.clone().map(|run| self.condition(connection, run)));
            if conditions.is_empty() {
                return Ok(None);
            }
            let start = |period: usize| {
                period
                    .checked_sub(1)
                    .map_or(f64::MIN, |bound| self.bounds.get(bound).map_or(f64::MAX, |own| own.1))
            };
            let scope = Scope::Periods(runs.map(|run| start(run.start)..start(run.end)).collect());
            Ok(Some((
                connection.rows(relation, &format!("WHERE {}", conditions.join(" OR ")), progress)?,
                scope,
            )))
        })
    }

    /// Gives the periods that differ.
    fn take_in(&mut self, check: &Check) -> Vec<usize> {
        let is_as_fetched = self.mark.is_some() && self.mark == check.marks[1];
        if !self.has_digests() && is_as_fetched {
            self.digests = check.digests.clone();
        }
        (self.mark, self.checked, self.check_seconds) = (check.marks[0].clone(), check.time, check.seconds);
        self.differing(0, &check.digests)
    }

    fn differing(&mut self, first: usize, digests: &[String]) -> Vec<usize> {
        let periods = Vec::from_iter(
            (first..digests.len()).filter(|&period| self.digests.get(period) != Some(&digests[period])),
        );
        self.digests.truncate(first);
        self.digests.extend_from_slice(&digests[first..]);
        periods
    }

    fn updated_rows(
        &mut self,
        connection: &mut Connection,
        relation: &str,
        progress: &Progress,
    ) -> Result<(Vec<RecordBatch>, Scope)> {
        let (name, unseen) = self.updated.get_or_insert_default();
        let batches =
            connection.rows(relation, &format!("WHERE {} {unseen}", connection.quote(name)), progress)?;
        let mut times = RawColumn::new(name, 0);
        batches
            .iter()
            .filter_map(|batch| batch.column_by_name(name))
            .for_each(|chunk| times.push(chunk.clone()));
        *unseen = unseen_after(&times).unwrap_or(unseen.clone());
        Ok((batches, Scope::Updated))
    }

    fn condition(&self, connection: &Connection, periods: Range<usize>) -> String {
        let time = connection.quote(&self.time);
        let from = periods.start.checked_sub(1).map(|bound| format!("{time} >= {}", self.bounds[bound].0));
        let until = self.bounds.get(periods.end - 1).map(|(bound, _)| format!("{time} < {bound}"));
        match (from, until) {
            (Some(from), Some(until)) => format!("({from} AND {until})"),
            (Some(from), None) => from,
            (None, Some(until)) => format!("({until} OR {time} IS NULL)"),
            (None, None) => "1 = 1".to_owned(),
        }
    }

    /// A binary search in SQL for a row's period among these.
    fn period_of_row(&self, time: &str, periods: Range<usize>) -> String {
        if periods.len() == 1 {
            return periods.start.to_string();
        }
        let middle = periods.start + periods.len() / 2;
        let [earlier, later] =
            [periods.start..middle, middle..periods.end].map(|half| self.period_of_row(time, half));
        format!("CASE WHEN {time} >= {} THEN {later} ELSE {earlier} END", self.bounds[middle - 1].0)
    }

    /// One for each period. Those before `first` mean nothing.
    fn digests_from(
        &self,
        first: usize,
        connection: &mut Connection,
        relation: &str,
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let periods = first..self.bounds.len() + 1;
        let period = self.period_of_row(&connection.quote(&self.time), periods.clone());
        let rows = format!(
            "(SELECT * FROM {relation} WHERE {}) AS txlens_row",
            self.condition(connection, periods.clone())
        );
        let mut digests = vec![String::new(); periods.end];
        if connection.can_digest_rows() {
            let digest =
                "CAST(sum(hashtextextended(CAST(txlens_row AS text), 0)) AS text) || ' ' || count(*)";
            let found = connection
                .columns(&format!("SELECT CAST({period} AS integer), {digest} FROM {rows} GROUP BY 1"))?;
            for (period, digest) in found[0].texts().iter().zip(found[1].texts().iter()) {
                digests[period.parse::<usize>()?] = digest.to_owned();
            }
            return Ok(digests);
        }
        let numbered =
            format!("(SELECT {period} AS txlens_period, txlens_row.* FROM {rows}) AS txlens_periods");
        let batches = connection.rows(&numbered, "", progress)?;
        let mut numbers = RawColumn::new("", 0);
        batches.iter().for_each(|batch| numbers.push(batch.column(0).clone()));
        let mut sums = vec![0u64; periods.end];
        for (period, digest) in
            numbers.parse(|_, number| number, |_| 0.0).into_iter().zip(digests_of(&batches))
        {
            sums[period as usize] = sums[period as usize].wrapping_add(digest);
        }
        Ok(sums.iter().map(u64::to_string).collect())
    }
}

/// How SQL picks the update times from the latest of these on. `None` if there are none, or some row has none.
fn unseen_after(times: &RawColumn) -> Option<String> {
    fn latest<T: PartialOrd + Copy>(
        values: impl Iterator<Item = Option<T>> + Clone,
    ) -> Option<(usize, usize)> {
        let highest = values.clone().reduce(|a, b| a.zip(b).map(|(a, b)| if b > a { b } else { a }))?;
        Some((
            values.clone().position(|value| value.is_some() && value == highest)?,
            values.filter(|value| *value == highest).count(),
        ))
    }
    let (row, ties) = match times.value_type() {
        ValueType::Text => {
            latest(times.texts().iter().map(|cell| Some(cell).filter(|cell| !cell.is_empty())))?
        }
        _ => latest(
            times
                .parse(|_, value| value, |_| f64::NAN)
                .iter()
                .map(|&value| Some(value).filter(|value| !value.is_nan())),
        )?,
    };
    // Another row may yet be written within the same second.
    Some(format!("{} {}", if ties > MOST_TIES { ">" } else { ">=" }, literal(times, row)?))
}

/// `None` for a cell with any character that a time does not have, so that none can end the literal.
fn literal(column: &RawColumn, row: usize) -> Option<String> {
    let cell = column.cell(row);
    let is_plain = cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -+:./".contains(&byte));
    is_plain.then(|| if column.value_type() == ValueType::Number { cell } else { format!("'{cell}'") })
}
