//! Diagrams in which money runs from left to right: a finding, or followed funds.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{has_path_connecting, toposort};
use petgraph::graphmap::DiGraphMap;

use super::{Diagram, DiagramLink};
use crate::data::{AccountId, Ledger};
use crate::features::patterns::Finding;
use crate::investigate::funds::Link;
use crate::text::{fitted_amount, rounded_sum};

const AMOUNT_WIDTH: usize = 7;
const SHORT_AMOUNT_WIDTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccountItem {
    Account(AccountId),
    /// So many accounts for which there is no room.
    More(usize),
}

#[derive(Clone, Copy)]
struct Payment {
    from: AccountId,
    to: AccountId,
    /// `None` if it is not known in the diagram's currency.
    amount: Option<f64>,
}

impl Diagram<AccountItem> {
    pub fn of_finding(ledger: &Ledger, finding: &Finding, columns: usize, rows: usize) -> Self {
        let payment = |&transfer| {
            let (from, to) = ledger.payer_and_payee(transfer);
            Payment { from, to, amount: ledger.movement(transfer).and_then(|movement| movement.worth()) }
        };
        Self::of_payments(&Vec::from_iter(finding.transfers.iter().map(payment)), columns, rows)
    }

    /// The links of funds that were followed backwards run against the money.
    pub fn of_funds(links: &[Link], is_backward: bool, columns: usize, rows: usize) -> Self {
        let payment = |link: &Link| {
            let (from, to) = if is_backward { (link.to, link.from) } else { (link.from, link.to) };
            Payment { from, to, amount: Some(link.amount) }
        };
        Self::of_payments(&Vec::from_iter(links.iter().map(payment)), columns, rows)
    }

    /// Where a column is too full, the accounts that come first among the payments are shown.
    fn of_payments(payments: &[Payment], columns: usize, rows: usize) -> Self {
        let (items, item_of) = items(payments, columns.max(3), rows.max(2));
        let mut sums: BTreeMap<[usize; 2], Option<f64>> = BTreeMap::new();
        for payment in payments.iter().filter(|payment| item_of[&payment.from] != item_of[&payment.to]) {
            let sum = sums.entry([item_of[&payment.from], item_of[&payment.to]]).or_insert(Some(0.0));
            *sum = sum.zip(payment.amount).map(|(sum, more)| sum + more);
        }
        let largest = sums.values().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
        let show = |sum: Option<f64>, width| {
            sum.map(|sum| fitted_amount(rounded_sum(sum), width)).unwrap_or_default()
        };
        let link = |(&[from, to], &sum): (&[usize; 2], &Option<f64>)| {
            let strength = sum.map_or(0.0, |sum| (sum / largest) as f32);
            let (arrows, label) = match sums.get(&[to, from]) {
                None => ([false, true], show(sum, AMOUNT_WIDTH)),
                // Both ways share one line, and the sum that goes right comes first.
                Some(_) if (items[from].1, from) > (items[to].1, to) => return None,
                Some(&back) => (
                    [true; 2],
                    format!("{}⇄{}", show(sum, SHORT_AMOUNT_WIDTH), show(back, SHORT_AMOUNT_WIDTH)),
                ),
            };
            Some(DiagramLink { ends: [from, to], arrows, label, strength })
        };
        let links = sums.iter().filter_map(link).collect();
        Self::new(items, links, rows)
    }
}

/// The items with their columns, and the item that stands for each account.
fn items(
    payments: &[Payment],
    columns: usize,
    rows: usize,
) -> (Vec<(AccountItem, usize)>, HashMap<AccountId, usize>) {
    let layers = layers(payments);
    let payers = HashSet::<AccountId>::from_iter(payments.iter().map(|payment| payment.from));
    let is_too_long = layers.iter().any(|&(_, layer)| layer >= columns);
    // Each column's accounts, and those of a long route's middle, which become one item before the last column.
    let mut by_column: BTreeMap<usize, [Vec<AccountId>; 2]> = BTreeMap::new();
    for (account, layer) in layers {
        let is_cut = is_too_long && layer + 2 >= columns && payers.contains(&account);
        let column = if is_cut { columns - 2 } else { layer.min(columns - 1) };
        by_column.entry(column).or_default()[usize::from(is_cut)].push(account);
    }
    let mut items = Vec::new();
    let mut item_of = HashMap::new();
    for (column, [mut shown, mut folded]) in by_column {
        if shown.len() + usize::from(!folded.is_empty()) > rows {
            folded.extend(shown.split_off(rows - 1));
        }
        for account in shown {
            item_of.insert(account, items.len());
            items.push((AccountItem::Account(account), column));
        }
        item_of.extend(folded.iter().map(|&account| (account, items.len())));
        match folded[..] {
            [] => {}
            [only] => items.push((AccountItem::Account(only), column)),
            _ => items.push((AccountItem::More(folded.len()), column)),
        }
    }
    (items, item_of)
}

/// Each account, in the order of the payments, with the longest route to it. A payment that closes a cycle runs back.
fn layers(payments: &[Payment]) -> Vec<(AccountId, usize)> {
    let mut graph: DiGraphMap<AccountId, ()> = DiGraphMap::new();
    for &Payment { from, to, .. } in payments {
        graph.add_node(from);
        graph.add_node(to);
        if !graph.contains_edge(from, to) && !has_path_connecting(&graph, to, from, None) {
            graph.add_edge(from, to, ());
        }
    }
    let mut layer_of: HashMap<AccountId, usize> = HashMap::new();
    for account in toposort(&graph, None).unwrap_or_default() {
        let after_payers =
            graph.neighbors_directed(account, Incoming).map(|payer| layer_of[&payer] + 1).max();
        layer_of.insert(account, after_payers.unwrap_or(0));
    }
    // An account that only pays stands right before its first payee.
    let layer = |account: AccountId| match layer_of[&account] {
        0 => graph.neighbors_directed(account, Outgoing).map(|payee| layer_of[&payee] - 1).min().unwrap_or(0),
        layer => layer,
    };
    graph.nodes().map(|account| (account, layer(account))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diagram(pairs: &[(usize, usize)], columns: usize) -> Diagram<AccountItem> {
        let payment = |&(from, to): &(usize, usize)| Payment {
            from: AccountId::new(from),
            to: AccountId::new(to),
            amount: Some(5.0),
        };
        Diagram::of_payments(&Vec::from_iter(pairs.iter().map(payment)), columns, 8)
    }

    #[test]
    fn routes_merge_at_one_item_and_a_cycle_runs_back() {
        let drawn = diagram(&[(0, 1), (0, 2), (1, 3), (2, 3), (0, 3), (3, 0)], 5);
        assert_eq!(Vec::from_iter(drawn.layout.places.iter().map(|place| place.column)), [0, 1, 1, 2]);
        assert_eq!(Vec::from_iter(drawn.links.iter().map(|link| &link.label)), ["5", "5", "5⇄5", "5", "5"]);
    }

    #[test]
    fn a_long_chain_keeps_its_start_and_its_end() {
        let drawn = diagram(&Vec::from_iter((0..9).map(|from| (from, from + 1))), 4);
        let account = |number| AccountItem::Account(AccountId::new(number));
        assert_eq!(drawn.items, [account(0), account(1), AccountItem::More(7), account(9)]);
    }
}
