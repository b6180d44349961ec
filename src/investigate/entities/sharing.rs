//! How widely the values of a kind of entity are shared.

use std::ops::Range;

use hashbrown::HashSet;
use serde::Serialize;

use crate::data::{AccountId, Entity, EntityCells, Ledger, TransferId};
use crate::read::names::has_word;

const MOST_JUDGED_ROWS: usize = 100_000;
/// A couple may share a device or a card.
const HOUSEHOLD: usize = 2;
/// A crowd weighs no more than so many holders, so that a few carriers' addresses do not outweigh all others.
const MOST_WEIGHT: usize = 20;
/// A customer comes back with a device that it has used before in at least this share of its later payments.
const LEAST_REUSE: f64 = 0.25;
const SAMPLED_VALUES: usize = 200;
/// With fewer pairs of a value and a holder, the values cannot tell, and the name of the column may.
const LEAST_JUDGED_PAIRS: usize = 200;

/// Who holds each value of one kind.
pub struct Holders {
    /// The identity of a value, a holder, and the first row that has both. Ascending.
    entries: Vec<(u64, AccountId, u32)>,
}

impl Holders {
    pub fn new(entries: impl Iterator<Item = (u64, AccountId, usize)>) -> Self {
        let mut entries = Vec::from_iter(entries.map(|(value, holder, row)| (value, holder, row as u32)));
        entries.sort_unstable();
        entries.dedup_by_key(|&mut (value, holder, _)| (value, holder));
        Self { entries }
    }

    /// A value on a transfer is its sender's.
    pub fn on_transfers(cells: &EntityCells, ledger: &Ledger, rows: Range<usize>) -> Self {
        let entry = |row: usize| Some((cells.identity(TransferId::new(row))?, ledger.senders[row], row));
        Self::new(rows.filter_map(entry))
    }

    /// For each value: its identity, a row that has it, and its holders, ascending.
    pub fn values(&self) -> impl Iterator<Item = (u64, usize, impl ExactSizeIterator<Item = AccountId>)> {
        let by_value = self.entries.chunk_by(|a, b| a.0 == b.0);
        by_value.map(|own| (own[0].0, own[0].2 as usize, own.iter().map(|entry| entry.1)))
    }
}

/// Whether a column's values belong to one household each, as a rule. `value` gives the one in a row.
pub fn is_personal(name: &str, holders: &Holders, value: impl Fn(usize) -> String) -> bool {
    let weights = || holders.values().map(|(.., holders)| holders.len().min(MOST_WEIGHT));
    let of_households: usize = weights().filter(|&holders| holders <= HOUSEHOLD).sum();
    // Names, towns and remarks are words, which strangers have in common.
    let sample = Vec::from_iter(holders.values().take(SAMPLED_VALUES).map(|(_, row, _)| value(row)));
    let codes =
        sample.iter().filter(|value| value.contains(|c: char| c.is_ascii_digit() || c == '@')).count();
    is_named_personal(name, holders) || (2 * of_households > weights().sum() && 2 * codes > sample.len())
}

fn is_named_personal(name: &str, holders: &Holders) -> bool {
    holders.entries.len() < LEAST_JUDGED_PAIRS
        && holders.values().all(|(.., holders)| holders.len() <= MOST_WEIGHT)
        && has_word(name, "device phone mobile telephone address ip email imei fingerprint")
        && !has_word(name, "type os model contract token to receiver merchant country")
}

fn transfers_to_judge(ledger: &Ledger) -> Range<usize> {
    ledger.transfer_count().saturating_sub(MOST_JUDGED_ROWS)..ledger.transfer_count()
}

pub(super) fn is_ever_shared(entity: &Entity, ledger: &Ledger) -> bool {
    let holders =
        entity.cells(ledger).map(|cells| Holders::on_transfers(&cells, ledger, transfers_to_judge(ledger)));
    holders.is_some_and(|holders| holders.values().any(|(.., holders)| holders.len() > 1))
}

pub(super) fn is_personal_on_transfers(entity: &Entity, ledger: &Ledger) -> bool {
    let Some(cells) = entity.cells(ledger) else { return false };
    let rows = transfers_to_judge(ledger);
    let holders = Holders::on_transfers(&cells, ledger, rows.clone());
    let value = |row: usize| cells.value(TransferId::new(row)).unwrap_or_default();
    if !is_personal(&entity.to_string(), &holders, value) {
        return false;
    }
    let (mut filled, mut senders) = (0, HashSet::new());
    let (mut receivers, mut with_receivers) = (HashSet::new(), HashSet::new());
    for transfer in rows.map(TransferId::new) {
        let Some(identity) = cells.identity(transfer) else { continue };
        let (sender, receiver) = ledger.parties(transfer);
        filled += 1;
        senders.insert(sender);
        receivers.insert(receiver);
        with_receivers.insert((identity, receiver));
    }
    // Nobody comes back to a block or to an order's number.
    let is_reused = (filled - holders.entries.len()) as f64 >= LEAST_REUSE * (filled - senders.len()) as f64;
    // A shop's name or terminal hardly varies among the shop's receipts.
    let is_receivers = 10 * (with_receivers.len() - receivers.len()) < receivers.len();
    (is_reused && !is_receivers) || is_named_personal(&entity.to_string(), &holders)
}

/// One kind over the whole ledger.
#[derive(Serialize)]
pub struct Spread {
    pub values: usize,
    /// The share of the transfers that name one.
    pub filled: f64,
    /// How many of the values several senders have used.
    pub shared: usize,
    pub most_senders: usize,
}

impl Spread {
    pub fn of(entity: &Entity, ledger: &Ledger) -> Option<Self> {
        let cells = entity.cells(ledger)?;
        let holders = Holders::on_transfers(&cells, ledger, 0..ledger.transfer_count());
        let senders = || holders.values().map(|(.., holders)| holders.len());
        let filled = ledger.transfers().filter(|&transfer| cells.identity(transfer).is_some()).count();
        Some(Self {
            values: senders().count(),
            filled: filled as f64 / ledger.transfer_count().max(1) as f64,
            shared: senders().filter(|&senders| senders > 1).count(),
            most_senders: senders().max().unwrap_or(0),
        })
    }
}
