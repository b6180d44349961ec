//! Bitcoin's inputs and outputs, as Blockchair and bitcoin-etl write them. Transactions are the nodes, and each
//! spent output is an edge, as in Elliptic. Beside that graph stands a ledger of the payments between addresses.

mod graph;
mod inputs;
mod order;
mod payments;
mod transactions;

use anyhow::Result;

use self::graph::graph;
use self::payments::payments;
use self::transactions::{named, read_transactions, sources_of_coins};
pub use self::transactions::{recognises, refuse_inputs_or_outputs_alone};
use crate::data::{Clock, Dataset, IdIndex, Labels, Ledger, RowKind, Scored, Topic};
use crate::read::folders::NODE_TABLES;
use crate::read::nodes::{self, NewIds, NodeTable};
use crate::read::notes::Notes;
use crate::read::party_ids::PartyIds;
use crate::read::propose::{Listing, Proposer};
use crate::read::setting::Setting;
use crate::read::source::Source;
use crate::read::table::Table;
use crate::text::count;

/// `labels` is the table that the mapping names, which the caller applies.
pub fn read(
    sources: &[Source],
    labels: Option<&Table>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Dataset> {
    let (index, transactions) = read_transactions(sources, proposer, notes)?;
    let payments = payments(&index, &transactions);
    let addresses = format!("{} addresses", count(payments.accounts.len()));
    notes.fact(
        Topic::Transfers,
        format!(
            "{} among {addresses}, each listed under its transaction's largest input",
            count(payments.transfer_count())
        ),
    );
    notes.fact(Topic::Total, payments.total(payments.transfers()).to_string());
    if let Some((first, last)) = payments.time_range() {
        notes.fact("time", format!("{} to {}", Clock::Calendar.show(first), Clock::Calendar.show(last)));
    }

    if proposer.edits().get(Setting::Rates).is_some() {
        notes.notice(
            "unused rates",
            "--rates has no effect on inputs and outputs, whose amounts stay in satoshi",
        );
    }

    let mut listings = named(sources, NODE_TABLES);
    listings.retain(|source| source.table.contains("label") || source.table.contains("class"));
    listings.retain(|_| labels.is_none());
    let read = [sources_of_coins(sources), listings.clone()].concat();
    for source in sources.iter().filter(|source| read.iter().all(|own| own.path != source.path)) {
        notes.fact(Topic::NotRead, format!("{}, which holds no inputs, outputs or labels", source.name));
    }
    let listed = (!listings.is_empty()).then(|| proposer.table(&listings, notes)).transpose()?;
    let mut data = if labels
        .or(listed.as_ref())
        .is_some_and(|table| labels_addresses(table, &payments, &index))
    {
        notes.fact(
            Topic::Layout,
            "Bitcoin inputs and outputs; addresses are scored, since they have the labels",
        );
        let labels = Labels::unknown(payments.accounts.len());
        Dataset::of_ledger(payments, RowKind::Account, labels)
    } else {
        notes.fact(Topic::Layout, "Bitcoin inputs and outputs; transactions are scored");
        Dataset { scored: Scored::Transactions(payments), ..graph(&index, &transactions, proposer, notes)? }
    };
    if let Some(table) = listed {
        let clock = data.ledger().map(Ledger::clock);
        let mapped =
            proposer.map_listing(table, Listing { clock, lacks_labels: true, ..Listing::default() })?;
        let mut index = IdIndex::of(&data.ids);
        let table = NodeTable::read(mapped, &mut index, NewIds::LeaveOut, &PartyIds::Plain, proposer, notes)?;
        data.labels = nodes::read_labels(&mut [table], data.node_count(), data.ledger(), proposer, notes)?;
    }
    Ok(data)
}

/// Whether a table of labels names more addresses than transactions.
fn labels_addresses(table: &Table, payments: &Ledger, transactions: &IdIndex) -> bool {
    let known = |index: &IdIndex| {
        let cells = table.columns.iter().flat_map(|column| column.texts().iter());
        cells.filter(|id| index.get(id).is_some()).count()
    };
    known(&IdIndex::of(&payments.accounts)) > known(transactions)
}
