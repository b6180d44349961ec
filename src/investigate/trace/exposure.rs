//! How much of a node's money is known fraud's.

use std::fmt;

use hashbrown::HashMap;
use serde::Serialize;

use super::paths::{Hop, onward};
use crate::data::{AccountId, Total, TransferId};
use crate::graph::{Direction, Node};
use crate::investigate::Desk;
use crate::text::{number, printable, share};

const HOPS: usize = 4;
/// Smaller shares than this are followed, largest first, only until a hop has looked at so many links.
const DUST: f64 = 1e-3;
const LINKS_PER_HOP: usize = 200_000;

/// The share of a node's money, or of its links, that is known fraud's.
#[derive(Clone, Debug, Serialize)]
pub struct Exposure {
    pub direct: f64,
    /// Through others, each of whom passes money on in proportion.
    pub indirect: f64,
    /// The share that may be missing from `indirect`: it split too finely to follow, or met an unknown amount.
    pub unfollowed: f64,
    /// All the money on this side, if the shares are by amount.
    pub total_amount: Option<f64>,
    pub currency: Option<String>,
    /// All the money on this side, where some of it has no rate, so that the shares are by links.
    pub by_currency: Option<Total>,
}

impl Exposure {
    /// What to write before `indirect`: `≥` where a noticeable share was not followed.
    pub fn bound_mark(&self) -> &'static str {
        if self.unfollowed >= 0.005 { "≥" } else { "" }
    }

    /// What the shares are of: `links`, or `1,250 EUR`.
    pub fn basis(&self) -> String {
        match (self.total_amount, &self.currency) {
            (None, _) => self.by_currency.as_ref().map_or("links".to_owned(), |total| {
                format!("links that moved {}", printable(&total.to_string()))
            }),
            (Some(total), None) => number(total),
            (Some(total), Some(currency)) => format!("{} {}", number(total), printable(currency)),
        }
    }
}

impl fmt::Display for Exposure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let basis =
            if self.total_amount.is_some() { format!("amount {}", self.basis()) } else { self.basis() };
        let [direct, indirect] = [self.direct, self.indirect].map(share);
        write!(out, "{direct} direct, {}{indirect} indirect, of {basis}", self.bound_mark())
    }
}

/// Each hop's money, less what its party was refunded. `None` if an amount is unknown, since that could be the largest.
fn sizes(hops: &[Hop]) -> Option<Vec<f64>> {
    let amounts: Vec<f64> = hops.iter().map(|hop| hop.amount).collect::<Option<_>>()?;
    if amounts.iter().all(|&amount| amount >= 0.0) {
        return Some(amounts);
    }
    let mut by_party: HashMap<Node, (f64, f64)> = HashMap::new();
    for (hop, amount) in hops.iter().zip(&amounts) {
        let (net, gross) = by_party.entry(hop.node).or_default();
        (*net, *gross) = (*net + amount, *gross + amount.abs());
    }
    let size = |(hop, amount): (&Hop, f64)| {
        let (net, gross) = by_party[&hop.node];
        if gross > 0.0 { (amount * net / gross).abs() } else { 0.0 }
    };
    Some(hops.iter().zip(amounts).map(size).collect())
}

pub(super) fn exposure(desk: &Desk, start: Node, direction: Direction) -> Exposure {
    let (data, onward) = (desk.data(), onward(desk.data(), start, direction));
    let ledger = data.account_ledger();
    let link_count = |node: Node| match ledger {
        Some(ledger) => ledger.transfers_of(AccountId::of_node(node)).len(),
        None => data.graph.towards(direction).of(node).len(),
    };
    let total_amount =
        sizes(&onward(Hop::start(start))).map(|sizes| sizes.iter().sum()).filter(|&total: &f64| total > 0.0);
    let by_currency = ledger
        .filter(|ledger| total_amount.is_none() && ledger.converted.is_some())
        .map(|ledger| {
            let is_on_side = |&transfer: &TransferId| {
                let (sender, receiver) = ledger.ends(transfer);
                sender != receiver
                    && start == if direction == Direction::Downstream { sender } else { receiver }
            };
            ledger.total(ledger.transfers_of(AccountId::of_node(start)).iter().copied().filter(is_on_side))
        })
        .filter(|total| *total != Total::default());
    let (mut reached, mut unfollowed, mut shares) = ([0.0; HOPS], 0.0, vec![(Hop::start(start), 1.0)]);
    for reached in &mut reached {
        let mut looked_at = 0;
        for (hop, share) in merged(std::mem::take(&mut shares)) {
            looked_at += link_count(hop.node);
            if share < DUST && looked_at > LINKS_PER_HOP {
                unfollowed += share;
                continue;
            }
            let next = onward(hop);
            let Some(sizes) = total_amount.map_or_else(|| Some(vec![1.0; next.len()]), |_| sizes(&next))
            else {
                unfollowed += share;
                continue;
            };
            let all: f64 = sizes.iter().sum();
            for (hop, size) in next.iter().zip(sizes).filter(|(hop, size)| hop.node != start && *size > 0.0) {
                let part = share * size / all;
                if desk.known(hop.node).is_fraud() {
                    *reached += part;
                } else {
                    shares.push((*hop, part));
                }
            }
        }
    }
    Exposure {
        direct: reached[0],
        indirect: reached[1..].iter().sum(),
        unfollowed,
        total_amount,
        currency: data.currency().cloned(),
        by_currency,
    }
}

/// Shares that arrive at one node at one time go on as one. The largest come first.
fn merged(mut shares: Vec<(Hop, f64)>) -> Vec<(Hop, f64)> {
    let place = |(hop, _): &(Hop, f64)| (hop.node, hop.clock.to_bits());
    shares.sort_by_key(place);
    let joined = |alike: &[(Hop, f64)]| (alike[0].0, alike.iter().map(|(_, share)| share).sum::<f64>());
    let mut shares: Vec<_> = shares.chunk_by(|a, b| place(a) == place(b)).map(joined).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}
