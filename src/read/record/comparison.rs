//! Finds which of the source's rows a record has, and which of the record's rows the source lacks.

use std::cell::LazyCell;

use hashbrown::HashSet;

use super::cells::stored_columns;
use super::changed_cells::ChangedCells;
use super::matching::{self, RowFacts, corrections_notice, match_rows, pair_up};
use super::missing::{Coverage, Fate};
use super::snapshot::Recorded;
use crate::data::{Clock, Note, RowKey};
use crate::read::column::row_digests;
use crate::read::convert::Converter;
use crate::read::mapping::{Mapping, TableMapping};
use crate::read::names;
use crate::read::notes::Notes;
use crate::read::propose::{MappedTable, Proposer};
use crate::read::table::Table;

/// A recorded row that the source lacks.
pub(super) struct Missing {
    pub(super) table: usize,
    pub(super) row: usize,
    pub(super) facts: RowFacts,
    pub(super) fate: Fate,
}

/// How the source's rows relate to a record's.
pub(super) struct Comparison {
    /// For each of the source's rows, the key that it has had.
    pub(super) keys: Vec<RowKey>,
    pub(super) missing: Vec<Missing>,
    pub(super) corrected: Option<Note>,
    pub(super) clock: Clock,
    /// The record's counts, with this reading's added.
    pub(super) changed_cells: ChangedCells,
}

pub(super) fn mapping_of<'a>(table: &Table, mapping: &'a Mapping) -> Option<&'a TableMapping> {
    let header = table.header();
    let has_parties = |own: &&TableMapping| {
        own.parties()
            .into_iter()
            .flatten()
            .flat_map(|party| &party.column)
            .all(|name| table.column(name).is_some())
    };
    let alike = mapping
        .ledgers()
        .filter(has_parties)
        .filter(|own| header.iter().any(|name| own.header.contains(name)));
    alike.min_by_key(|own| names::compare(&own.header, &header))
}

/// `None` if the source is other data.
pub(super) fn compare(
    recorded: &mut Recorded,
    source: &[MappedTable],
    proposer: &Proposer,
) -> Option<Comparison> {
    let mut all = proposer.mapping.clone();
    recorded.tables.iter().for_each(|table| table.describe_files(&mut all));
    let unknown = TableMapping::default();
    let old_mapping =
        |table: &Table| mapping_of(table, &all).or(mapping_of(table, &recorded.mapping)).unwrap_or(&unknown);
    let old_tables = Vec::from_iter(recorded.tables.iter().map(|own| (&own.table, old_mapping(&own.table))));
    let new_tables =
        Vec::from_iter(source.iter().map(|own| (&own.table, &proposer.mapping.tables[own.place])));
    let old_keys = Vec::from_iter(recorded.tables.iter().flat_map(|table| table.keys.iter().copied()));

    // Most rows are just as they were, and only the others need a meaning.
    let (mut keys, old_rest) = match_cells(&old_tables, &old_keys, &new_tables);
    let new_rest = Vec::from_iter((0..keys.len()).filter(|&row| keys[row] == RowKey::NONE));
    let mut shares_rows = new_rest.len() < keys.len();
    let mut changed_cells = recorded.head.cursor.changed_cells.clone();
    if old_rest.is_empty() && (recorded.tombstones.is_empty() || new_rest.is_empty()) {
        return Some(Comparison {
            keys,
            missing: Vec::new(),
            corrected: None,
            clock: Clock::Ticks,
            changed_cells,
        });
    }
    let old = facts_of(&old_tables, &old_rest, &all);
    let new = facts_of(&new_tables, &new_rest, &all);
    let coverage = coverage_of(source, proposer);
    let origins = match_rows(&old, &new, coverage.clock, |time| coverage.covers(time, shares_rows));
    let mut is_missing = vec![true; old.len()];
    let mut corrected = Vec::new();
    let mut versions = Vec::new();
    for (row, origin) in origins.iter().enumerate().filter_map(|(row, origin)| Some((row, (*origin)?))) {
        keys[new_rest[row]] = old_keys[old_rest[origin]];
        is_missing[origin] = false;
        corrected.extend((!old[origin].has_content_of(&new[row])).then_some(new_rest[row]));
        let (table, old_row) = locate(&old_tables, old_rest[origin]);
        // What a request has left out is no column that changes.
        if recorded.tables[table].parts[old_tables[table].0.part_of(old_row)].is_served() {
            continue;
        }
        versions.push([(&old_tables, old_rest[origin]), (&new_tables, new_rest[row])].map(
            |(tables, row)| {
                let (table, row) = locate(tables, row);
                (tables[table].0, row)
            },
        ));
    }
    changed_cells.compare_rows(&versions);
    let buried = recorded.tombstones.iter().map(|tombstone| tombstone.digest).enumerate();
    let unmatched = (0..new.len()).filter(|&row| origins[row].is_none());
    let returned =
        pair_up(buried, unmatched.filter_map(|row| Some((new_rest[row], new[row].lasting_digest()?))));
    shares_rows |= is_missing.contains(&false);
    if !(shares_rows || !returned.is_empty() || keys.is_empty() || coverage.has_same_parties(&old, &new)) {
        return None;
    }

    let part_of = |row: usize| {
        let (table, row) = locate(&old_tables, old_rest[row]);
        &recorded.tables[table].parts[old_tables[table].0.part_of(row)]
    };
    let mut lacking = Vec::from_iter((0..old.len()).filter(|&row| is_missing[row]));
    // A payment may be served just after the source has supplied it, and the record then has it twice.
    let supplied_ids = LazyCell::new(|| id_digests(&new_tables));
    lacking.retain(|&row| !(part_of(row).is_served() && old[row].has_id_among(&supplied_ids)));
    let is_history = |&row: &usize| part_of(row).is_history;
    let supplied = Vec::from_iter(lacking.iter().filter(|row| !is_history(row)).map(|&row| old[row].time));
    let mut fates = coverage.fates(&supplied, shares_rows).into_iter();
    let missing = lacking.iter().map(|rest| {
        let (table, row) = locate(&old_tables, old_rest[*rest]);
        let fate = if is_history(rest) { None } else { fates.next() };
        Missing { table, row, facts: old[*rest], fate: fate.unwrap_or(Fate::History) }
    });
    let missing = missing.collect();
    let corrected = corrected.first().and_then(|&first| {
        let (table, row) = locate(&new_tables, first);
        corrections_notice(corrected.len(), &format!("in {}", new_tables[table].0.locate(row)))
    });
    for (tombstone, row) in returned {
        keys[row] = std::mem::replace(&mut recorded.tombstones[tombstone].key, RowKey::NONE);
    }
    recorded.tombstones.retain(|tombstone| tombstone.key != RowKey::NONE);
    Some(Comparison { keys, missing, corrected, clock: coverage.clock, changed_cells })
}

