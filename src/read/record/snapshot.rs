//! The record's rows at one time: a file of their cells, and an index with all else.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::cells::{self, CellLayout};
use super::change::Change;
use super::labels::RecordedLabels;
use super::log::{Head, Position, Record, unreadable};
use crate::array::{self, Array};
use crate::atomic_file;
use crate::data::RowKey;
use crate::read::column::RawColumn;
use crate::read::mapping::{FileMapping, Mapping};
use crate::read::served;
use crate::read::source::Source;
use crate::read::table::Table;

#[derive(Serialize, Deserialize)]
pub struct Index {
    /// The one that the rows were last read by.
    pub mapping: Mapping,
    pub tables: Vec<(CellLayout, Vec<Part>)>,
    /// For all rows of all tables. A row that repeats another has none, and is no part of the record.
    pub keys: Array<RowKey>,
    pub tombstones: Array<Tombstone>,
    pub labels: RecordedLabels,
}

/// Some rows that one file has supplied.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub source: String,
    pub rows: usize,
    /// What differed in that file from the others of its table.
    pub file: FileMapping,
    /// Whether the source has moved on from them. Only `--drop-history` removes such rows.
    pub is_history: bool,
}

/// All that is left of a removed row. If it returns, it gets its key back.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tombstone {
    pub key: RowKey,
    pub digest: u64,
}

pub struct RecordedTable {
    /// Its parts have names of their own, which no file has.
    pub table: Table,
    pub parts: Vec<Part>,
    pub keys: Vec<RowKey>,
}

/// All that a record holds at its head.
pub struct Recorded {
    pub head: Head,
    pub mapping: Mapping,
    pub tables: Vec<RecordedTable>,
    pub tombstones: Vec<Tombstone>,
    pub labels: RecordedLabels,
}

impl Part {
    pub fn of(source: &Source, rows: usize, mapping: &Mapping) -> Self {
        let stated = mapping.file(&source.name).cloned().unwrap_or_default();
        let file = FileMapping {
            encoding: None,
            separator: None,
            quote: None,
            header_line: None,
            no_header: false,
            footer: None,
            ..stated
        };
        Self { source: source.name.clone(), rows, file, is_history: served::is_source(&source.name) }
    }

    pub fn is_served(&self) -> bool {
        served::is_source(&self.source)
    }

    /// One for each part of a table, whether or not it has rows.
    pub fn all_of(table: &Table, mapping: &Mapping) -> Vec<Self> {
        let rows = |part: usize| table.places().rows_before(part + 1) - table.places().rows_before(part);
        (0..table.sheet.part_count())
            .map(|part| Self::of(table.sheet.source(part), rows(part), mapping))
            .collect()
    }
}

impl RecordedTable {
    /// `first` is the number of its first part among all of the record's.
    fn new(columns: Vec<RawColumn>, parts: Vec<Part>, keys: Vec<RowKey>, first: usize) -> Self {
        let source = |(number, part): (usize, &Part)| {
            (
                Source::of_rows(&format!("{} (recorded part {})", part.source, number + 1), Vec::new(), true),
                part.rows,
            )
        };
        Self { table: Table::of_columns(columns, (first..).zip(&parts).map(source).collect()), parts, keys }
    }

    /// Tells a mapping how each of its parts is written.
    pub fn describe_files(&self, mapping: &mut Mapping) {
        for (place, part) in self.parts.iter().enumerate() {
            mapping.files.insert(self.table.sheet.source(place).name.clone(), part.file.clone());
        }
    }
}

impl Record {
    /// Whether a row with one of these [lasting digests](super::matching::RowFacts::lasting_digest) has been removed.
    pub fn has_removed_any(&self, head: &Head, digests: impl Iterator<Item = u64>) -> Result<bool> {
        if !head.has_tombstones {
            return Ok(false);
        }
        let digests: HashSet<u64> = digests.collect();
        let index: Index = array::unpack(&File::open(self.snapshot_file("index", head.position.snapshot))?)?;
        Ok(index.tombstones.iter().any(|tombstone| digests.contains(&tombstone.digest)))
    }

    pub(super) fn load(&self, head: Head) -> Result<Recorded> {
        let changes = self.changes_after(Position { changes: 0, ..head.position })?;
        let [index, cells] = ["index", "cells"].map(|kind| self.snapshot_file(kind, head.position.snapshot));
        let load = || {
            let Index { mapping, tables: stored, keys, tombstones, mut labels } =
                array::unpack(&File::open(index)?)?;
            let cells = Array::of_file(&File::open(cells)?)?;
            let logged = Change::latest_rows(&changes);
            let entries = logged.iter().flat_map(|(_, entries)| entries);
            let replaced: HashSet<RowKey> = entries.map(|entry| entry.key).collect();
            let mut keys = keys.iter().map(|key| if replaced.contains(key) { RowKey::NONE } else { *key });

            let mut tables: Vec<RecordedTable> = Vec::new();
            let mut add = |columns, parts, keys| {
                let first = tables.iter().map(|table| table.parts.len()).sum();
                tables.push(RecordedTable::new(columns, parts, keys, first));
            };
            for (layout, parts) in stored {
                let own_keys = keys.by_ref().take(parts.iter().map(|part| part.rows).sum()).collect();
                add(cells::read(&layout, &cells)?, parts, own_keys);
            }
            if let Some((table, entries)) = logged {
                let parts = Part::all_of(&table, &mapping);
                add(table.columns, parts, entries.iter().map(|entry| entry.key).collect());
            }
            labels.take_in(&changes);
            Ok(Recorded { head, mapping, tables, tombstones: tombstones.to_vec(), labels })
        };
        load().map_err(|error| unreadable(error, &self.folder))
    }
}

/// The cells of a new snapshot, which are written while the reading goes on.
pub struct PendingCells(JoinHandle<Result<(NamedTempFile, Vec<CellLayout>)>>);

impl PendingCells {
    pub fn write(record: &Record, tables: Vec<Vec<RawColumn>>) -> Result<Self> {
        let file = atomic_file::unfinished_in(&record.folder)
            .with_context(|| format!("cannot write in {}", record.folder.display()))?;
        Ok(Self(std::thread::spawn(move || {
            let mut out = BufWriter::new(file.as_file());
            let mut offset = 0;
            let layouts = tables.into_iter().map(|columns| cells::write(columns, &mut out, &mut offset));
            let layouts = layouts.collect::<Result<_>>()?;
            out.flush()?;
            drop(out);
            file.as_file().sync_all()?;
            Ok((file, layouts))
        })))
    }

    pub fn finish(self) -> Result<(NamedTempFile, Vec<CellLayout>)> {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
