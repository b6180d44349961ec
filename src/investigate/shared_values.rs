//! Accounts that share a device, a phone or an address.

use hashbrown::HashMap;

use crate::data::{AccountId, Dataset, TextColumn};
use crate::read::names::has_word;

const COLUMN_WORDS: &str = "device phone mobile telephone address ip email imei fingerprint";
/// A value that more share is a shop's till, an office's network or a placeholder.
const MOST_SHARERS: usize = 20;

pub struct SharedValue {
    pub column: String,
    pub value: String,
    /// Ascending. Where the data has no accounts, these are its nodes.
    pub accounts: Vec<AccountId>,
}

#[derive(Default)]
pub struct SharedValues {
    pub all: Vec<SharedValue>,
    by_account: HashMap<AccountId, Vec<usize>>,
}

impl SharedValues {
    /// A value on a transfer is its sender's.
    pub fn find(data: &Dataset) -> Self {
        let mut shared = Self::default();
        let Some(ledger) = data.any_ledger() else {
            data.texts.iter().for_each(|column| shared.add(column, AccountId::new));
            return shared;
        };
        ledger.account_attributes.texts.iter().for_each(|column| shared.add(column, AccountId::new));
        let on_transfers =
            if data.account_ledger().is_some() { &ledger.details } else { &ledger.attributes.texts };
        on_transfers.iter().for_each(|column| shared.add(column, |row| ledger.senders[row]));
        shared
    }

    fn add(&mut self, column: &TextColumn, owner: impl Fn(usize) -> AccountId) {
        // Such a column says what kind of device it is, or names a party, and not which one is used.
        if !has_word(&column.name, COLUMN_WORDS)
            || has_word(&column.name, "type os model contract token to receiver merchant")
        {
            return;
        }
        let mut by_value: HashMap<&str, Vec<AccountId>> = HashMap::new();
        for (row, value) in
            column.values.iter().enumerate().filter(|(_, value)| !crate::read::is_missing(value))
        {
            let owners = by_value.entry(value).or_default();
            if owners.len() <= MOST_SHARERS && !owners.contains(&owner(row)) {
                owners.push(owner(row));
            }
        }
        let mut groups: Vec<_> =
            by_value.into_iter().filter(|(_, owners)| (2..=MOST_SHARERS).contains(&owners.len())).collect();
        groups.sort();
        for (value, mut accounts) in groups {
            accounts.sort();
            accounts
                .iter()
                .for_each(|&account| self.by_account.entry(account).or_default().push(self.all.len()));
            self.all.push(SharedValue { column: column.name.clone(), value: value.to_owned(), accounts });
        }
    }

    pub fn of(&self, account: AccountId) -> impl Iterator<Item = &SharedValue> {
        self.by_account.get(&account).into_iter().flatten().map(|&place| &self.all[place])
    }
}
