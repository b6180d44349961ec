//! Finds the record that a reading of the whole source continues, and settles which of its other rows stay.

use anyhow::Result;
use hashbrown::HashMap;

use super::cells::stored_columns;
use super::changed_cells::ChangedCells;
use super::comparison::{Comparison, Missing, compare, mapping_of};
use super::entry::Entry;
use super::labels::RecordedLabels;
use super::log::Record;
use super::missing::{self, Fate};
use super::side_tables::RecordedSideTables;
use super::snapshot::{Part, PendingCells, Recorded, RecordedTable, Tombstone};
use crate::data::{Note, RecordId, RowKey, Topic, large_from};
use crate::read::mapping::{Mapping, TableKind};
use crate::read::names;
use crate::read::notes::Notes;
use crate::read::propose::{MappedTable, Proposer};
use crate::read::setting::Setting;
use crate::text::{count, counted};

/// So many records of earlier data at the same place are tried, before the source counts as new data.
const MOST_RECORDS_TRIED: usize = 4;

/// Gives the tables of the rows that only the record still has. `None` for a new ledger that is too large to keep.
pub fn reconcile(
    record: &Record,
    source: &[MappedTable],
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Option<(Entry, Vec<MappedTable>)>> {
    let rows: usize = source.iter().map(|mapped| mapped.table.rows()).sum();
    let heads = record.heads()?;
    let drops_history = proposer.options.transient.drops_history;
    let mut found = None;
    for head in heads.iter().take(MOST_RECORDS_TRIED) {
        proposer.access.progress.stage("Comparing with the record", 1);
        let mut recorded = record.load(head.clone())?;
        found = compare(&mut recorded, source, proposer).map(|comparison| (recorded, comparison));
        if found.is_some() {
            break;
        }
    }
    if found.is_none() && rows > large_from() {
        return Ok(None);
    }
    let set_aside = heads.len() - usize::from(found.is_some());
    if set_aside > 0 && !drops_history {
        let text = "other data has lain at this place, and is kept apart in case it returns; --drop-history deletes it";
        notes.extend([Note { notice: found.is_none(), ..Note::fact(Topic::news("other data"), text) }]);
    }

    let mut parts =
        Vec::from_iter(source.iter().map(|mapped| Part::all_of(&mapped.table, &proposer.mapping)));
    let mut keys = vec![RowKey::NONE; rows];
    let mut history = Vec::new();
    let mut tombstones = Vec::new();
    let (mut has_undecided_rows, mut has_removed_rows) = (false, false);
    let mut earlier = None;
    let mut changed_cells = ChangedCells::default();
    if let Some((recorded, mut comparison)) = found {
        decide(&mut comparison, &recorded, source, proposer, notes);
        let has_fate = |fate: Fate| comparison.missing.iter().any(|row| row.fate == fate);
        (has_undecided_rows, has_removed_rows) = (has_fate(Fate::Undecided), has_fate(Fate::Removed));
        let tombstone = |row: &Missing| {
            let digest = row.facts.lasting_digest().filter(|_| row.fate == Fate::Removed)?;
            Some(Tombstone { key: recorded.tables[row.table].keys[row.row], digest })
        };
        tombstones = recorded
            .tombstones
            .iter()
            .copied()
            .chain(comparison.missing.iter().filter_map(tombstone))
            .collect();
        keys = comparison.keys;
        changed_cells = comparison.changed_cells;
        for kept in kept_tables(&recorded, &comparison.missing) {
            kept.describe_files(&mut proposer.mapping);
            proposer
                .recorded_files
                .extend((0..kept.parts.len()).map(|part| kept.table.sheet.source(part).name.clone()));
            if proposer.stated_place(&kept.table.header(), "", TableKind::Transfers).is_none() {
                proposer.mapping.tables.extend(mapping_of(&kept.table, &recorded.mapping).cloned());
            }
            history.push(proposer.map_ledger(kept.table, true)?);
            parts.push(kept.parts);
            keys.extend(kept.keys);
        }
        earlier = Some((recorded.head, recorded.mapping, recorded.labels));
    }
    let columns =
        |mapped: &MappedTable| stored_columns(&mapped.table, &proposer.mapping.tables[mapped.place]);
    let side_tables = match earlier.as_ref().filter(|_| !drops_history) {
        Some((head, ..)) => record.side_tables(head.position.record, &head.cursor)?,
        None => RecordedSideTables { has_changed: drops_history, ..RecordedSideTables::default() },
    };
    let entry = Entry {
        side_tables,
        changed_cells,
        record: earlier.as_ref().map_or_else(RecordId::random, |(head, ..)| head.position.record),
        last_serial: earlier.as_ref().map_or(0, |(head, ..)| head.last_serial),
        cells: PendingCells::write(record, source.iter().chain(&history).map(columns).collect())?,
        labels: RecordedLabels::default(),
        keys,
        parts,
        tombstones,
        earlier,
        has_undecided_rows,
        has_shared_ids: false,
        has_removed_rows,
        drops_history,
    };
    Ok(Some((entry, history)))
}

/// Applies what the user has said about the missing rows, or asks, and tells what has become of them.
fn decide(
    comparison: &mut Comparison,
    recorded: &Recorded,
    source: &[MappedTable],
    proposer: &mut Proposer,
    notes: &mut Notes,
) {
    let Comparison { keys, missing, corrected, clock, .. } = comparison;
    let part_of =
        |row: &Missing| &recorded.tables[row.table].parts[recorded.tables[row.table].table.part_of(row.row)];
    let still_there = keys.iter().filter(|&&key| key != RowKey::NONE).count();
    let is_dropped = |row: &Missing| {
        let is_skipped = proposer.mapping.file(&part_of(row).source).is_some_and(|file| file.skip);
        let is_other_table = proposer.mapping.ledger != recorded.mapping.ledger && !part_of(row).is_history;
        proposer.options.transient.drops_history || is_skipped || is_other_table
    };
    let (dropped, others): (Vec<&mut Missing>, Vec<&mut Missing>) =
        missing.iter_mut().partition(|row| is_dropped(row));
    dropped.into_iter().for_each(|row| row.fate = Fate::Removed);
    let removed = Vec::from_iter(others.into_iter().filter(|row| row.fate == Fate::Removed));
    let question = removed.first().zip(source.first()).and_then(|(first, mapped)| {
        let example = match first.facts.time {
            time if time.is_nan() => format!("in {}", part_of(first).source),
            time => format!("of {}", clock.show(time)),
        };
        missing::question(&mapped.table.sheet.file_name(), removed.len(), still_there, &example)
    });
    let fate = match (proposer.edits().get(Setting::Missing), question) {
        (Some("keep"), _) => Fate::History,
        (None, Some(question)) => {
            proposer.ask(question);
            Fate::Undecided
        }
        _ => Fate::Removed,
    };
    let vanished = if fate == Fate::Removed { removed.len() } else { 0 };
    removed.into_iter().for_each(|row| row.fate = fate);

    let gone = missing.iter().filter(|row| row.fate == Fate::Removed).count();
    if keys.len() > still_there || gone > 0 {
        notes.fact(
            "since last read",
            format!("{} new, {} gone", counted(keys.len() - still_there, "row"), count(gone)),
        );
    }
    notes.extend(corrected.take());
    let handling =
        "[row has|rows have] left the source, and so the queue; alerts, verdicts and cases return with a row";
    notes.tally(Topic::news("removed"), vanished, handling);
    let kept = missing.iter().filter(|row| row.fate != Fate::Removed);
    let served = kept.clone().filter(|row| part_of(row).is_served()).count();
    let handling = "[payment that was served has|payments that were served have] not come from the source";
    notes.extend(Note::tally("served", served, handling).map(Note::into_fact));
    let kept = kept.filter(|row| !part_of(row).is_served());
    let handling = "[row that the source no longer has is|rows that the source no longer has are] kept; --drop-history deletes them";
    let is_news = kept.clone().any(|row| !part_of(row).is_history);
    notes.extend(
        Note::tally(Topic::news("history"), kept.count(), handling)
            .map(|note| Note { notice: is_news, ..note }),
    );
}

/// The rows that stay although the source lacks them, in one table for each kind of export.
fn kept_tables(recorded: &Recorded, missing: &[Missing]) -> Vec<RecordedTable> {
    let mut kept: Vec<RecordedTable> = Vec::new();
    let mut groups: HashMap<(usize, bool), Vec<usize>> = HashMap::new();
    for row in missing.iter().filter(|row| row.fate != Fate::Removed) {
        groups.entry((row.table, row.fate == Fate::History)).or_default().push(row.row);
    }
    // The rows that have been history for longest come first.
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|&((table, is_history), _)| {
        (!recorded.tables[table].parts[0].is_history, !is_history, table)
    });
    for ((place, is_history), rows) in groups {
        let whole = &recorded.tables[place];
        let table = whole.table.gather(&rows);
        let counted = Part::all_of(&table, &Mapping::default()).into_iter().zip(&whole.parts);
        let parts =
            Vec::from_iter(counted.map(|(own, part)| Part { rows: own.rows, is_history, ..part.clone() }));
        let keys = Vec::from_iter(rows.iter().map(|&row| whole.keys[row]));
        match kept
            .iter_mut()
            .find(|earlier| names::compare(&earlier.table.header(), &table.header()) == (0, 0))
        {
            Some(earlier) => {
                earlier.table.append(table);
                earlier.parts.extend(parts);
                earlier.keys.extend(keys);
            }
            None => kept.push(RecordedTable { table, parts, keys }),
        }
    }
    kept
}
