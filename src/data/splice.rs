//! Puts new and corrected transfers into a ledger, at the cost of the transfers that come after them.

use std::cmp::Ordering;

use bytemuck::Pod;
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{
    AccountId, Attributes, IdIndex, Ledger, NumberColumn, Strings, TextColumn, TransferId, time_order,
};
use crate::array::Array;
use crate::graph::{Adjacency, Node};

/// What a ledger's transfers go by, beside their times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conventions {
    /// Whether ties go by their ids, as in a database, and not by their places in the file.
    pub ties_by_id: bool,
    pub has_own_ids: bool,
}

/// Its `digests` are still those of the old ledger, and it says nothing about its new accounts.
pub struct Spliced {
    pub ledger: Ledger,
    /// How many of the first transfers are as they were.
    pub kept: usize,
    /// For each later one, the old transfer that it is or corrects.
    pub origins: Vec<Option<TransferId>>,
    /// Where each of the fresh transfers has gone.
    pub places: Vec<TransferId>,
}

#[derive(Clone, Copy)]
enum Row {
    Old(TransferId),
    Fresh(TransferId),
}

/// The rows that follow the kept ones.
struct Tail<'a> {
    old: &'a Ledger,
    fresh: &'a Ledger,
    kept: usize,
    rows: Vec<Row>,
}

impl Ledger {
    /// The ledger that reading all rows at once would give. `replaced` has the transfer that each fresh one corrects.
    /// `None` where the fresh rows lack a time, or bring what the ledger has no column for.
    ///
    /// With an `index` of the accounts, the cost does not grow with the ledger, and `by_account` is made at first use.
    pub fn spliced(
        &self,
        fresh: &Self,
        replaced: &[Option<TransferId>],
        conventions: Conventions,
        index: Option<&IdIndex>,
    ) -> Option<Spliced> {
        if !self.has_room_for(fresh) {
            return None;
        }
        let tail = Tail::new(self, fresh, replaced, conventions);
        let mut ledger = tail.joined(index)?;
        let ids = if conventions.has_own_ids { tail.own_ids() } else { tail.content_ids(&ledger) };
        ledger.ids = self.ids.spliced(tail.kept, ids);

        let mut places = vec![TransferId(0); fresh.transfer_count()];
        let mut origins = Vec::new();
        for (place, row) in (tail.kept..).zip(&tail.rows) {
            origins.push(match *row {
                Row::Old(transfer) => Some(transfer),
                Row::Fresh(transfer) => {
                    places[transfer.index()] = TransferId::new(place);
                    replaced[transfer.index()]
                }
            });
        }
        Some(Spliced { ledger, kept: tail.kept, origins, places })
    }

    fn has_room_for(&self, fresh: &Self) -> bool {
        let has_same_money = self.currency == fresh.currency
            && self.amounts.is_some() == fresh.amounts.is_some()
            && (self.converted.is_some() || fresh.converted.is_none());
        has_same_money
            && self.times.is_some() == fresh.times.is_some()
            && self.clock() == fresh.clock()
            && self.accounts_have_kinds == fresh.accounts_have_kinds
            && fresh.transfers().all(|transfer| !fresh.moment(transfer).is_nan())
    }

    fn order(
        &self,
        own: TransferId,
        other_ledger: &Self,
        other: TransferId,
        conventions: Conventions,
    ) -> Ordering {
        let [own, other] = [(self, own), (other_ledger, other)].map(|(ledger, transfer)| {
            let is_current = !ledger.is_history(transfer) || ledger.is_served(transfer);
            let id = if conventions.has_own_ids { ledger.ids.get(transfer.index()) } else { "" };
            let content = ledger.content(transfer);
            let by_id = (id.len(), id, content.parties, content.amount.unwrap_or(f64::NAN).to_bits());
            let tie =
                (is_current, conventions.ties_by_id.then_some(by_id), ledger.file_rows[transfer.index()]);
            (ledger.time(transfer).unwrap_or(f64::NAN), tie)
        });
        time_order(own.0, other.0).then(own.1.cmp(&other.1))
    }
}

