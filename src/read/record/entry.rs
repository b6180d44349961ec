//! A reading on its way into the record: its keys, its labels, and the snapshot that it becomes.

use anyhow::{Context, Result};

use super::changed_cells::ChangedCells;
use super::labels::{self, RecordedLabels};
use super::log::{Cursor, Head, Position, Record};
use super::side_tables::RecordedSideTables;
use super::snapshot::{Index, Part, PendingCells, Tombstone};
use crate::array;
use crate::atomic_file::{self, Durability};
use crate::data::{Dataset, RecordId, RowKey};
use crate::read::convert::LedgerRows;
use crate::read::mapping::{Mapping, RowOrder};
use crate::read::notes::Notes;
use crate::read::table::Table;

/// A log of so many changes goes into the next snapshot, even if nothing else has changed.
const LONG_LOG: u32 = 1000;

/// Nothing is saved until [`Entry::commit`].
pub struct Entry {
    pub record: RecordId,
    /// For each row of the source's tables, and then of the history's.
    pub(super) keys: Vec<RowKey>,
    pub(super) last_serial: u32,
    pub(super) parts: Vec<Vec<Part>>,
    pub(super) cells: PendingCells,
    pub(super) tombstones: Vec<Tombstone>,
    pub(super) earlier: Option<(Head, Mapping, RecordedLabels)>,
    pub(super) labels: RecordedLabels,
    pub(super) side_tables: RecordedSideTables,
    pub changed_cells: ChangedCells,
    /// Whether the fate of some rows is left to the next reading of the whole source.
    pub has_undecided_rows: bool,
    /// Whether rows of the history share ids, so that it matters which file each came in.
    pub has_shared_ids: bool,
    pub(super) has_removed_rows: bool,
    pub(super) drops_history: bool,
}

impl Entry {
    /// Counts what a later export says otherwise about the rows that it gives again. `table` has a row for each of
    /// `rows`. It must come before [`Self::give_keys`], since a row that has its key was counted when it got it.
    pub fn count_changes(&mut self, table: &Table, rows: &LedgerRows, replaced: &[(usize, usize)]) {
        let fresh = replaced.iter().filter(|&&(_, newer)| self.keys[rows.origin(newer)] == RowKey::NONE);
        self.changed_cells
            .compare_rows(&Vec::from_iter(fresh.map(|&(older, newer)| [(table, older), (table, newer)])));
    }

    /// A key for each of the converted rows. A row that gives way to another hands its key on, and leaves the record.
    pub fn give_keys(
        &mut self,
        rows: &LedgerRows,
        replaced: &[(usize, usize)],
        withdrawn: &[usize],
    ) -> Result<Vec<RowKey>> {
        let mut is_left_out = vec![false; self.keys.len()];
        let origins = replaced.iter().map(|&(older, newer)| (rows.origin(older), rows.origin(newer)));
        for (older, newer) in origins.filter(|(older, newer)| older != newer) {
            let given = [std::mem::replace(&mut self.keys[older], RowKey::NONE), self.keys[newer]];
            self.keys[newer] =
                given.into_iter().filter(|&key| key != RowKey::NONE).min().unwrap_or(RowKey::NONE);
            is_left_out[older] = true;
        }
        withdrawn.iter().for_each(|&row| is_left_out[rows.origin(row)] = true);
        for (key, is_left_out) in self.keys.iter_mut().zip(is_left_out) {
            if is_left_out {
                *key = RowKey::NONE;
            } else if *key == RowKey::NONE {
                self.last_serial =
                    self.last_serial.checked_add(1).context("the record has given all its keys")?;
                *key = RowKey::new(self.record, self.last_serial);
                self.changed_cells.new_rows += usize::from(self.earlier.is_some());
            }
        }
        let mut ordinal = 0;
        let key = |row: usize| {
            ordinal = if row > 0 && rows.origin(row - 1) == rows.origin(row) { ordinal + 1 } else { 0 };
            self.keys[rows.origin(row)].with_ordinal(ordinal)
        };
        Ok((0..rows.count()).map(key).collect())
    }

