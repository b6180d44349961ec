//! A ledger's accounts as the nodes of a graph.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{accounts, patterns};
use crate::data::{AccountId, Attributes, Dataset, Ledger, Matrix, Note, Scored, TextColumn};
use crate::graph::{Graph, Node};
use crate::progress::Progress;
use crate::statistics::narrow;
use crate::text::count;

pub(super) fn add(data: &mut Dataset, ledger: &Ledger, undirected: bool, progress: &Progress) {
    if ledger.is_large() {
        let searched = count(patterns::searched(ledger).len());
        data.notes.push(Note::notice(
            "large ledger",
            format!("patterns are sought in the latest {searched} transfers"),
        ));
    }
    let pairs: Vec<(Node, Node)> = ledger.transfers().map(|transfer| ledger.ends(transfer)).collect();
    let flow = Graph::new(data.node_count(), &pairs, false);
    let to_self = pairs.iter().filter(|(from, to)| from == to).count();
    let repeated = pairs.len() - to_self - flow.edge_count();
    data.notes.extend(
        Note::tally("self-transfers", to_self, "[transfer goes|transfers go] from an account to itself; those are listed and counted, but are no edges of the graph")
            .map(Note::into_fact),
    );
    let merged = Note::tally(
        "repeated edges",
        repeated,
        "[transfer shares|transfers share] an edge with an earlier one between the same accounts; the edge holds their count and total",
    );
    data.notes.extend(merged.map(Note::into_fact));

    let all = Vec::from_iter(AccountId::range(ledger.accounts.len()));
    data.set_attributes(columns(ledger, &flow, &all, progress));
    data.graph = if undirected { Graph::new(data.node_count(), &pairs, true) } else { flow };
    data.edge_attributes = edge_totals(ledger, &data.graph);
    data.amount_attribute = ledger.amounts.as_ref().map(|_| 1);
}

/// The directed view of a later state of `data`'s ledger, in which the first `kept` transfers are as they were.
/// Only the accounts that the change touches are described anew. `None` if the view needs other columns.
pub fn updated(data: &Dataset, ledger: Ledger, kept: usize) -> Option<Dataset> {
    let (earlier, moved) = (data.account_ledger()?, ledger.as_moved());
    if earlier.lacks_rates() != ledger.lacks_rates() {
        return None;
    }
    let accounts = ledger.accounts.len();
    let tail = |ledger: &Ledger| [&ledger.senders[kept..], &ledger.receivers[kept..]].concat();
    let parties = BTreeSet::from_iter([earlier, &ledger].into_iter().flat_map(tail).map(AccountId::node));
    let parties = Vec::from_iter(parties);
    let transfers = parties.iter().flat_map(|&party| moved.transfers_of(AccountId::of_node(party)));
    let pairs = Vec::from_iter(transfers.map(|&transfer| moved.ends(transfer)));
    let flow = data.graph.with_edges_of(&parties, accounts, &pairs);
    let touched = touched_accounts(&parties, [&data.graph, &flow]);
    let fresh = columns(&moved, &flow, &touched, &Progress::hidden());

    let width = data.features.width();
    let mut values = data.features.values.to_vec();
    values.resize(accounts * width, f32::NAN);
    for (place, name) in data.features.names.iter().enumerate() {
        let column = fresh.numbers.iter().find(|column| column.name == *name)?;
        for (account, &value) in touched.iter().zip(&*column.values) {
            values[account.index() * width + place] = value;
        }
    }
    let text = |old: &TextColumn| {
        let column = fresh.texts.iter().find(|column| column.name == old.name)?;
        let cell = |account: AccountId| match touched.binary_search(&account) {
            Ok(row) => column.values.get(row),
            Err(_) => old.values.get(account.index()),
        };
        Some(TextColumn::new(&old.name, AccountId::range(accounts).map(cell).collect()))
    };
    Some(Dataset {
        ids: ledger.accounts.clone(),
        labels: data.labels.rearranged(data.node_count(), &vec![None; accounts - data.node_count()]),
        present: ledger.period().map(|(_, latest)| latest),
        features: Matrix { names: data.features.names.clone(), values: values.into() },
        texts: data.texts.iter().map(text).collect::<Option<_>>()?,
        edge_attributes: updated_edge_totals(data, &moved, &flow, &parties),
        graph: flow,
        scored: Scored::Accounts(ledger.clone()),
        ..data.clone()
    })
}

