//! How much of a node's money is known fraud's.

use std::fmt;

use serde::Serialize;

use super::Hop;
use crate::graph::{Direction, Node};
use crate::investigate::Desk;

const EXPOSURE_HOPS: usize = 4;
/// A share of the money that is too small to follow further.
const DUST: f64 = 1e-3;

/// The share of a node's money, or of its links, that is known fraud's.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Exposure {
    pub direct: f64,
    /// Through others, each of whom passes money on in proportion.
    pub indirect: f64,
    /// All the money on this side, if the shares are by amount.
    pub total_amount: Option<f64>,
}

impl fmt::Display for Exposure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let basis = self
            .total_amount
            .map_or("links".to_owned(), |total| format!("amount {}", crate::text::number(total)));
        write!(out, "{:.1}% direct, {:.1}% indirect, of {basis}", 100.0 * self.direct, 100.0 * self.indirect)
    }
}

pub(super) fn exposure(desk: &Desk, start: Node, direction: Direction) -> Exposure {
    let amount = |hop: &Hop| hop.amount.map_or(0.0, f64::abs);
    let total_amount = Some(Hop::start(start).onward(desk.data(), direction).iter().map(amount).sum())
        .filter(|&total: &f64| total > 0.0);
    let (mut reached, mut shares) = ([0.0; EXPOSURE_HOPS], vec![(Hop::start(start), 1.0)]);
    for reached in &mut reached {
        for (hop, share) in std::mem::take(&mut shares) {
            let onward = hop.onward(desk.data(), direction);
            let weight = |hop: &Hop| if total_amount.is_some() { amount(hop) } else { 1.0 };
            let all: f64 = onward.iter().map(weight).sum();
            for next in onward.iter().filter(|next| next.node != start && all > 0.0) {
                match share * weight(next) / all {
                    part if desk.known(next.node).is_fraud() => *reached += part,
                    part if part >= DUST => shares.push((*next, part)),
                    _ => {}
                }
            }
        }
    }
    Exposure { direct: reached[0], indirect: reached[1..].iter().sum(), total_amount }
}
