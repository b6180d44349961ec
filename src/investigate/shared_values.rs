//! Accounts that share a device, a card, a mailbox or the like.

use hashbrown::HashMap;
use twox_hash::XxHash3_64;

use super::entities::{Holders, Kind, is_personal};
use crate::data::{AccountId, Dataset, Entity, Ledger, Part, TextCells, TextColumn, TransferId};

/// A value that more share is not worth showing: it is a shop's till, an office's network or a placeholder.
pub const MOST_SHOWN_SHARERS: usize = 20;

pub struct SharedValue {
    pub column: String,
    pub value: String,
    /// Ascending. Where the data has no accounts, these are its nodes.
    pub accounts: Vec<AccountId>,
    /// Whether transfers name it, rather than a table of accounts.
    pub is_on_transfers: bool,
}

impl SharedValue {
    pub fn is_rare(&self) -> bool {
        self.accounts.len() <= MOST_SHOWN_SHARERS
    }
}

/// All values of personal kinds that several accounts have.
#[derive(Default)]
pub struct SharedValues {
    pub all: Vec<SharedValue>,
    by_account: HashMap<AccountId, Vec<usize>>,
    /// For each kind that transfers name, the places of its values by their identities.
    by_identity: Vec<(Entity, HashMap<u64, usize>)>,
}

impl SharedValues {
    pub fn find(data: &Dataset, kinds: &[Kind]) -> Self {
        let mut shared = Self::default();
        let of_accounts = data.any_ledger().map_or(&data.texts, |ledger| &ledger.account_attributes.texts);
        of_accounts.iter().for_each(|column| shared.add_column(column));
        let Some(ledger) = data.ledger() else { return shared };
        for Kind { entity, .. } in kinds.iter().filter(|kind| kind.is_personal) {
            let Some(cells) = entity.cells(ledger).filter(|_| !is_of_accounts(entity, ledger)) else {
                continue;
            };
            let holders = Holders::on_transfers(&cells, ledger, 0..ledger.transfer_count());
            let value = |row: usize| cells.value(TransferId::new(row)).unwrap_or_default();
            let places = shared.add(&entity.to_string(), &holders, value, true);
            shared.by_identity.push((entity.clone(), places));
        }
        shared
    }

    /// One with a row for each account.
    fn add_column(&mut self, column: &TextColumn) {
        let cells = column.values.iter().enumerate().filter(|(_, cell)| !crate::read::is_missing(cell));
        let holders = Holders::new(
            cells.map(|(row, cell)| (XxHash3_64::oneshot(cell.as_bytes()), AccountId::new(row), row)),
        );
        let value = |row: usize| column.values.get(row).to_owned();
        if is_personal(&column.name, &holders, value) {
            self.add(&column.name, &holders, value, false);
        }
    }

    fn add(
        &mut self,
        column: &str,
        holders: &Holders,
        value: impl Fn(usize) -> String,
        is_on_transfers: bool,
    ) -> HashMap<u64, usize> {
        let several = holders.values().filter(|(.., accounts)| accounts.len() > 1);
        let mut values = Vec::from_iter(
            several.map(|(identity, row, accounts)| (value(row), identity, Vec::from_iter(accounts))),
        );
        values.sort();
        let mut places = HashMap::new();
        for (value, identity, accounts) in values {
            let place = self.all.len();
            accounts.iter().for_each(|&account| self.by_account.entry(account).or_default().push(place));
            places.insert(identity, place);
            self.all.push(SharedValue { column: column.to_owned(), value, accounts, is_on_transfers });
        }
        places
    }

    /// The places in `all` of an account's values.
    pub fn places_of(&self, account: AccountId) -> impl Iterator<Item = usize> {
        self.by_account.get(&account).into_iter().flatten().copied()
    }

    /// The places in `all` of the values that a transfer names, and of those that a table gives its sender.
    pub fn places_on(&self, ledger: &Ledger, transfer: TransferId) -> Vec<usize> {
        let named = |(entity, places): &(Entity, HashMap<u64, usize>)| {
            places.get(&entity.cells(ledger)?.identity(transfer)?).copied()
        };
        let of_sender = self.places_of(ledger.parties(transfer).0);
        let in_tables = of_sender.filter(|&place| !self.all[place].is_on_transfers);
        self.by_identity.iter().filter_map(named).chain(in_tables).collect()
    }

    /// How many senders have used the entity with this identity. `None` for a kind that is not personal.
    pub fn senders_of(&self, kind: &Entity, identity: u64) -> Option<usize> {
        let (_, places) = self.by_identity.iter().find(|(own, _)| own == kind)?;
        Some(places.get(&identity).map_or(1, |&place| self.all[place].accounts.len()))
    }

    /// Those that an account shares with a few others.
    pub fn of(&self, account: AccountId) -> impl Iterator<Item = &SharedValue> {
        self.places_of(account).map(|place| &self.all[place]).filter(|shared| shared.is_rare())
    }
}

/// Whether it is a column of a table of accounts, whose values are shared as they are today.
fn is_of_accounts(entity: &Entity, ledger: &Ledger) -> bool {
    let [Part::Column(name)] = &entity.0[..] else { return false };
    matches!(ledger.text_cells(name), Some(TextCells::Joined { table, .. }) if table.is_of_party())
}
