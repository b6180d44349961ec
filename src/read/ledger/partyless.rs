//! A labelled table without senders or receivers. Its rows are scored without a graph, by their own columns and,
//! where they have times, by the histories of the entities that they name.

use anyhow::Result;
use hashbrown::HashMap;
use twox_hash::XxHash3_64;

use crate::array::Array;
use crate::data::{
    AccountId, Dataset, IdIndex, Label, Ledger, RowKind, Scored, Strings, Timeline, Topic, time_order,
};
use crate::graph::Node;
use crate::read::notes::Notes;
use crate::read::propose::{MappedTable, Proposer};

pub fn read(mut mapped: MappedTable, proposer: &Proposer, notes: &mut Notes) -> Result<Dataset> {
    notes.fact(Topic::Layout, "a table without parties; its rows are scored without a graph");
    let mapping = &proposer.mapping.tables[mapped.place];
    let labels = proposer.converter(&mapped).labels(notes)?;
    mapping.label.get().and_then(|label| mapped.table.remove(&label.column));
    let (ids, repeats) = row_ids(&mut mapped, proposer, notes)?;
    let table = &mapped.table;
    let mut labels = labels.unwrap_or_else(|| vec![Label::UNKNOWN; table.rows()]);
    let mut counts = vec![true; table.rows()];
    for &(first, again) in &repeats {
        counts[again] = false;
        labels[first] = if labels[again].is_known() { labels[again] } else { labels[first] };
    }
    notes.tally(
        "repeats",
        repeats.len(),
        "[row appears|rows appear] more than once under one id, counted once",
    );
    let converter = proposer.converter(&mapped);
    let times = converter.times(notes)?;
    let amount_column = mapping.amount.get().and_then(|amount| amount.column.as_ref());
    mapping.used_up().into_iter().for_each(|(_, name)| _ = mapped.table.remove(name));
    let mut attributes = proposer.converter(&mapped).attributes(proposer.access.progress, notes);

    let mut order = Vec::from_iter(Node::range(counts.len()).filter(|node| counts[node.index()]));
    if let Some(times) = &times {
        order.sort_by(|a, b| time_order(times.values[a.index()], times.values[b.index()]));
    }
    if !order.iter().copied().eq(Node::range(counts.len())) {
        attributes = attributes.gather(&Vec::from_iter(order.iter().map(|node| Some(node.index()))));
    }
    let labels = order.iter().map(|node| labels[node.index()]).collect();
    let mut data = Dataset { labels, ..Dataset::new(RowKind::Row, ids.select(&order)) };
    if let Some(times) = times {
        let values: Array<f64> = order.iter().map(|node| times.values[node.index()]).collect();
        data.timeline = Timeline::new(times.clock, &values);
        let nobody = Array::from(vec![AccountId(0); order.len()]);
        let mut ledger = Ledger {
            times: Some((times.clock, values)),
            attributes: attributes.clone(),
            ..Ledger::of_parties(nobody.clone(), nobody)
        };
        let amounts = amount_column.and_then(|name| ledger.given_numbers(name));
        ledger.amounts = amounts.map(|amounts| amounts.iter().copied().map(f64::from).collect());
        data.present = ledger.period().map(|(_, latest)| latest);
        data.scored = Scored::Rows(ledger);
    }
    data.set_attributes(attributes);
    Ok(data)
}

/// The table's own, and for a row that lacks one or repeats one, an id that is made from its cells.
/// Also gives each row that repeats an earlier one in its id and its cells, after that one.
fn row_ids(
    mapped: &mut MappedTable,
    proposer: &Proposer,
    notes: &mut Notes,
) -> Result<(Strings, Vec<(usize, usize)>)> {
    let column = proposer.mapping.tables[mapped.place].id.get().and_then(|name| mapped.table.remove(name));
    let converter = proposer.converter(mapped);
    let table = converter.table;
    let own = column.as_ref().map(|column| converter.ids(column, notes)).transpose()?;
    notes.fact(
        Topic::Id,
        column.map_or("made from each row's first cells".to_owned(), |column| table.describe(&column)),
    );
    // A few tell rows apart, and an export that gains a column at its end keeps its ids.
    let cells: Vec<&Strings> = table
        .columns
        .iter()
        .filter(|column| converter.column(&column.name).is_some())
        .take(6)
        .map(|column| column.texts())
        .collect();
    let mut index = IdIndex::default();
    let mut twins: HashMap<u64, usize> = HashMap::new();
    let mut repeats = Vec::new();
    for row in 0..table.rows() {
        let holder = own.as_ref().and_then(|own| index.get(own.get(row))).map(|node| node.index());
        let is_same = |&first: &usize| cells.iter().all(|cells| cells.get(first) == cells.get(row));
        repeats.extend(holder.filter(is_same).map(|first| (first, row)));
        if let Some(id) =
            own.as_ref().map(|own| own.get(row)).filter(|id| !id.is_empty() && index.get(id).is_none())
        {
            index.insert(id);
            continue;
        }
        let hash = cells
            .iter()
            .fold(0, |seed, cells| XxHash3_64::oneshot_with_seed(seed, cells.get(row).as_bytes()))
            >> 20;
        let count = twins.entry(hash).or_default();
        while index.count() == row {
            *count += 1;
            index.insert(&Ledger::twin_id(&format!("r{hash:011x}"), *count));
        }
    }
    Ok((index.ids(), repeats))
}
