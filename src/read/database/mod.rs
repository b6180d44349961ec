//! A table or a query of a database, through ADBC. It only reads.
//!
//! `address` keeps the password out of all that is stored or shown, `connection` runs queries, and `follow`
//! finds the rows that have changed. `tables` finds the ledger and its side tables.
//! `driver` connects, `query` holds one transaction, `wait` limits and
//! cancels the calls, and `postgres_types` converts what that driver does not.

mod address;
mod connection;
mod driver;
mod follow;
mod postgres_types;
mod query;
mod tables;
mod wait;

use anyhow::Result;
use arrow_array::RecordBatch;

pub use self::address::{Database, URL_VARIABLE};
use self::connection::Connection;
pub use self::follow::{Check, Scope, TableCursor, write_mark};
pub use self::tables::{TablesBeside, fetch_beside};
pub use self::wait::TIMEOUT_VARIABLE;
pub use self::wait::stop_calls;
use super::column::{RawColumn, row_digests};
use super::open::GivenRows;
use super::options::ReadOptions;
use super::sheet::Batch;
use crate::progress::Progress;

pub struct Fetched {
    pub rows: GivenRows,
    pub beside: TablesBeside,
    /// Changes whenever the rows of any table do, whatever their order.
    pub digest: u64,
    /// The [`write_mark`] from just before.
    pub mark: Option<String>,
}

/// All rows.
pub fn fetch(database: &Database, options: &ReadOptions, progress: &Progress) -> Result<Fetched> {
    let mark = write_mark(database, progress)?;
    // The ledger comes last, so that it has every transfer that the other tables name.
    let beside = fetch_beside(database, options, progress)?;
    let ledger = database.ledger(beside.ledger.as_ref());
    let batches =
        with_relation(&ledger, progress, |connection, relation| connection.rows(relation, "", progress))?;
    let digest = digest_of(&batches) ^ beside.digests[1];
    Ok(Fetched { rows: GivenRows { name: ledger.name(), batches, is_ordered: false }, beside, digest, mark })
}

fn with_connection<T>(
    database: &Database,
    progress: &Progress,
    work: impl FnOnce(&mut Connection) -> Result<T>,
) -> Result<T> {
    progress.stage(format!("Connecting to {}", database.shown_url()), 1);
    let outcome = Connection::open(database, progress).and_then(|mut connection| work(&mut connection));
    outcome.map_err(|error| without_secrets(database, &error))
}

/// `work` also gets what stands after FROM.
fn with_relation<T>(
    database: &Database,
    progress: &Progress,
    work: impl FnOnce(&mut Connection, &str) -> Result<T>,
) -> Result<T> {
    with_connection(database, progress, |connection| {
        let relation = connection.relation(database)?;
        work(connection, &relation)
    })
}

fn without_secrets(database: &Database, error: &anyhow::Error) -> anyhow::Error {
    anyhow::anyhow!("{}: {}", database.shown_url(), database.without_secrets(&format!("{error:#}")))
}

fn digest_of(batches: &[RecordBatch]) -> u64 {
    digests_of(batches).into_iter().fold(0, u64::wrapping_add)
}

/// One for each row.
fn digests_of(batches: &[RecordBatch]) -> Vec<u64> {
    let of_batch = |batch: Batch| {
        let column = |(name, array): (String, _)| {
            let mut column = RawColumn::new(&name, 0);
            column.push(array);
            column
        };
        row_digests(&Vec::from_iter(batch.columns.into_iter().map(column)), batch.places.rows())
    };
    // A row's digest is a sum over its cells, so a plain sum of those would miss two rows that trade a cell.
    let scramble = |digest: u64| twox_hash::XxHash3_64::oneshot(&digest.to_le_bytes());
    Batch::of_records(batches.to_vec(), 0, &[]).into_iter().flat_map(of_batch).map(scramble).collect()
}