impl<'a> Tail<'a> {
    fn new(
        old: &'a Ledger,
        fresh: &'a Ledger,
        replaced: &[Option<TransferId>],
        conventions: Conventions,
    ) -> Self {
        let mut tail = Self { old, fresh, kept: old.transfer_count(), rows: Vec::new() };
        let order = |tail: &Self, first: Row, second: Row| {
            let ((own_ledger, own), (other_ledger, other)) = (tail.source(first), tail.source(second));
            own_ledger.order(own, other_ledger, other, conventions)
        };
        let mut rows = Vec::from_iter(fresh.transfers().map(Row::Fresh));
        rows.sort_by(|&a, &b| order(&tail, a, b));
        let mut before = 0..old.transfer_count();
        while let Some(&earliest) = rows.first().filter(|_| !before.is_empty()) {
            let middle = before.start + before.len() / 2;
            match order(&tail, Row::Old(TransferId::new(middle)), earliest) {
                Ordering::Greater => before.end = middle,
                _ => before.start = middle + 1,
            }
        }
        let gone: HashSet<TransferId> = replaced.iter().flatten().copied().collect();
        tail.kept = gone.iter().map(|transfer| transfer.index()).fold(before.end, usize::min);

        let mut coming = rows.into_iter().peekable();
        let mut merged = Vec::new();
        for row in old.transfers_from(tail.kept).filter(|transfer| !gone.contains(transfer)).map(Row::Old) {
            merged.extend(std::iter::from_fn(|| coming.next_if(|&next| order(&tail, next, row).is_lt())));
            merged.push(row);
        }
        merged.extend(coming);
        Self { rows: merged, ..tail }
    }

    fn source(&self, row: Row) -> (&'a Ledger, TransferId) {
        match row {
            Row::Old(transfer) => (self.old, transfer),
            Row::Fresh(transfer) => (self.fresh, transfer),
        }
    }

    fn sources(&self) -> impl Iterator<Item = (&'a Ledger, TransferId)> {
        self.rows.iter().map(|&row| self.source(row))
    }

    fn column<T: Pod>(&self, old: &Array<T>, fresh: &[T]) -> Array<T> {
        let value = |row: &Row| match row {
            Row::Old(transfer) => old[transfer.index()],
            Row::Fresh(transfer) => fresh[transfer.index()],
        };
        old.spliced(self.kept, &Vec::from_iter(self.rows.iter().map(value)))
    }

    fn texts(&self, old: &Strings, fresh: &Strings) -> Strings {
        let text = |row: &Row| match row {
            Row::Old(transfer) => old.get(transfer.index()),
            Row::Fresh(transfer) => fresh.get(transfer.index()),
        };
        old.spliced(self.kept, self.rows.iter().map(text))
    }

    fn numbers(&self, old: &Array<f64>, value: fn(&Ledger, TransferId) -> Option<f64>) -> Array<f64> {
        let values = self.sources().map(|(ledger, transfer)| value(ledger, transfer).unwrap_or(f64::NAN));
        old.spliced(self.kept, &Vec::from_iter(values))
    }

