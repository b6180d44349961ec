//! Node and edge tables.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use arrow_array::StringArray;

use super::cells::{labels, numbers, times};
use super::column::RawColumn;
use super::links::{self, EdgeList};
use super::party_ids::{self, PartyIds};
use super::reader::Reader;
use super::sheet::Sheet;
use super::table::Table;
use super::{Setting, attributes, label_times, node_ids};
use crate::data::{Attributes, Clock, DAY, Dataset, Entity, IdIndex, Label, Labels, Ledger, Timeline, Topic};
use crate::graph::Node;
use crate::text::counted;

/// A table with a row for each node: its id, and perhaps a label and attributes.
pub struct NodeTable {
    table: Table,
    id: RawColumn,
    /// Each row's node, or `None` for an id that is not in the data.
    nodes: Vec<Option<Node>>,
}

/// What to do with an id that no earlier table had.
#[derive(Clone, Copy, PartialEq)]
pub enum NewIds {
    Add,
    LeaveOut,
}

impl NodeTable {
    pub fn read(sheet: Sheet, index: &mut IdIndex, new_ids: NewIds, reader: &mut Reader) -> Result<Self> {
        let mut table = Table::read(sheet, reader)?;
        let (id, ids) = node_ids::take(&mut table, reader)?;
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
            reader.tally(
                "blank ids",
                blanks.len(),
                format!("[row is|rows are] left out, the first in {}", table.locate(row)),
            );
        }
        reader.note(Topic::Id, format!("{}, {}", table.describe(&id), counted(table.rows(), "row")));
        let is_stranger = |&row: &usize| nodes[row].is_none() && !ids.is_blank(row);
        if let Some(row) = (0..nodes.len()).find(is_stranger) {
            let strangers = (0..nodes.len()).filter(is_stranger).count();
            ensure!(
                nodes.iter().any(Option::is_some),
                table.bad_cell(&id, row, "is not in the data, nor is any other id of this file; check that --id names the right column, and that ids are written as in the data")
            );
            let first = format!("{:?} in {}", ids.get(row), table.locate(row));
            reader.tally("unknown ids", strangers, format!("[row is|rows are] left out, the first {first}"));
        }
        Ok(Self { table, id, nodes })
    }

    /// Counts the rows whose account has no transfer. If that is all of them, the ids are not the ledger's.
    pub fn check_use(&self, has_transfers: impl Fn(Node) -> bool, reader: &mut Reader) -> Result<()> {
        let idle: Vec<usize> = (0..self.nodes.len())
            .filter(|&row| self.nodes[row].is_some_and(|node| !has_transfers(node)))
            .collect();
        if let Some(&row) = idle.first() {
            ensure!(
                idle.len() < self.nodes.iter().flatten().count(),
                self.table.bad_cell(&self.id, row, "is not a sender or receiver in the ledger, nor is any other id of this file; check that --id names the right column, and that ids are written as in the ledger")
            );
            let first = format!("{:?} in {}", self.id.cell(row), self.table.locate(row));
            reader.tally(
                "idle accounts",
                idle.len(),
                format!("[is listed but has|are listed but have] no transfers, and so no links; the first is {first}"),
            );
        }
        Ok(())
    }

    pub fn table(&mut self) -> &mut Table {
        &mut self.table
    }

    /// For a list of frauds that has no column of labels.
    pub fn label_all_as_fraud(&mut self, reader: &mut Reader) {
        let mut column = RawColumn::new("label", 0);
        column.push(Arc::new(StringArray::new_repeated("fraud", self.table.rows())));
        self.table.columns.push(column);
        reader.notice(
            Topic::Label,
            format!(
                "{} has no column of labels, so each transfer in it counts as fraud",
                self.table.sheet.file_name()
            ),
        );
    }

    /// Adds this table's labels to `all`, if it has any. A node must not get two different ones.
    pub fn merge_labels(
        &mut self,
        all: &mut [Label],
        published: Option<[&str; 2]>,
        reader: &mut Reader,
    ) -> Result<bool> {
        let Some(column) = self.table.take(Setting::Label, reader)? else { return Ok(false) };
        let labels = labels::read(&self.table, &column, published, reader)?;
        for (row, (&node, label)) in
            self.nodes.iter().zip(labels).enumerate().filter(|(_, (_, label))| label.is_known())
        {
            let Some(node) = node else { continue };
            let earlier = std::mem::replace(&mut all[node.index()], label);
            if earlier.is_known() && earlier != label {
                let first = self.nodes[..row].iter().position(|&other| other == Some(node));
                let there = first.map_or("another file".to_owned(), |first| self.table.locate(first));
                let cause = format!(
                    "has conflicting labels: {} here, but {} in {there}; keep the row that is right, and remove the other",
                    label.name(),
                    earlier.name()
                );
                bail!(self.table.bad_cell(&self.id, row, cause));
            }
        }
        Ok(true)
    }

    /// Adds the dates of this table's labels to `all`, if it has any. The earliest date of a node counts.
    fn merge_label_times(
        &mut self,
        all: &mut Option<Vec<f64>>,
        nodes: usize,
        ledger: &Ledger,
        reader: &mut Reader,
    ) -> Result<()> {
        let clock = ledger.times.as_ref().map(|(clock, _)| *clock);
        let name = self.table.sheet.table_name();
        let only_labels = reader.options.labels.is_some() || name.contains("label") || name.contains("class");
        let Some((column, mut times)) = label_times::read(&self.table, clock, only_labels, reader)? else {
            return Ok(());
        };
        if clock == Some(Clock::Calendar)
            && ledger.transfers().any(|transfer| ledger.moment(transfer) % DAY > 0.0)
        {
            for (time, cell) in times.iter_mut().zip(column.texts().iter()) {
                *time = label_times::end_of_bare_date(*time, cell);
            }
        }
        let all = all.get_or_insert_with(|| vec![f64::NAN; nodes]);
        for (node, time) in self.nodes.iter().zip(times).filter_map(|(node, time)| Some(((*node)?, time))) {
            all[node.index()] = all[node.index()].min(time);
        }
        Ok(())
    }

    /// Each node's row. A node may stand twice only if the columns that are left agree.
    pub fn rows_by_node(&self, node_count: usize, reader: &mut Reader) -> Result<Vec<Option<usize>>> {
        let mut rows = vec![None; node_count];
        let mut repeats = 0;
        for (row, node) in self.nodes.iter().enumerate().filter_map(|(row, node)| Some((row, (*node)?))) {
            let first = *rows[node.index()].get_or_insert(row);
            repeats += usize::from(first != row);
            let differs = |column: &&RawColumn| column.texts().get(first) != column.texts().get(row);
            if let Some(column) = self.table.columns.iter().filter(|_| first != row).find(differs) {
                let cause = format!(
                    "appears twice, with a different {:?} in {}; keep the row that is right, and remove the other",
                    column.name,
                    self.table.locate(first)
                );
                bail!(self.table.bad_cell(&self.id, row, cause));
            }
        }
        reader.tally(
            "repeated rows",
            repeats,
            format!("[row repeats an earlier one, and is|rows repeat an earlier one, and are] merged with it, in {}", self.table.sheet.file_name()),
        );
        Ok(rows)
    }
}

