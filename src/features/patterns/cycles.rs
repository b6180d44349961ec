//! Cycles: money returns to where it began, in order of time.
//!
//! The search goes back from each transfer, first along receipts of a like amount. It gives up where there were so many
//! ways to go that arriving would be no surprise, which keeps it linear.

use rayon::prelude::*;

use super::chance::Chance;
use super::edges::{Edge, TransferIndex};
use super::finding::{Finding, PatternKind};
use crate::data::AccountId;

const LEAST_HOPS: usize = 3;
const MOST_HOPS: usize = 12;
/// Of an account's receipts, only so many of the latest are followed.
const MOST_CHOICES: usize = 32;
const MOST_STEPS: usize = 48;
/// The product of the numbers of choices along a path.
const MOST_WAYS: f64 = 40.0;
/// A hop of an unlike amount counts as so many more choices.
const UNLIKE: f64 = 1.25;
/// A payment is like the receipt before it within these multiples.
const LIKE: std::ops::RangeInclusive<f32> = 0.7..=1.1;

struct CycleSearch<'a, F> {
    edges: &'a TransferIndex,
    is_service: &'a F,
    /// From the last edge back.
    path: Vec<Edge>,
    steps: usize,
}

fn is_like(payment: &Edge, receipt: &Edge) -> bool {
    payment.ratio_to(receipt).is_none_or(|ratio| LIKE.contains(&ratio))
}

impl<F: Fn(AccountId) -> bool> CycleSearch<'_, F> {
    /// Completes the path, and gives its number of ways.
    fn close(&mut self, ways: f64) -> Option<f64> {
        let last = self.path[0];
        let latest = self.path[self.path.len() - 1];
        self.steps += 1;
        if (self.is_service)(latest.sender) {
            return None;
        }
        let receipts =
            self.edges.receipts_between(latest.sender, last.time - self.edges.window, latest.transfer);
        let choices = || receipts.iter().rev().take(MOST_CHOICES).filter(|receipt| !receipt.is_routine);
        let alike = choices().filter(|receipt| is_like(&latest, receipt)).count();
        let ways_through = |receipt: &Edge| {
            ways * if is_like(&latest, receipt) { alike as f64 } else { UNLIKE * receipts.len() as f64 }
        };
        let closing = choices().find(|receipt| receipt.sender == last.receiver);
        if let Some(closing) = closing.filter(|_| self.path.len() + 1 >= LEAST_HOPS) {
            self.path.push(*closing);
            return Some(ways_through(closing));
        } else if self.path.len() + 2 > MOST_HOPS {
            return None;
        }
        let of_kind = |like: bool| choices().filter(move |receipt| is_like(&latest, receipt) == like);
        for receipt in of_kind(true).chain(of_kind(false)) {
            let is_new = self.path.iter().all(|edge| edge.receiver != receipt.sender);
            if is_new && ways_through(receipt) <= MOST_WAYS && self.steps < MOST_STEPS {
                self.path.push(*receipt);
                if let Some(ways) = self.close(ways_through(receipt)) {
                    return Some(ways);
                }
                self.path.pop();
            }
        }
        None
    }
}

/// The cycle that this edge closes, from it back, and the number of ways that there were to go.
pub fn closed_by(
    edges: &TransferIndex,
    last: &Edge,
    is_service: &impl Fn(AccountId) -> bool,
) -> Option<(Vec<Edge>, f64)> {
    let payments = edges.payments(last.receiver);
    let earlier = &payments[..payments.partition_point(|payment| payment.transfer < last.transfer)];
    earlier.last().filter(|payment| payment.time >= last.time - edges.window)?;
    let mut search = CycleSearch { edges, is_service, path: vec![*last], steps: 0 };
    let ways = search.close(1.0)?;
    Some((search.path, ways))
}

pub fn find(
    edges: &TransferIndex,
    chance: &Chance,
    is_service: &(impl Fn(AccountId) -> bool + Sync),
) -> Vec<Finding> {
    let finding = |last: &Edge| {
        let (path, ways) = closed_by(edges, last, is_service)?;
        let origin_share = edges.payments(last.receiver).len() as f64 / chance.edges;
        let kept_amount = |pair: &[Edge]| match pair[0].ratio_to(&pair[1]) {
            Some(ratio) if LIKE.contains(&ratio) => {
                -chance.share_between(pair[1].amount * LIKE.start(), pair[1].amount * LIKE.end()).ln()
            }
            _ => 0.0,
        };
        let surprise = 0.5 - (origin_share * ways).ln() + path.windows(2).map(kept_amount).sum::<f64>();
        let hops = path.len();
        Some(Finding::new(PatternKind::Cycle, last.receiver, path, hops, surprise))
    };
    edges
        .all
        .par_iter()
        .filter(|last| !last.is_routine && !is_service(last.receiver))
        .filter_map(finding)
        .collect()
}