    /// All but the ids.
    fn joined(&self, index: Option<&IdIndex>) -> Option<Ledger> {
        let Self { old, fresh, kept, .. } = *self;
        let attributes = self.attributes()?;
        let (accounts, numbers) = self.accounts(index);
        let renumbered =
            |parties: &[AccountId]| Vec::from_iter(parties.iter().map(|party| numbers[party.index()]));
        let senders = self.column(&old.senders, &renumbered(&fresh.senders));
        let receivers = self.column(&old.receivers, &renumbered(&fresh.receivers));

        let touched = old.senders[kept..].iter().chain(&old.receivers[kept..]).map(|party| party.node());
        let links = (kept..senders.len())
            .flat_map(|row| [&senders, &receivers].map(|side| (side[row].node(), Node::new(row))));
        let by_account = match index {
            Some(_) => Adjacency::empty(0),
            None => {
                old.by_account.spliced(old.accounts.len(), (touched, Node::new(kept)), accounts.len(), links)
            }
        };

        let has_failed = |(place, (ledger, transfer)): (usize, (&Ledger, TransferId))| {
            ledger.has_failed(transfer).then(|| TransferId::new(place))
        };
        let failed = Vec::from_iter((kept..).zip(self.sources()).filter_map(has_failed));
        let units =
            |old: &Strings| old.spliced(kept, self.sources().map(|(ledger, transfer)| ledger.unit(transfer)));
        let detail = |old: &TextColumn| {
            let values = match fresh.details.iter().find(|own| own.name == old.name) {
                _ if old.name == "currency" && self.old.units.is_some() => units(&old.values),
                found => self.texts(&old.values, &found?.values),
            };
            Some(TextColumn::new(&old.name, values))
        };
        let ledger = Ledger {
            account_attributes: old.account_attributes.with_blanks(accounts.len() - old.accounts.len()),
            accounts,
            by_account,
            senders,
            receivers,
            attributes,
            amounts: old.amounts.as_ref().map(|amounts| self.numbers(amounts, Ledger::written_amount)),
            converted: old.converted.as_ref().map(|amounts| self.numbers(amounts, Ledger::worth)),
            times: old.times.as_ref().map(|(clock, times)| (*clock, self.numbers(times, Ledger::time))),
            failed: old.failed.spliced(old.failed.partition_point(|failed| failed.index() < kept), &failed),
            file_rows: self.column(&old.file_rows, &fresh.file_rows),
            keys: if old.record.is_some() { self.column(&old.keys, &fresh.keys) } else { Array::default() },
            units: old.units.as_ref().map(units),
            details: old.details.iter().map(detail).collect::<Option<_>>()?,
            ..old.clone()
        };
        Some(if index.is_some() { ledger.indexed_at_first_use() } else { ledger })
    }

    /// All accounts, and the number among them of each that the fresh transfers name.
    fn accounts(&self, index: Option<&IdIndex>) -> (Strings, Vec<AccountId>) {
        let known = &self.old.accounts;
        let ids = self.fresh.accounts.iter();
        let places = match index {
            Some(index) => ids.filter_map(|id| Some((id, index.get(id)?.index()))).collect(),
            None => known.places_of(&ids.collect(), 0),
        };
        let mut added = Vec::new();
        let number = |id| {
            AccountId::new(places.get(id).copied().unwrap_or_else(|| {
                added.push(id);
                known.len() + added.len() - 1
            }))
        };
        let numbers = self.fresh.accounts.iter().map(number).collect();
        (known.spliced(known.len(), added), numbers)
    }

    fn attributes(&self) -> Option<Attributes> {
        let old = &self.old.attributes;
        let fresh = old.like_ours(&self.fresh.attributes, self.fresh.transfer_count())?;
        let numbers = |(old, fresh): (&NumberColumn, &NumberColumn)| NumberColumn {
            values: self.column(&old.values, &fresh.values),
            ..old.clone()
        };
        let texts = |(old, fresh): (&TextColumn, &TextColumn)| {
            TextColumn::new(&old.name, self.texts(&old.values, &fresh.values))
        };
        Some(Attributes {
            numbers: old.numbers.iter().zip(&fresh.numbers).map(numbers).collect(),
            texts: old.texts.iter().zip(&fresh.texts).map(texts).collect(),
            ..old.clone()
        })
    }

    fn own_ids(&self) -> Vec<String> {
        self.sources().map(|(ledger, transfer)| ledger.ids.get(transfer.index()).to_owned()).collect()
    }

    /// They number their twins, and go on from those among the kept transfers.
    fn content_ids(&self, joined: &Ledger) -> Vec<String> {
        let mut twins: HashMap<u64, usize> = HashMap::new();
        let mut buffer = Vec::new();
        let id = |transfer: TransferId| {
            let content = joined.content(transfer);
            let digest = content.digest(&mut buffer);
            let kept_twins = || {
                let own = joined.transfers_of(joined.parties(transfer).0);
                let earlier = own[..own.partition_point(|other| other.index() < self.kept)].iter().rev();
                let simultaneous = earlier.take_while(|&&other| joined.time(other) == content.time);
                simultaneous.filter(|&&other| joined.content(other) == content).count()
            };
            let count = twins.entry(digest).or_insert_with(kept_twins);
            *count += 1;
            Ledger::content_id(digest, *count)
        };
        joined.transfers_from(self.kept).map(id).collect()
    }
}
