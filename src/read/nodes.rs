//! Tables with a row for each node or account: its id, and perhaps a label and attributes.

use anyhow::{Result, bail, ensure};

use super::column::RawColumn;
use super::convert::{Converter, with_bank};
use super::mapping::LabelClass;
use super::names;
use super::notes::Notes;
use super::party_ids::PartyIds;
use super::propose::{Listing, MappedTable, Proposer, fraud_lists};
use super::record::stored_columns;
use super::setting::{NONE, Setting};
use super::table::Table;
use crate::data::{
    Attributes, Clock, DAY, Dataset, IdIndex, Label, Labels, Ledger, NumberColumn, Timeline, Topic,
};
use crate::graph::Node;
use crate::text::counted;

pub struct NodeTable {
    pub mapped: MappedTable,
    id: RawColumn,
    /// Each row's node, or `None` for an id that is not in the data.
    pub nodes: Vec<Option<Node>>,
    /// All columns that a record may keep, as they were before any was taken.
    pub cells: Vec<RawColumn>,
}

/// A table's columns that had no role, and each node's row among them.
pub struct ConvertedNodes {
    pub name: String,
    pub attributes: Attributes,
    pub rows: Vec<Option<usize>>,
}

/// What to do with an id that no earlier table had.
#[derive(Clone, Copy, PartialEq)]
pub enum NewIds {
    Add,
    LeaveOut,
}

