//! A graph that is given as tables of nodes and of edges.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::links::{self, EdgeList};
use super::names;
use super::nodes::{self, NewIds, NodeTable};
use super::notes::Notes;
use super::party_ids::PartyIds;
use super::propose::{Listing, Proposer};
use super::setting::Setting;
use super::sheet::Sheet;
use super::table::Table;
use crate::data::{Attributes, Dataset, IdIndex, RowKind, Topic};

pub fn read(
    node_sheets: Vec<Sheet>,
    edge_sheets: Vec<Sheet>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Dataset> {
    let mut index = IdIndex::default();
    let mut tables: Vec<NodeTable> = Vec::new();
    let columns = node_sheets.iter().flat_map(Sheet::header);
    let spaces: BTreeSet<String> = columns.filter_map(|column| names::id_space(column)).collect();
    let spelling = if spaces.len() > 1 { PartyIds::InSpaces } else { PartyIds::Plain };
    if spaces.len() > 1 {
        notes.fact(
            Topic::Parties,
            format!("each id begins with its kind: {}", Vec::from_iter(spaces).join(", ")),
        );
    }
    let has_labels = proposer.mapping.labels.file.is_some()
        || node_sheets.iter().any(|sheet| names::offers(sheet.header(), Setting::Label));
    for sheet in node_sheets {
        // Neo4j has a table for each kind of node. Other layouts list all nodes in the first.
        let is_of_neo4j = sheet.header().iter().any(|column| column.contains(":ID"));
        let new_ids = if tables.is_empty() || is_of_neo4j { NewIds::Add } else { NewIds::LeaveOut };
        let has_times =
            tables.iter().all(|earlier| proposer.converter(&earlier.mapped).mapping.time.get().is_none());
        let listing = Listing { has_times, lacks_labels: !has_labels, ..Listing::default() };
        let mapped = proposer.map_listing(Table::read(sheet, proposer.access, notes)?, listing)?;
        tables.push(NodeTable::read(mapped, &mut index, new_ids, &spelling, proposer, notes)?);
    }
    ensure!(index.count() > 0, "{} has a header but no rows", tables[0].mapped.table.sheet.path());
    notes.fact(Topic::Layout, "node and edge tables");
    let mut data = Dataset::new(RowKind::Node, index.ids());
    data.labels = nodes::read_labels(&mut tables, data.node_count(), None, proposer, notes)?;
    let mut attributes = Attributes::default();
    for table in tables {
        if let Some(own) =
            table.convert(data.node_count(), "node", Some(&mut data.timeline), proposer, notes)?
        {
            attributes.extend(own.attributes.gather(&own.rows), &own.name);
        }
    }
    data.set_attributes(attributes);
    let read_edges = |sheet| EdgeList::read(sheet, &index, &spelling, proposer, notes);
    let lists = edge_sheets.into_iter().map(read_edges).collect::<Result<Vec<_>>>()?;
    links::connect(&mut data, &lists, proposer.mapping.undirected, proposer.access.progress, notes)?;
    Ok(data)
}