fn id_digests(tables: &Tables) -> HashSet<u64> {
    let columns = tables.iter().filter_map(|(table, mapping)| table.column(mapping.id.get()?));
    columns.flat_map(|column| column.texts().iter().map(matching::digest)).collect()
}

type Tables<'a> = [(&'a Table, &'a TableMapping)];

/// The table that a row is in, where all tables' rows are counted through, and its place there.
fn locate(tables: &Tables, mut row: usize) -> (usize, usize) {
    let mut table = 0;
    while row >= tables[table].0.rows() {
        row -= tables[table].0.rows();
        table += 1;
    }
    (table, row)
}

/// The keys of the new rows that have all the cells of an old one, and the old rows that are left.
fn match_cells(old: &Tables, old_keys: &[RowKey], new: &Tables) -> (Vec<RowKey>, Vec<usize>) {
    let digests = |tables: &Tables| {
        Vec::from_iter(
            tables
                .iter()
                .flat_map(|(table, mapping)| row_digests(&stored_columns(table, mapping), table.rows())),
        )
    };
    let (old, new) = (digests(old), digests(new));
    let mut rest = Vec::from_iter((0..old.len()).filter(|&row| old_keys[row] != RowKey::NONE));
    let in_place = rest.iter().zip(&new).take_while(|&(&row, digest)| old[row] == *digest).count();
    let mut keys = Vec::from_iter(rest.drain(..in_place).map(|row| old_keys[row]));
    keys.resize(new.len(), RowKey::NONE);
    let mut is_matched = vec![false; old.len()];
    for (then, now) in
        pair_up(rest.iter().map(|&row| (row, old[row])), new.into_iter().enumerate().skip(in_place))
    {
        keys[now] = old_keys[then];
        is_matched[then] = true;
    }
    rest.retain(|&row| !is_matched[row]);
    (keys, rest)
}

/// `rows` ascend, and are counted through all tables.
fn facts_of(tables: &Tables, mut rows: &[usize], all: &Mapping) -> Vec<RowFacts> {
    let mut facts = Vec::new();
    let mut first = 0;
    for &(table, mapping) in tables {
        let own =
            rows.split_off(..rows.partition_point(|&row| row < first + table.rows())).unwrap_or_default();
        if !own.is_empty() {
            let table = &table.gather(&Vec::from_iter(own.iter().map(|row| row - first)));
            facts.extend(RowFacts::of_table(Converter { table, mapping, all, settled: Some(mapping) }));
        }
        first += table.rows();
    }
    facts
}

fn coverage_of(source: &[MappedTable], proposer: &Proposer) -> Coverage {
    let times_of = |mapped| {
        let converter = proposer.converter(mapped);
        Converter { settled: Some(converter.mapping), ..converter }
            .times(&mut Notes::default())
            .ok()
            .flatten()
    };
    let times = Vec::from_iter(source.iter().filter_map(times_of));
    let clock = times.first().map_or(Clock::Ticks, |times| times.clock);
    Coverage::new(clock, times.into_iter().flat_map(|times| times.values))
}
