//! Rapid pass-through: nearly all of a receipt goes on to someone else within a tenth of the window.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::chance::{Chance, ln_choose};
use super::edges::{Edge, TransferIndex};
use super::finding::{Finding, PatternKind};
use crate::data::{AccountId, TransferId};

/// The multiple of the receipt that is paid on.
const NEARLY_ALL: std::ops::RangeInclusive<f32> = 0.9..=1.001;
const PART_OF_WINDOW: f64 = 0.1;
const MOST_CHOICES: usize = 16;
const MOST_DEPTH: usize = 8;
const MOST_COUNTED: f64 = 20.0;
/// What each counts for even where its amount is the ledger's usual one.
const LEAST_SURPRISE: f64 = 0.7;

fn passes_on(receipt: &Edge, payment: &Edge) -> bool {
    payment.receiver != receipt.sender
        && payment.ratio_to(receipt).is_some_and(|ratio| NEARLY_ALL.contains(&ratio))
}

/// Through how many accounts in a row this edge's money has just passed.
pub fn depth(edges: &TransferIndex, last: &Edge) -> usize {
    let source = |payment: &Edge| {
        let receipts = edges.receipts_between(
            payment.sender,
            payment.time - PART_OF_WINDOW * edges.window,
            payment.transfer,
        );
        receipts.iter().rev().take(MOST_CHOICES).find(|receipt| passes_on(receipt, payment)).copied()
    };
    std::iter::successors(source(last), source).take(MOST_DEPTH).count()
}

/// One account's receipts of one window, each with the payment that passed it on.
struct PassThroughWindow {
    pairs: Vec<[Edge; 2]>,
    surprise: f64,
}

fn spells(edges: &TransferIndex, chance: &Chance, account: AccountId) -> Vec<PassThroughWindow> {
    let payments = edges.payments(account);
    let mut used = HashSet::new();
    let mut spells: Vec<PassThroughWindow> = Vec::new();
    for receipt in edges.receipts(account).iter().take_while(|_| !payments.is_empty()) {
        let mut soon = edges.payments_after(receipt, PART_OF_WINDOW * edges.window).iter().take(MOST_CHOICES);
        let Some(payment) = soon.find(|payment| passes_on(receipt, payment) && used.insert(payment.transfer))
        else {
            continue;
        };
        // An account that always pays such amounts is likely to do so after any receipt.
        let before = payments[..payments.partition_point(|own| own.transfer < receipt.transfer)]
            .iter()
            .rev()
            .take(MOST_CHOICES);
        let own_share =
            before.clone().filter(|own| passes_on(receipt, own)).count() as f64 / (before.len() + 1) as f64;
        let share = chance.share_between(receipt.amount * NEARLY_ALL.start(), receipt.amount).max(own_share);
        let likelihood = payments.len() as f64 * chance.share_of_time(0.0) * share;
        let surprise =
            (-likelihood.ln()).max(if payments.len() < MOST_CHOICES { LEAST_SURPRISE } else { 0.0 });
        match spells.last_mut().filter(|spell| payment.time <= spell.pairs[0][0].time + edges.window) {
            Some(spell) => {
                spell.pairs.push([*receipt, *payment]);
                spell.surprise += surprise;
            }
            None => spells.push(PassThroughWindow { pairs: vec![[*receipt, *payment]], surprise }),
        }
    }
    for PassThroughWindow { pairs, surprise } in &mut spells {
        let [first, last] = [pairs[0][0], pairs[pairs.len() - 1][0]];
        let receipts =
            edges.receipts_between(account, first.time - edges.window / 2.0, last.transfer).len() + 1;
        *surprise =
            (*surprise - ln_choose(receipts, pairs.len())) * (MOST_COUNTED / pairs.len() as f64).min(1.0);
    }
    spells.retain(|spell| spell.surprise > 0.0);
    spells
}

/// Where one account passes money on to the next, their spells are one finding.
pub fn find(
    edges: &TransferIndex,
    chance: &Chance,
    is_service: &(impl Fn(AccountId) -> bool + Sync),
) -> Vec<Finding> {
    let accounts = edges.accounts().filter(|&account| !is_service(account));
    let mut all: Vec<PassThroughWindow> =
        accounts.flat_map_iter(|account| spells(edges, chance, account)).collect();
    all.sort_by_key(|spell| spell.pairs[0][0].transfer);
    let mut chains: Vec<PassThroughWindow> = Vec::new();
    let mut chain_of: HashMap<TransferId, usize> = HashMap::new();
    for spell in all {
        let end = spell.pairs[spell.pairs.len() - 1][1].time;
        let feeding = spell.pairs.iter().find_map(|[receipt, _]| chain_of.get(&receipt.transfer).copied());
        let place = feeding
            .filter(|&place| end <= chains[place].pairs[0][0].time + edges.window)
            .unwrap_or_else(|| {
                chains.push(PassThroughWindow { pairs: Vec::new(), surprise: 0.0 });
                chains.len() - 1
            });
        chain_of.extend(spell.pairs.iter().map(|[_, payment]| (payment.transfer, place)));
        chains[place].pairs.extend(spell.pairs);
        chains[place].surprise += spell.surprise;
    }
    let finding = |PassThroughWindow { pairs, surprise }| {
        Finding::new(PatternKind::PassThrough, pairs[0][0].receiver, pairs.concat(), pairs.len(), surprise)
    };
    chains.into_iter().map(finding).collect()
}
