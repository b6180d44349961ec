//! A chain of digests along a ledger, by which all that is derived from it finds the first transfer that has changed.

use rayon::prelude::*;
use twox_hash::XxHash3_64;

use super::{AccountId, AccountState, Attributes, ColumnSource, Ledger, TransferId};
use crate::array::Array;

#[inline]
pub fn mix(digest: u64, value: u64) -> u64 {
    let product = u128::from(digest ^ value ^ 0x9e37_79b9_7f4a_7c15) * 0xd6e8_feb8_6659_fd93;
    product as u64 ^ (product >> 64) as u64
}

/// How many of their first transfers two ledgers with these chains have in common.
pub fn common_prefix(first: &[u64], second: &[u64]) -> usize {
    let mut range = 0..first.len().min(second.len());
    while !range.is_empty() {
        let middle = range.start + range.len() / 2;
        if first[middle] == second[middle] { range.start = middle + 1 } else { range.end = middle }
    }
    range.start
}

impl Attributes {
    /// Gives a digest of any row. The order of the columns does not count, and nor does a missing value.
    fn row_digests(&self) -> impl Fn(usize) -> u64 + Sync + '_ {
        let seed = |name: &str| XxHash3_64::oneshot(name.as_bytes());
        let given = self
            .numbers
            .iter()
            .filter(|column| column.source.category().is_none() && column.source != ColumnSource::Computed);
        let numbers = Vec::from_iter(given.map(|column| (seed(&column.name), &*column.values)));
        let texts = Vec::from_iter(self.texts.iter().map(|column| (seed(&column.name), &column.values)));
        move |row| {
            let dates = self.dates.iter().map(|column| column.moments[row][0]).filter(|date| !date.is_nan());
            let of_dates = dates.map(|date| mix(0, date.to_bits()));
            let numbers = numbers.iter().filter(|(_, values)| !values[row].is_nan());
            let texts = texts.iter().filter(|(_, values)| !values.is_blank(row));
            let of_numbers = numbers.map(|(seed, values)| mix(*seed, values[row].to_bits().into()));
            let of_texts =
                texts.map(|(seed, values)| mix(*seed, XxHash3_64::oneshot(values.get(row).as_bytes())));
            of_numbers.chain(of_texts).chain(of_dates).fold(0, u64::wrapping_add)
        }
    }
}

impl Ledger {
    /// Gives a digest of all that a transfer's own row says, but for its parties.
    pub fn row_digests(&self) -> impl Fn(TransferId) -> u64 + Sync + '_ {
        let of_attributes = self.attributes.row_digests();
        move |transfer| {
            let numbers = [self.time(transfer), self.written_amount(transfer), self.worth(transfer)];
            let words = [
                self.has_failed(transfer).into(),
                XxHash3_64::oneshot(self.unit(transfer).as_bytes()),
                of_attributes(transfer.index()),
            ];
            numbers.map(|number| number.map_or(1, f64::to_bits)).into_iter().chain(words).fold(0, mix)
        }
    }

    /// Gives a digest of what the tables of accounts said about a party at the time of a transfer.
    fn party_digests(&self) -> impl Fn(TransferId, AccountId) -> u64 + Sync + '_ {
        let (present, earlier) =
            (self.account_attributes.row_digests(), self.account_history.attributes.row_digests());
        move |transfer, party| match self.state_at(transfer, party) {
            AccountState::Present(row) => present(row),
            AccountState::Earlier(row) => earlier(row),
        }
    }

    /// Gives a digest of what the other side tables said at the time of a transfer. It is 0 if there are none.
    fn keyed_digests(&self) -> impl Fn(TransferId) -> u64 + Sync + '_ {
        let of_things = self.side_tables().into_iter().filter(|table| !table.is_of_party());
        let all = Vec::from_iter(
            of_things
                .map(|table| (table.present.row_digests(), table.history.attributes.row_digests(), table)),
        );
        move |transfer| {
            let digests = all.iter().map(|(present, earlier, table)| match table.state(transfer) {
                Some(AccountState::Present(row)) => present(row),
                Some(AccountState::Earlier(row)) => earlier(row),
                None => 0,
            });
            digests.fold(0, mix)
        }
    }

    /// Gives a digest of all that the tables of accounts have said about an account, and when.
    fn account_digests(&self) -> impl Fn(AccountId) -> u64 + '_ {
        let history = &self.account_history;
        let (present, earlier) = (self.account_attributes.row_digests(), history.attributes.row_digests());
        move |account| {
            let states =
                history.rows_of(account).flat_map(|row| [earlier(row), history.until[row].to_bits()]);
            states.fold(present(account.index()), mix)
        }
    }

    /// The first transfer of any of the first `accounts` that another description of the same ledger says something else about.
    pub fn first_described_otherwise(&self, other: &Self, accounts: usize) -> Option<TransferId> {
        let [own_account, other_account] = [self, other].map(Self::account_digests);
        let [own_party, other_party] = [self, other].map(Self::party_digests);
        let first_changed = |account: AccountId| {
            let mut transfers = self.transfers_of(account).iter().copied();
            transfers.find(|&transfer| own_party(transfer, account) != other_party(transfer, account))
        };
        let changed =
            AccountId::range(accounts).filter(|&account| own_account(account) != other_account(account));
        changed.filter_map(first_changed).min()
    }

    /// The chain of this ledger, whose own `digests` still hold for its first `keep` transfers.
    pub fn chained(&self, keep: usize) -> Array<u64> {
        let of_row = self.row_digests();
        let of_party = self.party_digests();
        let of_keys = self.keyed_digests();
        let digest = |place: usize| {
            let transfer = TransferId::new(place);
            let (sender, receiver) = self.parties(transfer);
            let words = [
                u64::from(sender.0) << 32 | u64::from(receiver.0),
                of_party(transfer, sender),
                of_party(transfer, receiver),
                XxHash3_64::oneshot(self.ids.get(place).as_bytes()),
            ];
            words.into_iter().fold(of_row(transfer) ^ of_keys(transfer), mix)
        };
        let mut chain =
            Vec::from_par_iter((keep..self.transfer_count()).into_par_iter().with_min_len(4096).map(digest));
        let mut last = keep.checked_sub(1).map_or(0, |last| self.digests[last]);
        for link in &mut chain {
            last = mix(last, *link);
            *link = last;
        }
        if keep == 0 { chain.into() } else { self.digests.spliced(keep, &chain) }
    }
}
