//! Peel chains: at each account a small part of a sum is paid aside, and the rest goes on to the next.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::chance::Chance;
use super::edges::{Edge, TransferIndex};
use super::finding::{Finding, PatternKind};
use crate::data::{AccountId, TransferId};

const LEAST_PEELS: usize = 3;
/// The two payments must be among so many that follow the receipt.
const MOST_CHOICES: usize = 6;
/// Together they come to this multiple of the receipt.
const WHOLE: std::ops::RangeInclusive<f32> = 0.8..=1.02;
/// What each peel counts for even where its amounts are the ledger's usual ones.
const LEAST_SURPRISE: f64 = 0.7;

#[derive(Clone, Copy)]
struct Peel {
    receipt: Edge,
    rest: Edge,
    aside: Edge,
    surprise: f64,
}

fn peel_after(edges: &TransferIndex, chance: &Chance, receipt: &Edge) -> Option<Peel> {
    let later = edges.payments_after(receipt, edges.window);
    let choices = || later.iter().take(MOST_CHOICES).filter(|payment| !payment.is_routine);
    let part = |payment: &Edge| payment.ratio_to(receipt).unwrap_or(f32::NAN);
    let rest = choices().find(|payment| (0.5..1.0).contains(&part(payment)))?;
    let completes = |aside: &&Edge| {
        aside.receiver != rest.receiver
            && aside.amount < rest.amount
            && WHOLE.contains(&(part(rest) + part(aside)))
    };
    let aside = choices().find(completes)?;
    let [low, high] = [WHOLE.start(), WHOLE.end()].map(|whole| whole * receipt.amount - rest.amount);
    let tries = later.len().min(MOST_CHOICES) as f64;
    let likelihood = tries
        * chance.share_between(receipt.amount / 2.0, receipt.amount)
        * (tries - 1.0)
        * chance.share_between(low, high);
    Some(Peel {
        receipt: *receipt,
        rest: *rest,
        aside: *aside,
        surprise: (-likelihood.ln()).max(LEAST_SURPRISE),
    })
}

pub fn find(
    edges: &TransferIndex,
    chance: &Chance,
    is_service: &(impl Fn(AccountId) -> bool + Sync),
) -> Vec<Finding> {
    let receipts =
        edges.all.par_iter().filter(|receipt| !receipt.is_routine && !is_service(receipt.receiver));
    let peels: Vec<Peel> = receipts.filter_map(|receipt| peel_after(edges, chance, receipt)).collect();
    let after: HashMap<TransferId, &Peel> = peels.iter().map(|peel| (peel.receipt.transfer, peel)).collect();
    let mut visited = HashSet::new();
    let mut found = Vec::new();
    for first in &peels {
        let onward = std::iter::successors(Some(first), |peel| after.get(&peel.rest.transfer).copied());
        let within = onward
            .take_while(|peel| peel.rest.time.max(peel.aside.time) <= first.receipt.time + edges.window);
        let chain: Vec<&Peel> = within.take_while(|peel| visited.insert(peel.receipt.transfer)).collect();
        if chain.len() >= LEAST_PEELS {
            let all = chain.iter().flat_map(|peel| [peel.receipt, peel.rest, peel.aside]).collect();
            let surprise = chain.iter().map(|peel| peel.surprise).sum();
            found.push(Finding::new(
                PatternKind::PeelChain,
                first.receipt.receiver,
                all,
                chain.len(),
                surprise,
            ));
        }
    }
    found
}