    /// Gives the data the labels that the record has for its rows, and notes those for the next snapshot.
    pub fn settle_labels(&mut self, data: &mut Dataset, mapping: &Mapping, notes: &mut Notes) {
        if let Some((head, earlier_mapping, labels)) = &self.earlier {
            let labels = match labels::have_same_meaning(earlier_mapping, mapping) {
                true if self.drops_history => {
                    &labels.retaining(data, |then, read| !then.is_withdrawn_by(read))
                }
                true => labels,
                false => &labels.retaining(data, |then, _| then.is_posted()),
            };
            notes.extend(
                labels.carry_over(data, &head.cursor, |key| {
                    key.serial() > head.last_serial && !key.is_served()
                }),
            );
        }
        self.labels = RecordedLabels::of(data);
    }

    /// The recorded tables of accounts, for the source's to be matched with.
    pub fn side_tables(&mut self, mapping: &Mapping) -> &mut RecordedSideTables {
        self.side_tables.is_erasing = self.erases_cells(mapping);
        &mut self.side_tables
    }

    /// Whether the record has cells that it will no longer have, and of which no copy may stay.
    pub fn erases_cells(&self, mapping: &Mapping) -> bool {
        let ignores_more =
            |(_, earlier, _): &(Head, Mapping, _)| !mapping.ignored().is_subset(&earlier.ignored());
        self.has_removed_rows || self.drops_history || self.earlier.as_ref().is_some_and(ignores_more)
    }

    /// Makes it the record's snapshot, unless the record says all this already.
    pub fn commit(self, record: &Record, mapping: &Mapping, cursor: Cursor) -> Result<Head> {
        let heads = record.heads()?;
        let erases_cells = self.erases_cells(mapping);
        let (cells, layouts) =
            self.cells.finish().with_context(|| format!("cannot write in {}", record.folder.display()))?;
        record.save_side_tables(self.record, self.side_tables)?;
        if let Some((head, earlier_mapping, labels)) = self.earlier {
            let is_current = head.position == heads[0].position && head.position.changes < LONG_LOG;
            let has_same_source = cursor.source.is_some() && head.cursor.source == cursor.source;
            let has_same_rows = head.last_serial == self.last_serial && !erases_cells;
            let is_decided_alike =
                head.cursor.conventions == cursor.conventions && labels.is_of_same_kind(&self.labels);
            if is_current
                && has_same_source
                && has_same_rows
                && is_decided_alike
                && earlier_mapping.roles_alone() == mapping.roles_alone()
            {
                return Ok(head);
            }
        }
        let snapshot = heads.first().map_or(1, |latest| latest.position.snapshot + 1);
        let parts = self.parts.into_iter().map(|mut parts| {
            parts.retain(|part| part.rows > 0);
            if self.has_shared_ids { parts } else { merged(parts, mapping) }
        });
        let index = Index {
            mapping: mapping.clone(),
            tables: layouts.into_iter().zip(parts).collect(),
            keys: self.keys.into(),
            tombstones: self.tombstones.into(),
            labels: self.labels,
        };
        cells.persist(record.snapshot_file("cells", snapshot))?;
        atomic_file::write(&record.snapshot_file("index", snapshot), Durability::Durably, |out| {
            array::pack(&index, out)
        })?;
        let head = Head {
            position: Position { record: self.record, snapshot, changes: 0 },
            last_serial: self.last_serial,
            has_tombstones: !index.tombstones.is_empty(),
            cursor,
        };
        record.switch_to(&head, self.drops_history)?;
        Ok(head)
    }
}

/// A source that is rotated often would otherwise leave a part each time.
fn merged(mut parts: Vec<Part>, mapping: &Mapping) -> Vec<Part> {
    let some_run_backwards = mapping.ledgers().any(|table| table.order == Some(RowOrder::NewestFirst));
    parts.dedup_by(|later, earlier| {
        let is_alike = (&later.source, &later.file, later.is_history)
            == (&earlier.source, &earlier.file, earlier.is_history);
        let can_join = is_alike && !some_run_backwards && later.file.order != Some(RowOrder::NewestFirst);
        earlier.rows += if can_join { later.rows } else { 0 };
        can_join
    });
    parts
}
