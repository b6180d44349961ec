//! Diagrams in which money runs from left to right: a finding, or followed funds.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{has_path_connecting, toposort};
use petgraph::graphmap::DiGraphMap;

use super::{Diagram, DiagramLink};
use crate::data::{AccountId, Ledger, TransferId};
use crate::investigate::funds::Link;
use crate::text::{fitted_amount, rounded_sum};

const AMOUNT_WIDTH: usize = 7;
const SHORT_AMOUNT_WIDTH: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum AccountItem {
    Account(AccountId),
    /// Accounts for which there is no room.
    More(Vec<AccountId>),
}

impl AccountItem {
    pub fn accounts(&self) -> &[AccountId] {
        match self {
            Self::Account(account) => std::slice::from_ref(account),
            Self::More(accounts) => accounts,
        }
    }
}

#[derive(Clone, Copy)]
struct Payment {
    from: AccountId,
    to: AccountId,
    /// `None` if it is not known in the diagram's currency.
    amount: Option<f64>,
    /// Its first and its last transfer.
    span: [TransferId; 2],
}

impl Payment {
    fn joined(self, other: Self) -> Self {
        let amount = self.amount.zip(other.amount).map(|(sum, more)| sum + more);
        Self { amount, span: [self.span[0].min(other.span[0]), self.span[1].max(other.span[1])], ..self }
    }
}

impl Diagram<AccountItem> {
    pub fn of_transfers(ledger: &Ledger, transfers: &[TransferId], columns: usize, rows: usize) -> Self {
        let payment = |&transfer| {
            let (from, to) = ledger.payer_and_payee(transfer);
            let amount = ledger.movement(transfer).and_then(|movement| movement.worth());
            Payment { from, to, amount, span: [transfer; 2] }
        };
        Self::of_payments(&Vec::from_iter(transfers.iter().map(payment)), &[], columns, rows)
    }

    /// The links of funds that were followed backwards run against the money. `ends` are accounts that pay nothing
    /// on, and that stand in the last column whatever the room.
    pub fn of_funds(
        links: &[Link],
        ends: &[AccountId],
        is_backward: bool,
        columns: usize,
        rows: usize,
    ) -> Self {
        let payment = |link: &Link| {
            let (from, to) = if is_backward { (link.to, link.from) } else { (link.from, link.to) };
            Payment { from, to, amount: Some(link.amount), span: [link.first, link.last] }
        };
        Self::of_payments(&Vec::from_iter(links.iter().map(payment)), ends, columns, rows)
    }

    /// Where a column is too full, the accounts that come first among the payments are shown.
    fn of_payments(payments: &[Payment], ends: &[AccountId], columns: usize, rows: usize) -> Self {
        let (items, item_of) = items(payments, ends, columns.max(3), rows.max(2));
        let mut sums: BTreeMap<[usize; 2], Payment> = BTreeMap::new();
        for &payment in payments.iter().filter(|payment| item_of[&payment.from] != item_of[&payment.to]) {
            let sum = sums.entry([item_of[&payment.from], item_of[&payment.to]]);
            sum.and_modify(|sum| *sum = sum.joined(payment)).or_insert(payment);
        }
        let largest = sums.values().filter_map(|sum| sum.amount).fold(f64::MIN_POSITIVE, f64::max);
        let show = |sum: Option<f64>, width| {
            sum.map(|sum| fitted_amount(rounded_sum(sum), width)).unwrap_or_default()
        };
        let link = |(&[from, to], &sum): (&[usize; 2], &Payment)| {
            let strength = sum.amount.map_or(0.0, |sum| (sum / largest) as f32);
            let (arrows, label, span) = match sums.get(&[to, from]) {
                None => ([false, true], show(sum.amount, AMOUNT_WIDTH), sum.span),
                // Both ways share one line, and the sum that goes right comes first.
                Some(_) if (items[from].1, from) > (items[to].1, to) => return None,
                Some(&back) => {
                    let both = [sum, back].map(|own| show(own.amount, SHORT_AMOUNT_WIDTH));
                    ([true; 2], both.join("⇄"), sum.joined(back).span)
                }
            };
            Some(DiagramLink { ends: [from, to], arrows, label, strength, span: Some(span) })
        };
        let links = sums.iter().filter_map(link).collect();
        Self::new(items, links, rows)
    }
}

/// The items with their columns, and the item that stands for each account.
fn items(
    payments: &[Payment],
    ends: &[AccountId],
    columns: usize,
    rows: usize,
) -> (Vec<(AccountItem, usize)>, HashMap<AccountId, usize>) {
    let layers = layers(payments);
    let payers = HashSet::<AccountId>::from_iter(payments.iter().map(|payment| payment.from));
    let deepest = layers.iter().map(|&(_, layer)| layer).max().unwrap_or(0);
    let is_too_long = deepest >= columns;
    // Each column's accounts, and those of a long route's middle, which become one item before the last column.
    let mut by_column: BTreeMap<usize, [Vec<AccountId>; 2]> = BTreeMap::new();
    let mut items = Vec::new();
    let mut item_of = HashMap::new();
    for (account, layer) in layers {
        if ends.contains(&account) {
            item_of.insert(account, items.len());
            items.push((AccountItem::Account(account), deepest.min(columns - 1)));
            continue;
        }
        let is_cut = is_too_long && layer + 2 >= columns && payers.contains(&account);
        let column = if is_cut { columns - 2 } else { layer.min(columns - 1) };
        by_column.entry(column).or_default()[usize::from(is_cut)].push(account);
    }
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
            _ => items.push((AccountItem::More(folded), column)),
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
            span: Default::default(),
        };
        Diagram::of_payments(&Vec::from_iter(pairs.iter().map(payment)), &[], columns, 8)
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
        assert_eq!(
            drawn.items,
            [account(0), account(1), AccountItem::More((2..9).map(AccountId::new).collect()), account(9)]
        );
    }
}
