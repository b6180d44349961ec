//! Says which of a source's rows are rows that the record has already.

use std::collections::VecDeque;
use std::hash::Hash;

use hashbrown::{HashMap, HashSet};
use twox_hash::XxHash3_64;

use crate::data::{Clock, DAY, Ledger, Note, Topic, TransferId, canonical_id};
use crate::read::cells::ids::all_digits;
use crate::read::column::row_digests;
use crate::read::convert::{Converter, OWN_ACCOUNT, UNNAMED_PARTY};
use crate::read::notes::Notes;

/// A correction moves a transfer's time by less than this, unless the newer export covers its old time.
pub const LONGEST_CORRECTION: f64 = 7.0 * DAY;
/// A number with fewer digits names another party in any other ledger.
const TELLING_DIGITS: usize = 8;

/// What a row is recognised by. Texts stand as their digests.
#[derive(Clone, Copy)]
pub struct RowFacts {
    id: Option<RowId>,
    /// `None` for a row that gives no transfer.
    pub parties: Option<[PartyName; 2]>,
    /// NaN where there is none.
    pub time: f64,
    amount: u64,
    /// Of its other cells.
    cells: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RowId {
    digest: u64,
    /// Then it may only be a row number, which another export gives to another row.
    is_number: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartyName {
    digest: u64,
    /// Whether unrelated data is unlikely to have it too.
    pub is_telling: bool,
}

pub(super) fn digest(text: &str) -> u64 {
    XxHash3_64::oneshot(canonical_id(text).as_bytes())
}

impl RowFacts {
    fn new(id: &str, parties: [&str; 2], time: f64, amount: f64, unit: &str, cells: u64) -> Self {
        let party = |name: &str| PartyName {
            digest: digest(name),
            is_telling: (!all_digits(name) || name.len() >= TELLING_DIGITS)
                && ![OWN_ACCOUNT, UNNAMED_PARTY].contains(&name),
        };
        Self {
            id: (!id.is_empty()).then(|| RowId { digest: digest(id), is_number: all_digits(id) }),
            parties: Some(parties.map(party)),
            time,
            amount: amount.to_bits() ^ digest(unit),
            cells,
        }
    }

    /// For each row of a table, by the first transfer that it gives.
    pub fn of_table(converter: Converter) -> Vec<Self> {
        let Converter { table, mapping, .. } = converter;
        let notes = &mut Notes::default();
        let columns = super::stored_columns(table, mapping);
        let cells =
            row_digests(columns.iter().filter(|column| Some(&column.name) != mapping.id.get()), table.rows());
        // A few rows alone can fail a check that the whole table has passed. They are then known by their cells.
        let converted = converter.transfers(notes).ok();
        let times = match &converted {
            Some(converted) => converted.times.as_deref().map(<[f64]>::to_vec),
            None => converter.times(notes).ok().flatten().map(|times| times.values),
        };
        let time = |row: usize| times.as_ref().map_or(f64::NAN, |times| times[row]);
        let bare = |(row, &cells)| Self { id: None, parties: None, time: time(row), amount: 0, cells };
        let mut facts = Vec::from_iter(cells.iter().enumerate().map(bare));
        let Some(rows) = converted.map(|converted| converted.rows) else { return facts };
        for row in (0..rows.count()).rev().filter(|&row| rows.is_complete(row)) {
            let id = rows.ids.as_ref().map_or("", |ids| ids.get(row));
            let unit = rows.units.as_ref().map_or("", |units| units.get(row));
            let parties = [rows.senders.get(row), rows.receivers.get(row)];
            let origin = rows.origin(row);
            facts[origin] = Self::new(id, parties, rows.time(row), rows.amount(row), unit, cells[origin]);
        }
        facts
    }

    /// `cells` is its [row digest](Ledger::row_digests).
    pub fn of_transfer(ledger: &Ledger, transfer: TransferId, cells: u64) -> Self {
        let id = Some(ledger.ids.get(transfer.index()))
            .filter(|id| !Ledger::is_content_id(id))
            .unwrap_or_default();
        let content = ledger.content(transfer);
        let [time, amount] = [content.time, content.amount].map(|number| number.unwrap_or(f64::NAN));
        Self::new(id, content.parties, time, amount, ledger.unit(transfer), cells)
    }

    /// An id that is more than a number names one transfer.
    fn name(&self) -> Option<RowId> {
        self.id.filter(|id| !id.is_number)
    }

    fn content(&self) -> Option<([PartyName; 2], u64, u64)> {
        Some((self.parties?, self.time.to_bits(), self.amount))
    }

    pub(super) fn has_id_among(&self, digests: &HashSet<u64>) -> bool {
        self.id.is_some_and(|id| digests.contains(&id.digest))
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content() == other.content()
    }

    /// What it is recognised by if it is removed and returns.
    pub fn lasting_digest(&self) -> Option<u64> {
        let ([sender, receiver], time, amount) = self.content()?;
        let [first, second] = self.name().map_or([time, amount], |id| [id.digest, 0]);
        Some(XxHash3_64::oneshot(bytemuck::cast_slice(&[sender.digest, receiver.digest, first, second])))
    }
}

/// `first` names one of these transfers.
pub fn corrections_notice(transfers: usize, first: &str) -> Option<Note> {
    let handling = "[transfer has|transfers have] another time or amount than at the last reading";
    Note::tally(Topic::news("changed"), transfers, &format!("{handling}; the first is {first}"))
}

/// Pairs rows that have the same identity, in their order.
pub fn pair_up<Identity: Hash + Eq>(
    old: impl Iterator<Item = (usize, Identity)>,
    new: impl Iterator<Item = (usize, Identity)>,
) -> Vec<(usize, usize)> {
    // Most identities stand once, and need no queue.
    let mut waiting: HashMap<Identity, (Option<usize>, VecDeque<usize>)> = HashMap::new();
    for (row, identity) in old {
        let (first, later) = waiting.entry(identity).or_default();
        if first.is_some() { later.push_back(row) } else { *first = Some(row) }
    }
    let take = |(row, identity)| {
        let (first, later) = waiting.get_mut(&identity)?;
        Some((first.take().or_else(|| later.pop_front())?, row))
    };
    new.filter_map(take).collect()
}

struct Matches<'a> {
    old: &'a [RowFacts],
    new: &'a [RowFacts],
    is_taken: Vec<bool>,
    origins: Vec<Option<usize>>,
}

impl Matches<'_> {
    fn open_pairs<Identity: Hash + Eq>(
        &self,
        identity: impl Fn(&RowFacts) -> Option<Identity>,
    ) -> Vec<(usize, usize)> {
        let old = self.old.iter().enumerate().filter(|(row, _)| !self.is_taken[*row]);
        let new = self.new.iter().enumerate().filter(|(row, _)| self.origins[*row].is_none());
        let identified = |(row, facts)| Some((row, identity(facts)?));
        pair_up(old.filter_map(identified), new.filter_map(identified))
    }