/// The parties of the transfers that have changed, and the accounts whose short cycles can pass an edge that has come
/// or gone. They ascend.
fn touched_accounts(parties: &[Node], [earlier, later]: [&Graph; 2]) -> Vec<AccountId> {
    let mut touched = BTreeSet::from_iter(parties.iter().copied());
    let has_other_receivers = |node: &Node| {
        node.index() >= earlier.node_count() || earlier.outgoing().of(*node) != later.outgoing().of(*node)
    };
    let mut reached = BTreeSet::from_iter(touched.iter().copied().filter(has_other_receivers));
    for _ in 0..accounts::CYCLE_REACH {
        let senders = Vec::from_iter(reached.iter().flat_map(|&node| later.incoming().of(node)));
        reached.extend(senders);
    }
    touched.append(&mut reached);
    touched.extend(Node::range(later.node_count()).skip(earlier.node_count()));
    touched.into_iter().map(AccountId::of_node).collect()
}

/// With a row for each of these accounts.
fn columns(ledger: &Ledger, flow: &Graph, wanted: &[AccountId], progress: &Progress) -> Attributes {
    let numbers = accounts::compute(ledger, flow, wanted, progress);
    let mut all = Attributes::new(numbers, totals_by_currency(ledger, wanted));
    all.extend(Attributes::new(accounts::means(ledger, wanted), Vec::new()), "transfer");
    let rows = Vec::from_iter(wanted.iter().map(|account| Some(account.index())));
    all.extend(ledger.account_attributes.gather(&rows), "account");
    all
}

/// Where some money has no rate, `sent_total` and `received_total` lack it. These columns have all of it.
fn totals_by_currency(ledger: &Ledger, wanted: &[AccountId]) -> Vec<TextColumn> {
    let column = |name: &str, parties: &[AccountId]| {
        let total = |account: AccountId| {
            let own = ledger.transfers_of(account).iter().copied();
            ledger.total(own.filter(|transfer| parties[transfer.index()] == account)).to_string()
        };
        TextColumn::new(name, wanted.iter().copied().map(total).collect())
    };
    if !ledger.lacks_rates() {
        return Vec::new();
    }
    vec![column("sent_by_currency", &ledger.senders), column("received_by_currency", &ledger.receivers)]
}

/// For each edge, the number of its transfers, and then their total if the ledger has amounts.
fn edge_totals(ledger: &Ledger, graph: &Graph) -> Matrix {
    let names = ["transfers"].into_iter().chain(ledger.amounts.as_ref().map(|_| "amount"));
    let values = Node::par_range(graph.node_count()).flat_map_iter(|sender| totals_of(ledger, graph, sender));
    Matrix { names: names.map(str::to_owned).collect(), values: Vec::from_par_iter(values).into() }
}

/// Takes from the `earlier` view the edges of all senders but the `parties`, which ascend.
fn updated_edge_totals(earlier: &Dataset, ledger: &Ledger, graph: &Graph, parties: &[Node]) -> Matrix {
    let mut values = Vec::with_capacity(graph.outgoing().entry_count() * earlier.edge_attributes.width());
    for sender in Node::range(graph.node_count()) {
        if sender.index() < earlier.node_count() && parties.binary_search(&sender).is_err() {
            values
                .extend_from_slice(earlier.edge_attributes.rows(earlier.graph.outgoing().entries_of(sender)));
        } else {
            values.extend(totals_of(ledger, graph, sender));
        }
    }
    Matrix { names: earlier.edge_attributes.names.clone(), values: values.into() }
}

/// The rows of one sender's edges.
fn totals_of(ledger: &Ledger, graph: &Graph, sender: Node) -> Vec<f32> {
    let receivers = graph.outgoing().of(sender);
    let mut edges: Vec<(f32, Option<f64>)> = vec![(0.0, None); receivers.len()];
    for &transfer in ledger.transfers_of(AccountId::of_node(sender)) {
        let (from, to) = ledger.ends(transfer);
        let other = if from == sender { Some(to) } else { graph.is_undirected().then_some(from) };
        if let Some(edge) = other.and_then(|other| receivers.binary_search(&other).ok()) {
            let (count, total) = &mut edges[edge];
            *count += 1.0;
            *total =
                total.iter().copied().chain(ledger.feature_amount(transfer)).reduce(|sum, more| sum + more);
        }
    }
    let row = |(count, total): (f32, Option<f64>)| {
        [count].into_iter().chain(ledger.amounts.as_ref().map(|_| total.map_or(f32::NAN, narrow)))
    };
    edges.into_iter().flat_map(row).collect()
}