/// The labels that these tables give to so many nodes. Only those of a ledger can have dates.
pub fn read_labels(
    tables: &mut [NodeTable],
    nodes: usize,
    ledger: Option<&Ledger>,
    reader: &mut Reader,
) -> Result<Labels> {
    let mut labels = vec![Label::UNKNOWN; nodes];
    let mut dates = None;
    for table in tables {
        let has_labels = table.merge_labels(&mut labels, None, reader)?;
        if let Some(ledger) = ledger.filter(|_| has_labels) {
            table.merge_label_times(&mut dates, nodes, ledger, reader)?;
        } else if has_labels {
            label_times::set_aside(&table.table, reader);
        }
    }
    Ok(Labels::new(labels, dates))
}

/// The columns that are left in these tables, for each of so many nodes. The first column of times goes to
/// `timeline`, if one is wanted.
pub fn join(
    tables: Vec<NodeTable>,
    node_count: usize,
    mut timeline: Option<&mut Option<Timeline>>,
    reader: &mut Reader,
) -> Result<Attributes> {
    let mut all = Attributes::default();
    for mut nodes in tables {
        let rows = nodes.rows_by_node(node_count, reader)?;
        if let Some(timeline @ None) = timeline.as_deref_mut() {
            *timeline = take_timeline(&mut nodes.table, &rows, reader)?;
        }
        let attributes = attributes::read(&nodes.table, reader)?;
        if attributes.numbers.iter().any(|column| !reader.dates_labels(&column.name)) {
            let absent = rows.iter().filter(|row| row.is_none()).count();
            reader.tally(
                "missing rows",
                absent,
                format!(
                    "[node has|nodes have] no row in {}, so its columns are missing there",
                    nodes.table.sheet.file_name()
                ),
            );
        }
        all.extend(attributes.gather(&rows), &nodes.table.sheet.table_name());
    }
    Ok(all)
}

