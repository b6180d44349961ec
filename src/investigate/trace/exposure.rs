//! How much of a node's money is known fraud's.

use std::fmt;

use serde::Serialize;

use super::paths::{Hop, onward};
use crate::graph::{Direction, Node};
use crate::investigate::Desk;

const HOPS: usize = 4;
/// Smaller shares than this are followed, largest first, only until a hop has looked at so many links.
const DUST: f64 = 1e-3;
const LINKS_PER_HOP: usize = 200_000;

/// The share of a node's money, or of its links, that is known fraud's.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Exposure {
    pub direct: f64,
    /// Through others, each of whom passes money on in proportion.
    pub indirect: f64,
    /// The share that had split too finely to follow, and so may be missing from `indirect`.
    pub unfollowed: f64,
    /// All the money on this side, if the shares are by amount.
    pub total_amount: Option<f64>,
}

impl Exposure {
    /// What to write before `indirect`: `≥` where a noticeable share was not followed.
    pub fn bound_mark(&self) -> &'static str {
        if self.unfollowed >= 0.005 { "≥" } else { "" }
    }
}

impl fmt::Display for Exposure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let basis = self
            .total_amount
            .map_or("links".to_owned(), |total| format!("amount {}", crate::text::number(total)));
        let (direct, indirect) = (100.0 * self.direct, 100.0 * self.indirect);
        write!(out, "{direct:.1}% direct, {}{indirect:.1}% indirect, of {basis}", self.bound_mark())
    }
}

/// `None` if an amount is unknown, since that one could be the largest, or if there is no money.
fn total_of(hops: &[Hop]) -> Option<f64> {
    hops.iter().map(|hop| hop.amount.map(f64::abs)).sum::<Option<f64>>().filter(|&total| total > 0.0)
}

pub(super) fn exposure(desk: &Desk, start: Node, direction: Direction) -> Exposure {
    let (data, onward) = (desk.data(), onward(desk.data(), direction));
    let links =
        data.transfers.as_ref().map_or(data.graph.towards(direction), |transfers| &transfers.by_account);
    let total_amount = total_of(&onward(Hop::start(start)));
    let (mut reached, mut unfollowed, mut shares) = ([0.0; HOPS], 0.0, vec![(Hop::start(start), 1.0)]);
    for reached in &mut reached {
        let mut looked_at = 0;
        for (hop, share) in merged(std::mem::take(&mut shares)) {
            looked_at += links.of(hop.node).len();
            if share < DUST && looked_at > LINKS_PER_HOP {
                unfollowed += share;
                continue;
            }
            let next = onward(hop);
            // Transfers of nothing pass none of the money on.
            if total_amount.is_some() && next.iter().all(|hop| hop.amount == Some(0.0)) {
                continue;
            }
            let total = total_amount.and_then(|_| total_of(&next));
            for hop in next.iter().filter(|hop| hop.node != start) {
                let part = share
                    * hop.amount.zip(total).map_or(1.0 / next.len() as f64, |(own, all)| own.abs() / all);
                if desk.known(hop.node).is_fraud() {
                    *reached += part;
                } else {
                    shares.push((*hop, part));
                }
            }
        }
    }
    Exposure { direct: reached[0], indirect: reached[1..].iter().sum(), unfollowed, total_amount }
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