    fn accept(&mut self, pairs: Vec<(usize, usize)>) {
        for (old, new) in pairs {
            self.is_taken[old] = true;
            self.origins[new] = Some(old);
        }
    }

    fn renumbered(&self) -> usize {
        let has_other_id =
            |(new, old): (&RowFacts, &Option<usize>)| old.is_some_and(|old| self.old[old].id != new.id);
        self.new.iter().zip(&self.origins).filter(|&pair| has_other_id(pair)).count()
    }
}

/// For each new row, the old one that it is or corrects. `is_covered` says whether the source still covers a time.
pub fn match_rows(
    old: &[RowFacts],
    new: &[RowFacts],
    clock: Clock,
    is_covered: impl Fn(f64) -> bool,
) -> Vec<Option<usize>> {
    let mut matches = Matches { old, new, is_taken: vec![false; old.len()], origins: vec![None; new.len()] };
    matches.accept(matches.open_pairs(|row| Some((row.id, row.content(), row.cells))));
    // Among twins, the other cells say more than a number does.
    matches.accept(matches.open_pairs(|row| Some((row.name(), row.content(), row.cells))));
    matches.accept(matches.open_pairs(|row| Some((row.id?, row.content()?))));
    matches.accept(matches.open_pairs(|row| Some((row.name(), row.content()?))));

    let (mut corrections, clashes): (Vec<_>, Vec<_>) = matches
        .open_pairs(|row| row.id)
        .into_iter()
        .partition(|&(then, now)| old[then].parties == new[now].parties);
    // Where each export numbers its rows anew, two rows under one number are two transfers.
    let are_renumbered = matches.renumbered() + clashes.len() > corrections.len();
    corrections.retain(|&(then, now)| {
        let is_near =
            clock == Clock::Calendar && (old[then].time - new[now].time).abs() <= LONGEST_CORRECTION;
        let lacks_time = old[then].time.is_nan() || new[now].time.is_nan();
        (is_near || lacks_time || is_covered(old[then].time))
            && (new[now].name().is_some() || !are_renumbered)
    });
    matches.accept(corrections);

    let without_id = |row: &RowFacts| Some((row.parties?, row.time.to_bits())).filter(|_| row.id.is_none());
    let mut other_amounts = matches.open_pairs(without_id);
    other_amounts.retain(|&(then, _)| is_covered(old[then].time));
    matches.accept(other_amounts);
    matches.origins
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(id: &str, receiver: &str, day: f64, amount: f64) -> RowFacts {
        RowFacts::new(id, ["a", receiver], day * DAY, amount, "", 0)
    }

    #[test]
    fn an_id_with_its_parties_is_a_correction_only_within_a_week_or_the_covered_time() {
        let old = [row("T1", "b", 1.0, 5.0), row("T2", "b", 1.0, 5.0), row("T3", "b", 1.0, 5.0)];
        let new = [row("T1", "b", 7.0, 6.0), row("T2", "b", 20.0, 5.0), row("T3", "c", 1.0, 5.0)];
        assert_eq!(match_rows(&old, &new, Clock::Calendar, |_| false), [Some(0), None, None]);
        assert_eq!(match_rows(&old, &new, Clock::Calendar, |_| true), [Some(0), Some(1), None]);
    }

    #[test]
    fn row_numbers_that_begin_anew_each_day_correct_nothing() {
        let old = [row("1", "b", 1.0, 5.0), row("2", "c", 1.0, 6.0), row("3", "d", 1.0, 7.0)];
        let new = [row("1", "b", 2.0, 5.0), row("2", "x", 2.0, 8.0), row("3", "y", 2.0, 9.0)];
        assert_eq!(match_rows(&old, &new, Clock::Calendar, |_| false), [None; 3]);
    }
}
