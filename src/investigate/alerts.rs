//! The alerts that have been raised, matched to the data's rows.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use twox_hash::XxHash3_64;

use crate::data::{AccountId, Dataset, Ledger, TransferId};
use crate::graph::Node;
use crate::workspace::inbox::Alert;

#[derive(Clone, Default)]
pub struct Alerts {
    /// Oldest first. An account has one for each time that it came back after being cleared.
    by_node: HashMap<Node, Vec<Arc<Alert>>>,
    /// Alerts that match none of the first `rows_searched` rows.
    unmatched: Vec<Arc<Alert>>,
    rows_searched: usize,
    pub last_number: i64,
}

impl Alerts {
    /// Finds the rows of stored alerts, and of earlier ones among the rows that the data has gained.
    pub fn take_in(&mut self, data: &Dataset, stored: Vec<Alert>) {
        let first_row = if stored.is_empty() { self.rows_searched } else { 0 };
        self.last_number = stored.last().map_or(self.last_number, |alert| alert.number);
        self.unmatched.extend(stored.into_iter().map(Arc::new));
        self.rows_searched = data.node_count();
        if self.unmatched.is_empty() {
            return;
        }
        let unmatched = std::mem::take(&mut self.unmatched);
        let ids: HashSet<&str> = unmatched.iter().map(|alert| alert.id.as_str()).collect();
        let rows = data.par_nodes().skip(first_row).filter(|&node| ids.contains(data.id(node)));
        let nodes: HashMap<&str, Node> =
            Vec::into_iter(rows.collect()).map(|node| (data.id(node), node)).collect();
        for alert in unmatched.iter().cloned() {
            let is_meant = |&&node: &&Node| {
                alert.fingerprint == 0
                    || has_rolled_past(data, &alert)
                    || links(data, node).any(|own| own == alert.fingerprint)
            };
            match nodes.get(alert.id.as_str()).filter(is_meant) {
                Some(&node) => self.by_node.entry(node).or_default().push(alert),
                None => self.unmatched.push(alert),
            }
        }
    }

    /// For one that was raised just now.
    pub fn insert(&mut self, node: Node, alert: Alert) {
        self.last_number = alert.number;
        self.by_node.entry(node).or_default().push(Arc::new(alert));
    }

    #[inline]
    pub fn of(&self, node: Node) -> &[Arc<Alert>] {
        self.by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> + '_ {
        self.by_node.keys().copied()
    }
}

/// Whether an export of recent months no longer reaches back to an account's transfer that the alert knew.
fn has_rolled_past(data: &Dataset, alert: &Alert) -> bool {
    let range = data.account_ledger().filter(|ledger| ledger.times.is_some()).and_then(Ledger::time_range);
    range.is_some_and(|(first, _)| f64::from_bits(alert.fingerprint as u64) < first)
}

/// What an alert recognises its row by; 0 for a row without any link.
pub fn fingerprint(data: &Dataset, node: Node) -> i64 {
    links(data, node).next().unwrap_or(0)
}

/// A digest of the transfer itself or of each neighbour; or the time of each of an account's transfers, from the latest back.
fn links(data: &Dataset, node: Node) -> Box<dyn Iterator<Item = i64> + '_> {
    let of_transfer = |ledger: &Ledger, transfer: TransferId| {
        // Without the amount, which may be corrected under an open alert.
        let content = ledger.content(transfer);
        let time = content.time.unwrap_or(0.0).to_bits();
        content.parties.map(str::as_bytes).into_iter().fold(time, XxHash3_64::oneshot_with_seed) as i64
    };
    if let Some(ledger) = data.transfer_ledger() {
        return Box::new(std::iter::once(of_transfer(ledger, TransferId::of_node(node))));
    } else if let Some(ledger) = data.account_ledger() {
        let transfers = ledger.transfers_of(AccountId::of_node(node)).iter().rev();
        return Box::new(transfers.map(move |&transfer| {
            ledger.time(transfer).map_or_else(|| of_transfer(ledger, transfer), |time| time.to_bits() as i64)
        }));
    }
    let neighbours = data.graph.incoming().of(node).iter().chain(data.graph.outgoing().of(node));
    Box::new(neighbours.map(|&other| XxHash3_64::oneshot(data.id(other).as_bytes()) as i64))
}
