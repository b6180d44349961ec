//! Structuring: several amounts of one account lie just under a round limit. A limit need not be round or known, so
//! several nearly equal amounts between two accounts count too. Where the user has set the limits, only those count.

use rayon::prelude::*;

use super::bursts::{bursts, bursts_by_amount};
use super::chance::Chance;
use super::edges::{Edge, TransferIndex};
use super::finding::{Finding, PatternKind};
use crate::data::{AccountId, Clock, DAY, Ledger};

const LEAST_AMOUNTS: usize = 3;
const LEAST_PARTS: usize = 4;
const LEAST_LIMIT: f64 = 1000.0;
/// A limit is one of these times a power of ten. Each has its surprise: a power of ten is the likeliest to be meant.
const LIMITS: [(f64, f64); 5] = [(1.5, -1.5), (2.0, -1.5), (3.0, -1.5), (5.0, -0.5), (10.0, LIKELIEST)];
const LIKELIEST: f64 = 1.5;
const JUST_UNDER: f64 = 0.9;
/// A standing order has at least so many payments, and its intervals differ by at most this share.
const LEAST_REGULAR: usize = 4;
const REGULAR_WITHIN: f64 = 0.1;

/// The limit that an amount lies just under, and its surprise.
fn limit_above(amount: f64, set_limits: &[f64]) -> Option<(f64, f64)> {
    let is_just_under = |&(limit, _): &(f64, f64)| (JUST_UNDER * limit..limit).contains(&amount);
    if !set_limits.is_empty() {
        return set_limits.iter().map(|&limit| (limit, LIKELIEST)).find(is_just_under);
    }
    let power = (amount >= JUST_UNDER * LEAST_LIMIT).then(|| 10f64.powi(amount.log10().floor() as i32))?;
    let mut limits = LIMITS.into_iter().map(|(multiple, surprise)| (multiple * power, surprise));
    limits.find(is_just_under)
}

/// Leaves out standing orders: the same amount between the same two parties, at even intervals of a day or more.
fn without_regular(events: &mut Vec<Edge>, ledger: &Ledger) {
    let order =
        |edge: &Edge| (edge.sender, edge.receiver, ledger.written_amount(edge.transfer).map(f64::to_bits));
    let shortest = if ledger.clock() == Clock::Calendar { (1.0 - REGULAR_WITHIN) * DAY } else { 0.0 };
    let is_regular = |payments: &[Edge]| {
        let mut gaps = Vec::from_iter(payments.windows(2).map(|pair| pair[1].time - pair[0].time));
        gaps.sort_by(f64::total_cmp);
        let usual = gaps[gaps.len() / 2];
        // A weekend or a holiday may put one off.
        let even = gaps.iter().filter(|&gap| (gap - usual).abs() <= REGULAR_WITHIN * usual).count();
        usual > shortest && 4 * even >= 3 * gaps.len()
    };
    events.sort_by_key(|edge| (order(edge), edge.transfer));
    let orders = events.chunk_by(|a, b| order(a) == order(b));
    *events = orders.filter(|own| own.len() < LEAST_REGULAR || !is_regular(own)).flatten().copied().collect();
}

/// Wages and rent recur too, but not three times between two parties in one window.
fn without_routine(events: &mut Vec<Edge>, window: f64) {
    events.sort_by_key(|edge| (edge.sender, edge.receiver, edge.transfer));
    let is_run = |run: &[Edge]| {
        let first = run[0];
        let last = run[run.len() - 1];
        (first.sender, first.receiver) == (last.sender, last.receiver) && last.time - first.time <= window
    };
    let is_kept = |place: usize| {
        let around =
            &events[place.saturating_sub(LEAST_AMOUNTS - 1)..events.len().min(place + LEAST_AMOUNTS)];
        !events[place].is_routine || around.windows(LEAST_AMOUNTS).any(is_run)
    };
    *events = (0..events.len()).filter(|&place| is_kept(place)).map(|place| events[place]).collect();
    events.sort_by_key(|edge| edge.transfer);
}

