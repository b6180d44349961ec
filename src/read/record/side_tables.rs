//! The rows of the tables of accounts, each with the time until which it held.
//!
//! A source can only be asked for such a table as a whole, so the record keeps them in one file, which is replaced
//! when a row has come or changed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::{ArrayRef, Float64Array, TimestampSecondArray};
use serde::{Deserialize, Serialize};

use super::cells::{self, CellLayout};
use super::log::{Cursor, Record, unreadable};
use crate::array::{self, Array};
use crate::atomic_file::{self, Durability};
use crate::data::{Clock, RecordId};
use crate::read::column::RawColumn;
use crate::read::mapping::{CellFormat, TableMapping};

const FILE_PREFIX: &str = "accounts-";

pub struct RecordedSideTable {
    pub name: String,
    /// That of `until`, if the ledger has times.
    pub clock: Option<Clock>,
    pub cells: Vec<RawColumn>,
    /// Those that the cells were last read in.
    pub formats: BTreeMap<String, CellFormat>,
    /// For each row, the last moment at which it held; infinite for an account's latest row.
    pub until: Array<f64>,
}

/// All that one record has of such tables.
#[derive(Default)]
pub struct RecordedSideTables {
    pub tables: Vec<RecordedSideTable>,
    /// The ledger's present when the source was last read. What has changed since counts from after then.
    pub last_present: Option<f64>,
    /// Whether rows or columns are leaving the record, so that nothing which only they needed may stay.
    pub is_erasing: bool,
    pub has_changed: bool,
}

impl RecordedSideTables {
    /// A table that the source lacks may be missing only for the moment in which it is replaced, so it stays unless
    /// the record is being erased.
    pub fn erase_all_but(&mut self, names: &[String]) {
        let before = self.tables.len();
        self.tables.retain(|table| !self.is_erasing || names.contains(&table.name));
        self.has_changed |= self.tables.len() < before;
    }
}

#[derive(Serialize, Deserialize)]
struct StoredTable {
    name: String,
    clock: Option<Clock>,
    formats: BTreeMap<String, CellFormat>,
    layout: CellLayout,
    bytes: Array<u8>,
    until: Array<f64>,
}

impl RecordedSideTable {
    /// Where the source has gone over to another decimal mark or order of dates, which these cells do not fit, they
    /// become values that need no format.
    pub fn cells_for(self, mapping: &TableMapping) -> Vec<RawColumn> {
        let readable = |column: RawColumn| {
            let formats = self.formats.get(&column.name).zip(mapping.format_of(&column.name));
            let fitting =
                |format: &CellFormat| column.written_cells().filter(|cell| format.fits(cell)).count();
            match formats {
                Some((then, now)) if then != now && fitting(now) < fitting(then) => parsed(&column, then),
                _ => column,
            }
        };
        self.cells.into_iter().map(readable).collect()
    }
}

fn parsed(column: &RawColumn, format: &CellFormat) -> RawColumn {
    let parse = |cell: &str| match format {
        CellFormat::Number(_) => format.number(cell),
        _ => format.moment(cell).map(|moment| moment.seconds),
    };
    let values = column.parse(|_, value| value, |cell| parse(cell).unwrap_or(f64::NAN));
    let values = values.into_iter().map(|value| Some(value).filter(|value| !value.is_nan()));
    let array: ArrayRef = match format {
        CellFormat::Text => return column.clone(),
        CellFormat::Number(_) => Arc::new(Float64Array::from_iter(values)),
        _ => Arc::new(TimestampSecondArray::from_iter(values.map(|seconds| Some(seconds? as i64)))),
    };
    let mut parsed = RawColumn::new(&column.name, 0);
    parsed.push(array);
    parsed
}

impl Record {
    fn side_tables_file(&self, record: RecordId) -> PathBuf {
        self.folder.join(format!("{FILE_PREFIX}{}", record.0))
    }

    /// `last_read` is the cursor of the last reading.
    pub fn side_tables(&self, record: RecordId, last_read: &Cursor) -> Result<RecordedSideTables> {
        let path = self.side_tables_file(record);
        let table = |StoredTable { name, clock, formats, layout, bytes, until }| {
            Ok(RecordedSideTable { name, clock, formats, cells: cells::read(&layout, &bytes)?, until })
        };
        let load = || array::unpack::<Vec<_>>(&File::open(&path)?)?.into_iter().map(table).collect();
        let tables: Result<_> = if path.exists() { load() } else { Ok(Vec::new()) };
        Ok(RecordedSideTables {
            tables: tables.map_err(|error| unreadable(error, &self.folder))?,
            last_present: last_read.present,
            ..RecordedSideTables::default()
        })
    }

    /// They are on the disk when this returns.
    pub fn save_side_tables(&self, record: RecordId, sides: RecordedSideTables) -> Result<()> {
        if !sides.has_changed {
            return Ok(());
        }
        let stored = |RecordedSideTable { name, clock, formats, cells, until }| {
            let mut bytes = Vec::new();
            let layout = cells::write(cells, &mut bytes, &mut 0)?;
            Ok(StoredTable { name, clock, formats, layout, bytes: bytes.into(), until })
        };
        let tables = sides.tables.into_iter().map(stored).collect::<Result<Vec<_>>>()?;
        let path = self.side_tables_file(record);
        let written = atomic_file::write(&path, Durability::Durably, |out| array::pack(&tables, out));
        written.map(drop).with_context(|| format!("cannot write in {}", self.folder.display()))
    }
}

/// The files of all records in this folder.
pub(super) fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, RecordId)> {
    let of_record = |entry: fs::DirEntry| {
        let record = entry.file_name().to_str()?.strip_prefix(FILE_PREFIX)?.parse().ok()?;
        Some((entry.path(), RecordId(record)))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(of_record)
}