pub fn take_timeline(
    table: &mut Table,
    rows: &[Option<usize>],
    reader: &mut Reader,
) -> Result<Option<Timeline>> {
    let Some(column) = table.take(Setting::Time, reader)? else { return Ok(None) };
    if !numbers::looks_numeric(&column) && !times::looks_like_dates(&column) {
        table.columns.push(column);
        return Ok(None);
    }
    let (clock, times) = times::read(table, &column, reader)?;
    let times: Vec<f64> = rows.iter().map(|row| row.map_or(f64::NAN, |row| times[row])).collect();
    reader.note("time", table.describe(&column));
    reader.tally(
        "missing times",
        times.iter().filter(|time| time.is_nan()).count(),
        "[row is|rows are] in no period",
    );
    Ok(Timeline::new(clock, &times))
}

pub fn read(node_sheets: Vec<Sheet>, edge_sheets: Vec<Sheet>, reader: &mut Reader) -> Result<Dataset> {
    let mut index = IdIndex::default();
    let mut tables = Vec::new();
    let columns = node_sheets.iter().flat_map(Sheet::header);
    let spaces: BTreeSet<String> = columns.filter_map(|column| party_ids::id_space(column)).collect();
    if spaces.len() > 1 && !reader.schema.by_names_alone {
        reader.party_ids = PartyIds::InSpaces;
        let kinds = Vec::from_iter(spaces).join(", ");
        reader.note(Topic::Parties, format!("each id begins with its kind: {kinds}"));
    }
    for sheet in node_sheets {
        // Neo4j has a table for each kind of node. Other layouts list all nodes in the first.
        let is_of_neo4j =
            !reader.schema.by_names_alone && sheet.header().iter().any(|column| column.contains(":ID"));
        let new_ids = if tables.is_empty() || is_of_neo4j { NewIds::Add } else { NewIds::LeaveOut };
        tables.push(NodeTable::read(sheet, &mut index, new_ids, reader)?);
    }
    ensure!(index.count() > 0, "{} has a header but no rows", tables[0].table.sheet.path());
    reader.note(Topic::Layout, "node and edge tables");
    let mut data = Dataset::new(Entity::Node, index.ids());
    data.labels = read_labels(&mut tables, data.node_count(), None, reader)?;
    let attributes = join(tables, data.node_count(), Some(&mut data.timeline), reader)?;
    data.set_attributes(attributes);
    let read_edges = |sheet| EdgeList::read(Table::read(sheet, reader)?, &index, reader);
    let lists = edge_sheets.into_iter().map(read_edges).collect::<Result<Vec<_>>>()?;
    links::connect(&mut data, &lists, reader.options.undirected, reader)?;
    Ok(data)
}
