//! How much of each of a ledger's files has been read, so that the next reading can begin there.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::data::RowPlacement;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// With all links resolved.
    pub path: PathBuf,
    /// In bytes, of the text as UTF-8 or of a Parquet file.
    pub length: usize,
    pub digest: u64,
    pub rows: usize,
    /// Whether its last line has no end, and so may go on.
    pub is_open: bool,
}

/// Where the new rows lie. `None` unless they all come after the old ones: in the last file, or in further files.
pub fn placement(before: &[Extent], now: &[Extent]) -> Option<RowPlacement> {
    let (last, earlier) = before.split_last()?;
    let is_appended = now.starts_with(earlier) && now.get(earlier.len())?.path == last.path;
    let rows_before: usize = before.iter().map(|extent| extent.rows).sum();
    let twins_from = if now.len() == before.len() { rows_before - last.rows } else { rows_before };
    is_appended.then_some(RowPlacement { rows_before: rows_before as u32, twins_from: twins_from as u32 })
}
