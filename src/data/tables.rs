//! Node and edge tables.

use anyhow::{Result, bail, ensure};

use super::attributes::Attributes;
use super::cells::{ids, labels, numbers, times};
use super::links::{self, EdgeList};
use super::reader::Reader;
use super::sheet::Sheet;
use super::table::{Column, Table};
use super::{Dataset, Entity, IdIndex, Label, Matrix, Setting, Timeline};
use crate::graph::Node;
use crate::text::counted;

/// A table with a row for each node: its id, and perhaps a label and attributes.
pub struct NodeTable {
    table: Table,
    id: Column,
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
        let id = table.require_id(reader)?;
        let ids = ids::read(&table, &id)?;
        if let Some(row) = ids.iter().position(str::is_empty) {
            bail!("{}: the id is missing", table.locate(row));
        }
        let node_of = |id| if new_ids == NewIds::Add { Some(index.insert(id)) } else { index.get(id) };
        let nodes: Vec<Option<Node>> = ids.iter().map(node_of).collect();
        reader.note("id", format!("{}, {}", table.describe(&id), counted(table.rows(), "row")));
        if let Some(row) = nodes.iter().position(Option::is_none) {
            let strangers = nodes.iter().filter(|node| node.is_none()).count();
            ensure!(
                strangers < nodes.len(),
                table.bad_cell(&id, row, "is not in the data, nor is any other id of this file")
            );
            let first = format!("{:?} in {}", ids.get(row), table.locate(row));
            reader.tally("unknown ids", strangers, format!("rows left out, the first {first}"));
        }
        Ok(Self { table, id, nodes })
    }

    /// Counts the rows whose account has no transfer. If that is all of them, the ids are not the ledger's.
    pub fn check_use(&self, has_transfers: impl Fn(Node) -> bool, reader: &mut Reader) -> Result<()> {
        let idle: Vec<usize> =
            (0..self.nodes.len()).filter(|&row| !self.nodes[row].is_some_and(&has_transfers)).collect();
        if let Some(&row) = idle.first() {
            ensure!(
                idle.len() < self.nodes.len(),
                self.table.bad_cell(&self.id, row, "is in no transfer, nor is any other id of this file")
            );
            let first = format!("{:?} in {}", self.id.cells.get(row), self.table.locate(row));
            reader.tally(
                "idle accounts",
                idle.len(),
                format!("are listed but in no transfer, and stay without links; the first is {first}"),
            );
        }
        Ok(())
    }

    pub fn table(&mut self) -> &mut Table {
        &mut self.table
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
            let earlier = std::mem::replace(&mut all[node as usize], label);
            if earlier.is_known() && earlier != label {
                let first = self.nodes[..row].iter().position(|&other| other == Some(node));
                let there = first.map_or("another file".to_owned(), |first| self.table.locate(first));
                let cause = format!(
                    "has conflicting labels: {} here, but {} in {there}",
                    label.name(),
                    earlier.name()
                );
                bail!(self.table.bad_cell(&self.id, row, cause));
            }
        }
        Ok(true)
    }

    /// Each node's row. A node may stand twice only if the columns that are left agree.
    pub fn rows_by_node(&self, node_count: usize, reader: &mut Reader) -> Result<Vec<Option<usize>>> {
        let (mut rows, mut repeats) = (vec![None; node_count], 0);
        for (row, node) in self.nodes.iter().enumerate().filter_map(|(row, node)| Some((row, (*node)?))) {
            let first = *rows[node as usize].get_or_insert(row);
            repeats += usize::from(first != row);
            let differs = |column: &&Column| column.cells.get(first) != column.cells.get(row);
            if let Some(column) = self.table.columns.iter().filter(|_| first != row).find(differs) {
                let cause =
                    format!("stands twice, with another {:?} in {}", column.name, self.table.locate(first));
                bail!(self.table.bad_cell(&self.id, row, cause));
            }
        }
        reader.tally(
            "repeated rows",
            repeats,
            format!("in {} merged into their first", self.table.sheet.file_name()),
        );
        Ok(rows)
    }
}

/// Sets the labels of `data` from its node tables, and returns their other columns.
pub fn join(data: &mut Dataset, tables: Vec<NodeTable>, reader: &mut Reader) -> Result<Attributes> {
    let (mut labels, mut all) = (vec![Label::UNKNOWN; data.node_count()], Attributes::default());
    for mut nodes in tables {
        nodes.merge_labels(&mut labels, None, reader)?;
        let rows = nodes.rows_by_node(data.node_count(), reader)?;
        if data.entity == Entity::Node && data.timeline.is_none() {
            data.timeline = take_timeline(&mut nodes.table, &rows, reader)?;
        }
        let attributes = Attributes::read(&nodes.table, reader)?;
        if !attributes.features.is_empty() {
            let absent = rows.iter().filter(|row| row.is_none()).count();
            reader.tally(
                "missing rows",
                absent,
                format!("ids are not in {}; its values are missing for them", nodes.table.sheet.file_name()),
            );
        }
        all.extend(attributes.gather(&rows), &nodes.table.sheet.table_name());
    }
    data.labels = labels.into();
    Ok(all)
}

fn take_timeline(table: &mut Table, rows: &[Option<usize>], reader: &mut Reader) -> Result<Option<Timeline>> {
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
        "count as the earliest period",
    );
    Ok(Timeline::new(clock, &times))
}

pub fn read(node_sheets: Vec<Sheet>, edge_sheets: Vec<Sheet>, reader: &mut Reader) -> Result<Dataset> {
    let (mut index, mut tables) = (IdIndex::default(), Vec::new());
    for sheet in node_sheets {
        let new_ids = if tables.is_empty() { NewIds::Add } else { NewIds::LeaveOut };
        tables.push(NodeTable::read(sheet, &mut index, new_ids, reader)?);
    }
    ensure!(index.count() > 0, "{} has a header but no rows", tables[0].table.sheet.path());
    reader.note("layout", "node and edge tables");
    let mut data = Dataset::new(Entity::Node, index.ids());
    let attributes = join(&mut data, tables, reader)?;
    (data.features, data.texts) = (Matrix::from_columns(attributes.features), attributes.texts);

    let read_edges = |sheet| EdgeList::read(Table::read(sheet, reader)?, &index, reader);
    let lists = edge_sheets.into_iter().map(read_edges).collect::<Result<Vec<_>>>()?;
    links::connect(&mut data, &lists, reader.options.undirected, reader)?;
    Ok(data)
}
