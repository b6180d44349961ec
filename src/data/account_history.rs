//! What the tables of accounts said before they changed, so that a transfer keeps the state that it met.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{AccountId, Attributes, Ledger, TransferId};
use crate::array::Array;

/// A row for each earlier state of an account, in order of account and then of time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AccountHistory {
    pub accounts: Array<AccountId>,
    /// The last moment at which each state held.
    pub until: Array<f64>,
    /// With the columns of the accounts' present attributes.
    pub attributes: Attributes,
}

/// Where an account's attributes are found.
#[derive(Clone, Copy)]
pub enum AccountState {
    /// In this row of the ledger's `account_attributes`.
    Present(usize),
    /// In this row of its history's.
    Earlier(usize),
}

impl AccountHistory {
    pub fn rows_of(&self, account: AccountId) -> Range<usize> {
        let start = self.accounts.partition_point(|&other| other < account);
        start..start + self.accounts[start..].partition_point(|&other| other == account)
    }

    /// Without a time, it is the first.
    #[inline]
    pub fn state_at(&self, account: AccountId, time: Option<f64>) -> AccountState {
        let rows = self.rows_of(account);
        let has_ended = |&until: &f64| time.is_some_and(|time| until < time);
        let row = rows.start + self.until[rows.clone()].partition_point(has_ended);
        if row < rows.end { AccountState::Earlier(row) } else { AccountState::Present(account.index()) }
    }

    /// Only the rows of the accounts that have a new number. The numbers must keep their order.
    pub(super) fn renumbered(&self, number: impl Fn(AccountId) -> Option<AccountId>) -> Self {
        let rows =
            Vec::from_iter((0..self.accounts.len()).filter(|&row| number(self.accounts[row]).is_some()));
        Self {
            accounts: self.accounts.iter().filter_map(|&account| number(account)).collect(),
            until: rows.iter().map(|&row| self.until[row]).collect(),
            attributes: self.attributes.gather(&Vec::from_iter(rows.into_iter().map(Some))),
        }
    }
}

impl Ledger {
    /// The state that one of a transfer's parties had then. A transfer without a time met the first.
    #[inline]
    pub fn state_at(&self, transfer: TransferId, party: AccountId) -> AccountState {
        self.account_history.state_at(party, self.time(transfer))
    }
}
