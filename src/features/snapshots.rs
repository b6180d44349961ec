//! Accounts as they looked on the dates of their labels.
//!
//! Each account becomes a node with exactly the features and links that it had on its date. Its neighbours come
//! from the latest of a few snapshots of the whole ledger that is no later than that date. Links run from the
//! account into the snapshot and never back, so nothing that is later can reach it.

use super::{accounts, stored, view_of_transfers};
use crate::data::{
    AccountId, ColumnSource, Dataset, Label, Ledger, Matrix, NumberColumn, RowKind, TransferId,
};
use crate::graph::{Graph, Node};
use crate::progress::Progress;

const MOST_SNAPSHOTS: usize = 16;
/// Bounds the nodes of all snapshots together.
const MOST_NODES: usize = 2_000_000;

/// A graph whose first nodes are `accounts`, each as of its date, and the labels that may be seen in it.
/// It has the columns of `data`, whose nodes are the accounts of `ledger`. `dates` has one for each of those.
pub fn at_label_dates(
    data: &Dataset,
    ledger: &Ledger,
    accounts: &[Node],
    dates: &[f64],
    progress: &Progress,
) -> Dataset {
    let ledger = &*ledger.as_moved();
    let accounts: &[(Node, f64)] = &Vec::from_iter(accounts.iter().map(|&node| (node, dates[node.index()])));
    let times = snapshot_times(accounts, data.node_count());
    progress.stage("Looking at the accounts as of their labels' dates", times.len() as u64);
    let width = data.features.width();
    let mut parts = SnapshotBuilder {
        values: vec![f32::NAN; accounts.len() * width],
        labels: vec![Label::UNKNOWN; accounts.len()],
        originals: accounts.iter().map(|&(node, _)| node).collect(),
        outgoing: Vec::new(),
        incoming: Vec::new(),
    };
    for (index, &time) in times.iter().enumerate() {
        let snapshot = view_of_transfers(data, ledger, &ledger.made_by(time));
        let offset = parts.originals.len();
        parts.add_snapshot(data, &snapshot, time, dates);
        let next = times.get(index + 1).copied().unwrap_or(f64::INFINITY);
        let due = accounts
            .iter()
            .zip(Node::range(accounts.len()))
            .filter(|((_, date), _)| (time..next).contains(date));
        for (&(account, date), node) in due {
            let all = ledger.transfers_of(AccountId::of_node(account));
            let made: Vec<TransferId> =
                all.iter().copied().filter(|&transfer| ledger.moment(transfer) <= date).collect();
            let row = &mut parts.values[node.index() * width..][..width];
            describe(data, ledger, &snapshot.graph, account, &made, row);
            for (from, to) in
                made.iter().map(|&transfer| ledger.ends(transfer)).filter(|(from, to)| from != to)
            {
                let (side, other) =
                    if from == account { (&mut parts.outgoing, to) } else { (&mut parts.incoming, from) };
                side.push((node, Node::new(offset + other.index())));
            }
        }
        progress.advance(1);
    }
    parts.finish(data)
}

/// The earliest date, and evenly spaced ones among the rest.
fn snapshot_times(accounts: &[(Node, f64)], nodes: usize) -> Vec<f64> {
    let mut dates: Vec<f64> = accounts.iter().map(|&(_, date)| date).collect();
    dates.sort_by(f64::total_cmp);
    dates.dedup();
    let affordable = (MOST_NODES / nodes.max(1)).clamp(2, MOST_SNAPSHOTS);
    dates.iter().copied().step_by(dates.len().div_ceil(affordable).max(1)).collect()
}

/// Writes the features of an account that has made just these transfers.
fn describe(
    data: &Dataset,
    ledger: &Ledger,
    flow: &Graph,
    account: Node,
    made: &[TransferId],
    row: &mut [f32],
) {
    let computed = accounts::describe(ledger, made, flow, account);
    let numbers = |is_wanted: &dyn Fn(&NumberColumn) -> bool| {
        ledger.attributes.numbers.iter().find(|column| is_wanted(column))
    };
    let mean =
        |column: Option<&NumberColumn>| column.map_or(f32::NAN, |column| accounts::mean_over(column, made));
    for (index, (name, cell)) in data.features.names.iter().zip(row).enumerate() {
        *cell = match data.feature_source(index).clone() {
            ColumnSource::Computed => {
                let found = computed.iter().find(|((side, own), _)| name.strip_prefix(side) == Some(own));
                found.map_or(f32::NAN, |(_, value)| stored(*value))
            }
            ColumnSource::Mean { column } => mean(numbers(&|own| own.name == column)),
            ColumnSource::Share { column, value } => {
                let source = ColumnSource::Category { column, value };
                mean(numbers(&|own| own.source == source))
            }
            ColumnSource::Given | ColumnSource::Category { .. } => data.features.row(account.index())[index],
        };
    }
}

/// The graph in the making.
struct SnapshotBuilder {
    values: Vec<f32>,
    labels: Vec<Label>,
    /// The account that each node stands for.
    originals: Vec<Node>,
    outgoing: Vec<(Node, Node)>,
    incoming: Vec<(Node, Node)>,
}

impl SnapshotBuilder {
    fn add_snapshot(&mut self, data: &Dataset, snapshot: &Dataset, time: f64, dates: &[f64]) {
        let offset = self.originals.len();
        let columns: Vec<Option<usize>> =
            data.features.names.iter().map(|name| snapshot.features.position(name)).collect();
        for node in snapshot.nodes() {
            let row = snapshot.features.row(node.index());
            self.values.extend(columns.iter().map(|column| column.map_or(f32::NAN, |column| row[column])));
        }
        // Strictly before, so that no account finds its own label in the snapshot.
        self.labels.extend(data.labels.known_at(time.next_down(), |node| dates[node.index()]));
        self.originals.extend(snapshot.nodes());
        let shift = |node: Node| Node::new(offset + node.index());
        let shifted = |(node, other)| (shift(node), shift(other));
        self.outgoing.extend(snapshot.graph.outgoing().pairs().map(shifted));
        self.incoming.extend(snapshot.graph.incoming().pairs().map(shifted));
    }

    fn finish(self, data: &Dataset) -> Dataset {
        let rows: Vec<Option<usize>> = self.originals.iter().map(|&node| Some(node.index())).collect();
        Dataset {
            name: data.name.clone(),
            labels: self.labels.into(),
            features: Matrix { names: data.features.names.clone(), values: self.values.into() },
            feature_sources: data.feature_sources.clone(),
            texts: data.texts.iter().map(|text| text.gather(&rows)).collect(),
            graph: Graph::of_sides(rows.len(), self.outgoing, self.incoming, data.graph.is_undirected()),
            ..Dataset::new(RowKind::Account, data.ids.select(&self.originals))
        }
    }
}