pub fn find(
    ledger: &Ledger,
    edges: &TransferIndex,
    chance: &Chance,
    set_limits: &[f64],
    is_service: &(impl Fn(AccountId) -> bool + Sync),
) -> Vec<Finding> {
    // A limit is round in the currency that the amount is written in.
    let written_size = |edge: &Edge| ledger.written_amount(edge.transfer).map(f64::abs);
    let of_side = |(account, own): (AccountId, &[Edge])| {
        let with_limit = |edge: &Edge| Some((limit_above(written_size(edge)?, set_limits)?, *edge));
        let mut near: Vec<((f64, f64), Edge)> = own.iter().filter_map(with_limit).collect();
        let band = |((limit, _), edge): &((f64, f64), Edge)| (limit.to_bits(), ledger.unit(edge.transfer));
        near.sort_by_key(band);
        let mut found = Vec::new();
        for members in
            near.chunk_by(|a, b| band(a) == band(b)).filter(|members| members.len() >= LEAST_AMOUNTS)
        {
            let ((limit, roundness), example) = members[0];
            let rate = f64::from(example.amount) / written_size(&example).unwrap_or(f64::NAN);
            let share = chance.share_between((JUST_UNDER * limit * rate) as f32, (limit * rate) as f32);
            let mut events: Vec<Edge> = members.iter().map(|(_, edge)| *edge).collect();
            without_regular(&mut events, ledger);
            without_routine(&mut events, edges.window);
            for burst in bursts(&events, own.len(), share, LEAST_AMOUNTS, chance) {
                let size = burst.events.len();
                let finding = Finding::new(
                    PatternKind::Structuring,
                    account,
                    events[burst.events].to_vec(),
                    size,
                    burst.surprise + roundness,
                );
                found.push(Finding { limit: Some(limit), ..finding });
            }
        }
        found
    };
    let receivers = edges.accounts().filter(|&account| edges.receipts(account).len() >= LEAST_PARTS);
    let evades_limit = |finding: &Finding| {
        let parts = || finding.transfers.iter().filter_map(|&part| ledger.written_amount(part)).map(f64::abs);
        let is_evaded = |&limit: &f64| parts().all(|part| part < limit) && parts().sum::<f64>() >= limit;
        set_limits.is_empty() || set_limits.iter().any(is_evaded)
    };
    let splits = receivers
        .flat_map_iter(|account| splits_into(edges, chance, account))
        .filter(|finding| !is_service(finding.centre) && evades_limit(finding));
    let accounts = edges.accounts().filter(|&account| !is_service(account));
    let sides = accounts
        .flat_map_iter(|account| [(account, edges.payments(account)), (account, edges.receipts(account))]);
    sides.filter(|(_, own)| own.len() >= LEAST_AMOUNTS).flat_map_iter(of_side).chain(splits).collect()
}

fn splits_into(edges: &TransferIndex, chance: &Chance, account: AccountId) -> Vec<Finding> {
    let mut receipts = edges.receipts(account).to_vec();
    receipts.sort_unstable_by_key(|edge| (edge.sender, edge.transfer));
    let pairs = receipts.chunk_by(|a, b| a.sender == b.sender).filter(|own| own.len() >= LEAST_PARTS);
    let finding = |(parts, surprise): (Vec<Edge>, f64)| {
        let sender = parts[0].sender;
        let size = parts.len();
        Finding::new(PatternKind::Structuring, sender, parts, size, surprise)
    };
    // It is set against whichever of the two is less busy, as that one has chosen the amounts.
    let total = |own: &[Edge]| receipts.len().min(edges.payments(own[0].sender).len());
    pairs
        .flat_map(|own| bursts_by_amount(own, total(own), LEAST_PARTS, chance))
        .filter(|(_, surprise)| *surprise > 0.0)
        .map(finding)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_tenth_below_a_round_limit_is_just_under_it() {
        assert_eq!(
            [9500.0, 1400.0].map(|amount| limit_above(amount, &[])),
            [Some((10_000.0, 1.5)), Some((1500.0, -1.5))]
        );
        assert_eq!([899.0, 8999.0, 10_000.0].map(|amount| limit_above(amount, &[])), [None; 3]);
    }
}
