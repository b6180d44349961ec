//! The money at stake in several rows together.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use petgraph::unionfind::UnionFind;

use super::investigation::Investigation;
use crate::data::{AccountId, Ledger, Total, TransferId};
use crate::graph::Node;

/// The money of these transfers, or what these accounts have at stake.
pub fn total_at_stake(investigation: &Investigation, nodes: &[Node]) -> Option<Total> {
    let data = investigation.data();
    let ledger = data.ledger_with_amounts()?;
    Some(match data.transfer_ledger() {
        Some(_) => ledger.volume(nodes.iter().copied().map(TransferId::of_node)),
        None => of_accounts(ledger, &Vec::from_iter(nodes.iter().copied().map(AccountId::of_node))),
    })
}

/// Money that one of the accounts passed to another counts once.
fn of_accounts(ledger: &Ledger, accounts: &[AccountId]) -> Total {
    let places = HashMap::<AccountId, usize>::from_iter(accounts.iter().copied().zip(0..));
    let mut linked = UnionFind::<usize>::new(accounts.len());
    let mut stakes = Vec::new();
    for (place, &account) in accounts.iter().enumerate() {
        let mut passed_on = Total::default();
        for receipt in ledger.receipts_from_others(account) {
            if let Some(&payer) = places.get(&receipt.payer) {
                linked.union(place, payer);
                passed_on.add_movement(receipt);
            }
        }
        let whole = Total::from_iter(ledger.movements_at_stake(account));
        stakes.push((whole.less(&passed_on), whole));
    }
    // In a cycle, all money came from another member. A group still has at least what its largest member has.
    let mut groups: BTreeMap<usize, (Total, Total)> = BTreeMap::new();
    for (place, (brought_in, whole)) in stakes.iter().enumerate() {
        let (sum, largest) = groups.entry(linked.find_mut(place)).or_default();
        sum.add_total(brought_in);
        largest.raise_to(whole);
    }
    let mut total = Total::default();
    for (mut sum, largest) in groups.into_values() {
        sum.raise_to(&largest);
        total.add_total(&sum);
    }
    total
}
