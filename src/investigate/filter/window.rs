//! `count(same device_id in 1h) >= 5`: a count, a sum or a number of values over the recent transfers of one entity.
//!
//! For a transfer it is over those that name the same entity, up to and with itself. For an account it is the highest
//! that any of its transfers has had.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::array::Array;
use crate::data::{AccountId, Clock, DAY, Dataset, Entity, Ledger, TimeSpan, TransferId, common_prefix};
use crate::graph::Node;

#[derive(Clone, Debug)]
pub enum Measure {
    /// Failed transfers and amounts of zero count too, since stolen cards are tried out with them.
    Count,
    /// Of the money that moved. The texts are those that its condition insists on: if one is a currency without a
    /// rate, the sum is in that currency.
    Sum(Vec<String>),
    /// How many different entities of this kind the transfers name.
    Distinct(Entity),
}

/// Which transfers belong together.
#[derive(Clone, Debug)]
pub struct Group {
    pub entity: Entity,
    /// Whether the parties are taken as the money went, so that a refund is sent by the shop.
    pub follows_money: bool,
}

impl Group {
    fn parties(&self, ledger: &Ledger, transfer: TransferId) -> [AccountId; 2] {
        if self.follows_money { ledger.payer_and_payee(transfer) } else { ledger.parties(transfer) }.into()
    }
}

#[derive(Clone)]
pub struct Window {
    measure: Measure,
    group: Group,
    /// `None` for all history.
    span: Option<TimeSpan>,
    /// Shared by all copies of a filter, so that a ledger that changes is gone through only once.
    running: Arc<Mutex<Option<Running>>>,
}

struct Running {
    /// Those of the ledger that has been gone through.
    digests: Array<u64>,
    tally: Tally,
    /// For each transfer so far.
    values: Array<f64>,
}

/// What one transfer adds to its group.
#[derive(Clone, Copy)]
struct Contribution {
    moment: f64,
    group: u64,
    /// A group counts each of these only once.
    item: Option<u64>,
    weight: f64,
}

/// The transfers that are within the window now.
#[derive(Default)]
struct Tally {
    /// Oldest first. It stays empty where nothing ever leaves.
    waiting: VecDeque<Contribution>,
    /// For each group, how many transfers it has, and their total.
    totals: HashMap<u64, (u32, f64)>,
    /// How many transfers each group has with each item.
    items: HashMap<(u64, u64), u32>,
}

impl Tally {
    fn add(&mut self, new: Contribution) {
        let is_repeat = new.item.is_some_and(|item| {
            let transfers = self.items.entry((new.group, item)).or_default();
            *transfers += 1;
            *transfers > 1
        });
        let (transfers, total) = self.totals.entry(new.group).or_default();
        *transfers += 1;
        *total += if is_repeat { 0.0 } else { new.weight };
    }

    fn remove_until(&mut self, moment: f64) {
        while let Some(old) = self.waiting.pop_front_if(|old| old.moment <= moment) {
            let is_repeat = match old.item.map(|item| self.items.entry((old.group, item))) {
                Some(Entry::Occupied(last)) if *last.get() == 1 => last.remove() > 1,
                Some(Entry::Occupied(mut transfers)) => {
                    *transfers.get_mut() -= 1;
                    true
                }
                _ => false,
            };
            let (transfers, total) = self.totals.entry(old.group).or_insert((1, 0.0));
            *transfers -= 1;
            *total -= if is_repeat { 0.0 } else { old.weight };
            if *transfers == 0 {
                self.totals.remove(&old.group);
            }
        }
    }
}

impl fmt::Debug for Window {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?} of {:?} in {:?}", self.measure, self.group, self.span)
    }
}

impl Window {
    pub fn new(measure: Measure, group: Group, span: Option<TimeSpan>) -> Self {
        Self { measure, group, span, running: Arc::default() }
    }

    /// One for each row; NaN for a transfer that names no such entity.
    /// `counts` says whether a transfer, given as a node, is among those to count.
    pub fn values(&self, data: &Dataset, counts: impl Fn(Node) -> bool) -> Array<f64> {
        let Some(ledger) = data.ledger() else { return Array::default() };
        let length = self.span.map(|span| match span.clock {
            Clock::Calendar if ledger.clock() == Clock::Ticks => {
                span.length / DAY * ledger.day_length(data.label_delay)
            }
            _ => span.length,
        });
        let mut guard = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = guard.as_ref().map_or(0, |running| common_prefix(&running.digests, &ledger.digests));
        let (mut tally, values, first) = match guard.take() {
            Some(Running { tally, values, .. }) if kept == values.len() => (tally, values, kept),
            earlier => {
                // Only the transfers within the window of the first changed one have to be gone through again.
                let since = kept.checked_sub(1).zip(length);
                let first = since.map_or(0, |(last, length)| {
                    ledger.first_from(ledger.moment(TransferId::new(last)) - length)
                });
                (Tally::default(), earlier.map(|running| running.values).unwrap_or_default(), first.min(kept))
            }
        };
        let more = self.advance(&mut tally, ledger, first, length, counts);
        let values = values.spliced(kept, more.get(kept - first..).unwrap_or_default());
        *guard = Some(Running { digests: ledger.digests.clone(), tally, values: values.clone() });
        if data.transfer_ledger().is_some() {
            return values;
        }
        let side = usize::from(self.group.entity == Entity::receiver());
        let mut highest = vec![0.0f64; data.node_count()];
        for (transfer, &value) in ledger.transfers().zip(values.iter()) {
            let party = self.group.parties(ledger, transfer)[side].index();
            highest[party] = highest[party].max(value);
        }
        highest.into()
    }

    /// The values of the transfers from `first` on. A transfer without a time is in no window.
    fn advance(
        &self,
        tally: &mut Tally,
        ledger: &Ledger,
        first: usize,
        length: Option<f64>,
        counts: impl Fn(Node) -> bool,
    ) -> Vec<f64> {
        let groups = self.group.entity.cells(ledger);
        let items = if let Measure::Distinct(entity) = &self.measure { entity.cells(ledger) } else { None };
        let value = |transfer: TransferId| {
            let parties = self.group.parties(ledger, transfer);
            let group = groups.as_ref()?.identity_between(transfer, parties)?;
            let moment = ledger.moment(transfer);
            if let Some(length) = length {
                tally.remove_until(moment - length);
            }
            let item = items.as_ref().and_then(|items| items.identity_between(transfer, parties));
            let weight = match &self.measure {
                Measure::Count => Some(1.0),
                Measure::Sum(currencies) => moved(ledger, transfer, parties[0], currencies),
                Measure::Distinct(_) => item.map(|_| 1.0),
            };
            let has_place = length.is_none() || !moment.is_nan();
            if let Some(weight) = weight.filter(|_| has_place && counts(transfer.node())) {
                let new = Contribution { moment, group, item, weight };
                tally.add(new);
                tally.waiting.extend(length.map(|_| new));
            }
            Some(tally.totals.get(&group).map_or(0.0, |&(_, total)| total))
        };
        ledger.transfers_from(first).map(value).map(|value| value.unwrap_or(f64::NAN)).collect()
    }
}

/// What a transfer took from this payer. A refund took nothing from the card that it names.
fn moved(ledger: &Ledger, transfer: TransferId, payer: AccountId, currencies: &[String]) -> Option<f64> {
    let movement = ledger.movement(transfer).filter(|movement| movement.payer == payer)?;
    let is_asked_for = || currencies.iter().any(|text| text.eq_ignore_ascii_case(movement.currency));
    movement.amount.filter(|_| !movement.lacks_rate || is_asked_for())
}
