//! The name that the ledger gives each account.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::name_columns::NameColumns;
use crate::data::{AccountId, Ledger, Strings, TransferId};
use crate::deferred::Deferred;
use crate::text::cut_middle;
use crate::workspace::Opened;

/// A ledger with more transfers takes too long to name all its accounts again whenever it grows.
const MOST_RENAMED: usize = 100_000;

#[derive(Clone)]
pub struct Holders {
    /// Found at first use.
    names: Deferred<HolderNames>,
    /// Those of an earlier state of the ledger, which they extend.
    kept: HolderNames,
    columns: NameColumns,
}

/// `distinct` has only the names that needed an id to be so.
#[derive(Clone, Default)]
struct HolderNames {
    accounts: Strings,
    plain: Strings,
    distinct: Strings,
}

/// A name that others have too, with enough of the id to tell its account from theirs.
pub fn with_id(name: &str, id: &str) -> String {
    format!("{name} ({})", cut_middle(id, 11))
}

impl Holders {
    /// `earlier` are those of an earlier state of the same data.
    pub fn of(opened: &Opened, earlier: Option<&Self>) -> Self {
        let columns = NameColumns::find(&opened.data, &opened.options.mapping);
        let Some(ledger) = opened.data.any_ledger().filter(|_| !columns.is_empty()).cloned() else {
            return Self {
                names: Deferred::of(HolderNames::default()),
                kept: HolderNames::default(),
                columns,
            };
        };
        let is_kept = |names: &&HolderNames| {
            ledger.transfer_count() > MOST_RENAMED && ledger.accounts.begins_with(&names.accounts)
        };
        let latest = earlier.map(|earlier| earlier.names.if_made().unwrap_or(&earlier.kept));
        let kept = latest.filter(is_kept).cloned().unwrap_or_default();
        Self {
            kept: kept.clone(),
            columns: columns.clone(),
            names: Deferred::new(move || kept.extended(&ledger, &columns)),
        }
    }

    /// Several accounts may share it.
    pub fn name(&self, account: AccountId) -> Option<&str> {
        filled(&self.names.plain, account)
    }

    /// What one transfer calls a party, if that is not its holder's name. A payment service stands for many payees.
    pub fn other_name(&self, ledger: &Ledger, transfer: TransferId, party: AccountId) -> Option<&str> {
        let own = self.columns.on_transfer(ledger, transfer, party);
        own.filter(|&name| Some(name) != self.name(party))
    }

    /// By account, and empty for those without one.
    pub fn all(&self) -> &Strings {
        &self.names.plain
    }

    /// No other account has the same.
    pub fn distinct_name(&self, account: AccountId) -> Option<&str> {
        filled(&self.names.distinct, account).or_else(|| self.name(account))
    }
}

fn filled(names: &Strings, account: AccountId) -> Option<&str> {
    (account.index() < names.len()).then(|| names.get(account.index())).filter(|name| !name.is_empty())
}

impl HolderNames {
    fn extended(self, ledger: &Ledger, columns: &NameColumns) -> Self {
        let first = self.accounts.len();
        let holder = |place| columns.holder(ledger, AccountId::new(place)).unwrap_or_default();
        let names = Vec::from_par_iter((first..ledger.accounts.len()).into_par_iter().map(holder));
        let mut holders: HashMap<&str, usize> = HashMap::new();
        names.iter().for_each(|name| *holders.entry(name).or_default() += 1);
        let distinct = names.iter().zip(first..).map(|(name, place)| {
            // An account that comes later may have the name of any earlier one.
            let is_shared = !name.is_empty() && (first > 0 || holders[&**name] > 1);
            if is_shared { with_id(name, ledger.written_id(AccountId::new(place))) } else { String::new() }
        });
        Self {
            accounts: ledger.accounts.clone(),
            distinct: self.distinct.spliced(first, distinct),
            plain: self.plain.spliced(first, &names),
        }
    }
}
