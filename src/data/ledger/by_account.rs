//! A ledger as a graph of accounts.

use anyhow::Result;

use super::{Ledger, account_features};
use crate::data::attributes::Attributes;
use crate::data::cells::numbers::narrow;
use crate::data::reader::Reader;
use crate::data::tables::{self, NodeTable};
use crate::data::{Dataset, Entity, Matrix, TextColumn, Transfers, roles};
use crate::graph::{Graph, Node};

pub(super) fn build(ledger: Ledger, account_tables: Vec<NodeTable>, reader: &mut Reader) -> Result<Dataset> {
    let Ledger { table, accounts, mut transfers, currency, rows } = ledger;
    reader.note("layout", "a ledger; accounts are scored");
    let mut data = Dataset { currency, ..Dataset::new(Entity::Account, accounts) };
    let listed = tables::join(&mut data, account_tables, reader)?;
    let per_transfer = Attributes::read(&table, reader)?.gather(&rows);
    let shown = table
        .columns
        .iter()
        .filter(|column| !roles::is_row_index(&column.name) && !reader.drops(&column.name));
    let details = shown.map(|column| TextColumn {
        name: column.name.clone(),
        values: rows.iter().flatten().map(|&row| column.cells.get(row)).collect(),
    });
    transfers.details.extend(details);

    let pairs: Vec<(Node, Node)> = (0..rows.len() as u32).map(|row| transfers.ends(row)).collect();
    let flow = Graph::new(data.node_count(), &pairs, false);
    let to_self = pairs.iter().filter(|(from, to)| from == to).count();
    reader.tally("self-transfers", to_self, "listed and counted, but make no edge");
    reader.tally(
        "repeated edges",
        pairs.len() - to_self - flow.edge_count(),
        "transfers join an earlier one's edge, which keeps count and total",
    );

    let mut all = Attributes {
        features: account_features::compute(&transfers, &flow, reader.progress),
        texts: Vec::new(),
    };
    data.computed_features = all.features.len();
    all.extend(
        Attributes { features: account_means(&transfers, &per_transfer), texts: Vec::new() },
        "transfer",
    );
    all.extend(listed, "account");
    (data.features, data.texts) = (Matrix::from_columns(all.features), all.texts);
    data.graph = if reader.options.undirected { Graph::new(data.node_count(), &pairs, true) } else { flow };
    data.edge_attributes = edge_totals(&transfers, &data.graph);
    data.transfers = Some(transfers);
    Ok(data)
}

/// Recomputes the features of accounts as if only the transfers that `keep` accepts had happened.
pub fn refresh_features(data: &mut Dataset, keep: impl Fn(Node, Node) -> bool) {
    let Some(transfers) = &data.transfers else { return };
    let pairs = (0..transfers.senders.len() as u32).map(|row| transfers.ends(row));
    let (kept, gone): (Vec<_>, Vec<_>) = pairs.partition(|&(from, to)| keep(from, to));
    let flow = Graph::new(data.node_count(), &kept, false);
    let by_account = transfers.by_account.retain(|_, row| keep(transfers.ends(row).0, transfers.ends(row).1));
    let transfers = Transfers { by_account, ..transfers.clone() };
    let (mut values, width) = (data.features.values.to_vec(), data.features.width());
    for account in
        gone.into_iter().flat_map(|(from, to)| [from, to]).collect::<std::collections::BTreeSet<_>>()
    {
        for (name, value) in account_features::of_account(&transfers, &flow, account) {
            data.features
                .position(&name)
                .into_iter()
                .for_each(|column| values[account as usize * width + column] = value);
        }
    }
    (data.features.values, data.transfers) = (values.into(), Some(transfers));
}

/// The ledger's own further columns, averaged over each account's transfers.
fn account_means(transfers: &Transfers, per_transfer: &Attributes) -> Vec<(String, Vec<f32>)> {
    let mean_column = |(name, values): &(String, Vec<f32>)| {
        let mean = |account: usize| {
            let own = transfers
                .by_account
                .of(account as Node)
                .iter()
                .map(|&row| values[row as usize])
                .filter(|value| !value.is_nan());
            (own.clone().map(f64::from).sum::<f64>() / own.count() as f64) as f32
        };
        let name = if name.contains('=') { format!("share_{name}") } else { format!("mean_{name}") };
        (name, (0..transfers.by_account.node_count()).map(mean).collect())
    };
    per_transfer.features.iter().map(mean_column).collect()
}

fn edge_totals(transfers: &Transfers, graph: &Graph) -> Matrix {
    let mut totals = vec![(0.0, None); graph.outgoing().entry_count()];
    for row in 0..transfers.senders.len() as u32 {
        let (from, to) = transfers.ends(row);
        for position in graph.positions(from, to) {
            let (count, total) = &mut totals[position];
            *count += 1.0;
            *total = total.iter().copied().chain(transfers.moved(row)).reduce(|sum, more| sum + more);
        }
    }
    let mut columns = vec![("transfers".to_owned(), totals.iter().map(|total| total.0).collect())];
    if transfers.amounts.is_some() {
        columns.push((
            "amount".to_owned(),
            totals.iter().map(|total| total.1.map_or(f32::NAN, narrow)).collect(),
        ));
    }
    Matrix::from_columns(columns)
}