impl NodeTable {
    pub fn read(
        mut mapped: MappedTable,
        index: &mut IdIndex,
        new_ids: NewIds,
        spelling: &PartyIds,
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Result<Self> {
        let converter = proposer.converter(&mapped);
        let Some(id) = converter.mapping.id.get().and_then(|name| mapped.table.column(name)).cloned() else {
            bail!("{}: the column of ids is gone; name another with --id", mapped.table.sheet.path())
        };
        let ids = converter.ids(&id, notes)?;
        let cells = stored_columns(&mapped.table, converter.mapping);
        let bank = converter.mapping.bank.clone();
        let only_describes = converter.mapping.only_describes();
        let kinds = proposer.mapping.party_kinds().unwrap_or(["sender", "receiver"].map(str::to_owned));
        let kind = proposer.mapping.side_described_by(converter.mapping).map(|side| kinds[side].as_str());
        let table = &mut mapped.table;
        table.remove(&id.name);
        let ids = bank
            .and_then(|name| table.remove(&name))
            .map_or(ids.clone(), |banks| with_bank(banks.texts(), &ids));
        let ids = spelling.spell(table, &id, ids, kind)?;
        let node_of = |id: &str| match new_ids {
            _ if id.is_empty() => None,
            NewIds::Add => Some(index.insert(id)),
            NewIds::LeaveOut => index.get(id),
        };
        let nodes: Vec<Option<Node>> = ids.iter().map(node_of).collect();
        let blanks: Vec<usize> = (0..ids.len()).filter(|&row| ids.is_blank(row)).collect();
        if let Some(&row) = blanks.first() {
            ensure!(
                blanks.len() < ids.len(),
                "{}: the id is missing here and in every other row; check that --id names the right column",
                table.locate(row)
            );
            notes.tally(
                "blank ids",
                blanks.len(),
                format!("[row is|rows are] left out, the first in {}", table.locate(row)),
            );
        }
        notes.fact(Topic::Id, format!("{}, {}", table.describe(&id), counted(table.rows(), "row")));
        let is_stranger = |&row: &usize| nodes[row].is_none() && !ids.is_blank(row);
        // A table that describes transfers may have rows for parties that have made none.
        let may_have_strangers = only_describes && nodes.iter().any(Option::is_some);
        if let Some(row) = (0..nodes.len()).find(is_stranger).filter(|_| !may_have_strangers) {
            let strangers = (0..nodes.len()).filter(is_stranger).count();
            ensure!(
                only_describes || nodes.iter().any(Option::is_some),
                table.bad_cell(&id, row, "is not in the data, nor is any other id of this file; check that --id names the right column, and that ids are written as in the data")
            );
            let first = format!("{:?} in {}", ids.get(row), table.locate(row));
            notes.tally("unknown ids", strangers, format!("[row is|rows are] left out, the first {first}"));
        }
        Ok(Self { mapped, id, nodes, cells })
    }

    /// Takes on rows that have only columns which this table has left. Each describes its node, if it has one.
    pub fn append(&mut self, rows: Table, nodes: impl Iterator<Item = Option<Node>>) {
        if rows.rows() > 0 {
            self.mapped.table.append(rows);
            self.nodes.extend(nodes);
        }
    }

    /// Counts the rows whose account has no transfer. If that is all of them, the ids are not the ledger's.
    pub fn check_use(&self, has_transfers: impl Fn(Node) -> bool, notes: &mut Notes) -> Result<()> {
        let idle: Vec<usize> = (0..self.nodes.len())
            .filter(|&row| self.nodes[row].is_some_and(|node| !has_transfers(node)))
            .collect();
        if let Some(&row) = idle.first() {
            ensure!(
                idle.len() < self.nodes.iter().flatten().count(),
                self.mapped.table.bad_cell(&self.id, row, "is not a sender or receiver in the ledger, nor is any other id of this file; check that --id names the right column, and that ids are written as in the ledger")
            );
            let first = format!("{:?} in {}", self.id.cell(row), self.mapped.table.locate(row));
            notes.tally(
                "idle accounts",
                idle.len(),
                format!("[is listed but has|are listed but have] no transfers, and so no links; the first is {first}"),
            );
        }
        Ok(())
    }

    pub fn has_labels(&self, proposer: &Proposer) -> bool {
        let mapping = proposer.converter(&self.mapped).mapping;
        mapping.lists_frauds || mapping.label.get().is_some()
    }

    /// Adds this table's labels to `all`, if it has any. A node must not get two different ones.
    pub fn merge_labels(
        &mut self,
        all: &mut [Label],
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Result<bool> {
        let converter = proposer.converter(&self.mapped);
        let Some(labels) = converter.labels(notes)? else { return Ok(false) };
        if let Some(name) = converter.mapping.label.get().map(|label| label.column.clone()) {
            self.mapped.table.remove(&name);
        }
        for (row, (&node, label)) in
            self.nodes.iter().zip(labels).enumerate().filter(|(_, (_, label))| label.is_known())
        {
            let Some(node) = node else { continue };
            let earlier = std::mem::replace(&mut all[node.index()], label);
            if earlier.is_known() && earlier != label {
                let first = self.nodes[..row].iter().position(|&other| other == Some(node));
                let there = first.map_or("another file".to_owned(), |first| self.mapped.table.locate(first));
                let cause = format!(
                    "has conflicting labels: {} here, but {} in {there}; keep the row that is right and remove the other, or leave a file out with --skip",
                    label.name(),
                    earlier.name()
                );
                bail!(self.mapped.table.bad_cell(&self.id, row, cause));
            }
        }
        Ok(true)
    }

    /// Adds the dates of this table's labels to `all`, if it has any. The earliest date of a node counts.
    fn merge_label_times(
        &self,
        all: &mut Option<Vec<f64>>,
        nodes: usize,
        ledger: &Ledger,
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Result<()> {
        let Some(times) = label_times(proposer.converter(&self.mapped), ledger, notes)? else {
            return Ok(());
        };
        let all = all.get_or_insert_with(|| vec![f64::NAN; nodes]);
        for (node, time) in self.nodes.iter().zip(times).filter_map(|(node, time)| Some(((*node)?, time))) {
            all[node.index()] = all[node.index()].min(time);
        }
        Ok(())
    }

    /// Each node's row. A node may stand twice only if the columns that are left agree.
    pub fn rows_by_node(
        &self,
        node_count: usize,
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Result<Vec<Option<usize>>> {
        let mut rows = vec![None; node_count];
        let mut repeats = 0;
        for (row, node) in self.nodes.iter().enumerate().filter_map(|(row, node)| Some((row, (*node)?))) {
            let first = *rows[node.index()].get_or_insert(row);
            repeats += usize::from(first != row);
            let differs = |column: &&RawColumn| column.texts().get(first) != column.texts().get(row);
            if let Some(column) = (first != row)
                .then(|| proposer.converter(&self.mapped).shown_columns().find(differs))
                .flatten()
            {
                let cause = format!(
                    "appears twice, with a different {:?} in {}; keep the row that is right and remove the other, or leave a file out with --skip",
                    column.name,
                    self.mapped.table.locate(first)
                );
                bail!(self.mapped.table.bad_cell(&self.id, row, cause));
            }
        }
        notes.tally(
            "repeated rows",
            repeats,
            format!("[row repeats an earlier one, and is|rows repeat an earlier one, and are] merged with it, in {}", self.mapped.table.sheet.file_name()),
        );
        Ok(rows)
    }

    /// Converts the columns that are left, for so many nodes. `None` if the user is asked whether to skip the table.
    /// A column of times goes to `timeline`, if one is wanted and has not been found yet.
    pub fn convert(
        mut self,
        node_count: usize,
        noun: &str,
        timeline: Option<&mut Option<Timeline>>,
        proposer: &mut Proposer,
        notes: &mut Notes,
    ) -> Result<Option<ConvertedNodes>> {
        let rows = match self.rows_by_node(node_count, proposer, notes) {
            Ok(rows) => rows,
            Err(error) => return proposer.offer_to_skip(&self.mapped.table.sheet, error).map(|()| None),
        };
        if let Some(timeline @ None) = timeline {
            *timeline = take_timeline(&mut self.mapped, &rows, proposer, notes)?;
        }
        let converter = proposer.converter(&self.mapped);
        let attributes = converter.attributes(proposer.access.progress, notes);
        let sheet = &converter.table.sheet;
        let is_feature =
            |column: &NumberColumn| converter.mapping.label_time_columns().all(|name| *name != column.name);
        if attributes.numbers.iter().any(is_feature) && !converter.mapping.only_describes() {
            let absent = rows.iter().filter(|row| row.is_none()).count();
            let handling = format!(
                "[{noun} has|{noun}s have] no row in {}, so its columns are missing there",
                sheet.file_name()
            );
            notes.tally("missing rows", absent, handling);
        }
        Ok(Some(ConvertedNodes { name: sheet.table_name(), attributes, rows }))
    }
}

/// When each row's label became known, in a table beside this ledger.
pub fn label_times(converter: Converter, ledger: &Ledger, notes: &mut Notes) -> Result<Option<Vec<f64>>> {
    let clock = ledger.times.as_ref().map(|(clock, _)| *clock);
    let has_times_of_day = clock == Some(Clock::Calendar)
        && converter.mapping.label_time.get().is_some()
        && ledger.transfers().any(|transfer| ledger.moment(transfer) % DAY > 0.0);
    converter.label_times(clock, |_| has_times_of_day, notes)
}

/// The labels that these tables give to so many nodes. Only those of a ledger can have dates.
pub fn read_labels(
    tables: &mut [NodeTable],
    nodes: usize,
    ledger: Option<&Ledger>,
    proposer: &Proposer,
    notes: &mut Notes,
) -> Result<Labels> {
    let mut labels = vec![Label::UNKNOWN; nodes];
    let mut dates = None;
    for table in tables {
        let has_labels = table.merge_labels(&mut labels, proposer, notes)?;
        if let Some(ledger) = ledger.filter(|_| has_labels) {
            table.merge_label_times(&mut dates, nodes, ledger, proposer, notes)?;
        }
    }
    Ok(Labels::new(labels, dates))
}

/// Gives the data the labels of the file that the mapping names, in the place of its own.
pub fn replace_labels(
    data: &mut Dataset,
    table: Table,
    listing: Listing,
    spelling: &PartyIds,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<()> {
    notes.0.retain(|note| note.topic != Topic::Label);
    let name = table.sheet.table_name();
    let is_meant_so = proposer.mapping.takes_unlabelled_as_honest()
        || fraud_lists::is_named_as_one(&name)
        || proposer.edits().get(Setting::Label) == Some(NONE);
    let may_list_frauds = data.timed_rows().is_some() && is_meant_so && !names::has_word(&name, "no non not");
    let mapped = proposer.map_listing(table, Listing { needs_labels: true, may_list_frauds, ..listing })?;
    let mapping = &mut proposer.mapping.tables[mapped.place];
    mapping.lists_frauds = mapping.label.get().is_none() && data.timed_rows().is_some();
    if mapping.lists_frauds {
        proposer.mapping.labels.unlabelled.get_or_insert(LabelClass::Honest);
    }
    let table =
        NodeTable::read(mapped, &mut IdIndex::of(&data.ids), NewIds::LeaveOut, spelling, proposer, notes)?;
    data.labels = read_labels(&mut [table], data.node_count(), data.ledger(), proposer, notes)?.into_listed();
    Ok(())
}

fn take_timeline(
    mapped: &mut MappedTable,
    rows: &[Option<usize>],
    proposer: &Proposer,
    notes: &mut Notes,
) -> Result<Option<Timeline>> {
    let converter = proposer.converter(mapped);
    let Some(times) = converter.times(notes)? else { return Ok(None) };
    let values: Vec<f64> = rows.iter().map(|row| row.map_or(f64::NAN, |row| times.values[row])).collect();
    notes.tally(
        "missing times",
        values.iter().filter(|time| time.is_nan()).count(),
        "[row is|rows are] in no period",
    );
    for name in Vec::from_iter(converter.mapping.used_up().into_iter().map(|(_, name)| name.clone())) {
        mapped.table.remove(&name);
    }
    Ok(Timeline::new(times.clock, &values))
}
