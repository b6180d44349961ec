//! A labelled table without senders or receivers. Its rows are scored by their own columns, without a graph.

use anyhow::Result;
use hashbrown::HashMap;
use twox_hash::XxHash3_64;

use crate::data::{Dataset, IdIndex, Label, Ledger, RowKind, Strings, Timeline, Topic};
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
    let mut data = Dataset { labels: labels.into(), ..Dataset::new(RowKind::Row, ids) };
    if let Some(times) = proposer.converter(&mapped).times(notes)? {
        data.timeline = Timeline::new(times.clock, &times.values);
    }
    mapping.used_up().into_iter().for_each(|(_, name)| _ = mapped.table.remove(name));
    data.set_attributes(proposer.converter(&mapped).attributes(proposer.access.progress, notes));
    Ok(if repeats.is_empty() {
        data
    } else {
        data.subset(&Vec::from_iter(data.nodes().filter(|node| counts[node.index()])))
    })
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
