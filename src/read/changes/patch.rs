//! Applies the record's changes to a ledger that was read earlier.

use anyhow::{Context, Result, ensure};
use hashbrown::{HashMap, HashSet};

use super::known_ids::KnownIds;
use super::restated::{convert_recorded, scored_rows};
use crate::data::{
    AccountHistory, Attributes, Conventions, Dataset, LabelUpdate, Labels, Ledger, RowKey, TransferId,
};
use crate::graph::Node;
use crate::read::ledger::DescribedAccounts;
use crate::read::mapping::ScoredRows;
use crate::read::notes::Notes;
use crate::read::options::ReadOptions;
use crate::read::record::{Change, RowEvent};

/// A ledger on its way to a later state.
pub struct Patch {
    pub ledger: Ledger,
    scored: ScoredRows,
    /// The transfers' own, with none assumed.
    pub labels: Labels,
    /// So many of the first transfers are as they were at the start.
    pub kept: usize,
    pub known_ids: Option<KnownIds>,
    /// The accounts that the tables beside the ledger have been asked about.
    described_accounts: usize,
}

impl Patch {
    /// `ledger` is that of the data.
    pub fn new(data: &Dataset, ledger: &Ledger, known_ids: Option<KnownIds>) -> Self {
        let scored = scored_rows(data);
        Self {
            ledger: ledger.clone(),
            scored,
            labels: match scored {
                ScoredRows::Transfers => data.labels.without_assumptions(),
                ScoredRows::Accounts => Labels::unknown(ledger.transfer_count()),
            },
            kept: ledger.transfer_count(),
            known_ids,
            described_accounts: ledger.accounts.len(),
        }
    }

    pub fn apply(
        &mut self,
        changes: &[Change],
        options: &ReadOptions,
        conventions: Conventions,
    ) -> Result<()> {
        let mut places = self.splice_rows(changes, options, conventions)?;
        let updates = || changes.iter().flat_map(|change| &change.labels);
        let elsewhere =
            Vec::from_iter(updates().map(|update| update.key).filter(|key| !places.contains_key(key)));
        places.extend(self.ledger.find_keys(elsewhere.into_iter(), 0));
        let has_row =
            |update: &&LabelUpdate| places.contains_key(&{ update.key }) || !{ update.key }.is_served();
        let placed =
            updates().filter(has_row).map(|&update| Some((places.get(&{ update.key })?.node(), update)));
        self.labels = self.labels.updated(&placed.collect::<Option<Vec<_>>>().context("a label has no row")?);
        Ok(())
    }

    /// Gives the places of the new and corrected transfers.
    fn splice_rows(
        &mut self,
        changes: &[Change],
        options: &ReadOptions,
        conventions: Conventions,
    ) -> Result<HashMap<RowKey, TransferId>> {
        let keys_with = |event: RowEvent| {
            let entries = changes.iter().flat_map(|change| &change.rows);
            HashSet::<RowKey>::from_iter(entries.filter(|entry| entry.event == event).map(|entry| entry.key))
        };
        let (new, corrected) = (keys_with(RowEvent::NEW), keys_with(RowEvent::CORRECTED));
        let latest = Change::latest_rows(changes).filter(|_| !new.is_empty() || !corrected.is_empty());
        let Some((table, entries)) = latest else { return Ok(HashMap::new()) };
        let is_altered =
            |&row: &usize| new.contains(&entries[row].key) || corrected.contains(&entries[row].key);
        let rows = Vec::from_iter((0..entries.len()).filter(is_altered));

        let mut fresh = convert_recorded(table.gather(&rows), options, self.scored, &mut Notes::default())?
            .ledger()
            .cloned()
            .context("the rows are no ledger")?;
        ensure!(fresh.transfer_count() == rows.len(), "some rows are no transfers of their own");
        let entries = Vec::from_iter(fresh.file_rows.iter().map(|&row| entries[rows[row as usize]]));
        fresh.record = self.ledger.record;
        fresh.keys = entries.iter().map(|entry| entry.key).collect();
        fresh.file_rows = entries.iter().map(|entry| entry.file_row).collect();
        let Some(fresh) = self.without_repeats(fresh, &new) else { return Ok(HashMap::new()) };

        let found = self.ledger.find_keys(corrected.difference(&new).copied(), 0);
        let replaced = Vec::from_iter(fresh.keys.iter().map(|key| found.get(key).copied()));
        let spliced = self
            .ledger
            .spliced(&fresh, &replaced, conventions, None)
            .context("the rows do not fit the ledger's columns")?;
        ensure!(spliced.ledger.is_large() == self.ledger.is_large(), "the ledger has become large");
        self.labels = self.labels.spliced(&spliced);
        self.kept = self.kept.min(spliced.kept);
        self.ledger = spliced.ledger;
        if let Some(known) = &self.known_ids {
            known.add((spliced.kept..self.ledger.transfer_count()).map(|place| self.ledger.ids.get(place)));
        }
        Ok(fresh.keys.iter().copied().zip(spliced.places).collect())
    }

    /// Leaves out the served payments that the source had supplied just before. `None` if no row is left.
    fn without_repeats(&self, fresh: Ledger, new: &HashSet<RowKey>) -> Option<Ledger> {
        let id = |transfer: TransferId| fresh.ids.get(transfer.index());
        let (served, supplied): (Vec<_>, Vec<_>) = fresh.transfers().partition(|&own| fresh.is_served(own));
        if served.is_empty() {
            return Some(fresh);
        }
        let may_be_known = |id: &&str| self.known_ids.as_ref().is_none_or(|known| known.may_have(id));
        let is_new = |own: &TransferId| fresh.key(*own).is_some_and(|key| new.contains(&key));
        let sought = served.into_iter().filter(is_new).map(id).filter(may_be_known).collect();
        let mut taken = HashSet::<&str>::from_iter(self.ledger.ids.places_of(&sought, 0).into_keys());
        taken.extend(supplied.into_iter().map(id));
        let kept = Vec::from_iter(
            fresh.transfers().filter(|&own| !(fresh.is_served(own) && taken.contains(id(own)))),
        );
        (!kept.is_empty()).then(|| fresh.select(&kept))
    }

    pub fn has_new_accounts(&self) -> bool {
        self.ledger.accounts.len() > self.described_accounts
    }

    /// Takes what the tables of accounts say now.
    pub fn describe_accounts(&mut self, described: DescribedAccounts) -> Result<()> {
        let DescribedAccounts { ids: accounts, attributes, history } = described;
        let old = &self.ledger;
        let like_ours = |attributes: &Attributes, rows: usize| {
            old.account_attributes.like_ours(attributes, rows).context("a table has new columns")
        };
        ensure!(attributes.like_ours(&old.account_attributes, 0).is_some(), "a table has lost a column");
        let account_attributes = like_ours(&attributes, accounts.len())?;
        let account_history =
            AccountHistory { attributes: like_ours(&history.attributes, history.until.len())?, ..history };
        let nothing = (std::iter::empty(), Node(0));
        let by_account =
            old.by_account.spliced(old.accounts.len(), nothing, accounts.len(), std::iter::empty());
        let ledger = Ledger { accounts, by_account, account_attributes, account_history, ..old.clone() };
        let first_changed = ledger.first_described_otherwise(old, self.described_accounts);
        self.kept = first_changed.map_or(self.kept, |first| first.index().min(self.kept));
        self.described_accounts = ledger.accounts.len();
        self.ledger = ledger;
        Ok(())
    }

    /// Makes the ledger's digests those of its present transfers.
    pub fn finish(mut self) -> Self {
        if self.scored == ScoredRows::Transfers {
            self.ledger.digests = self.ledger.chained(self.kept);
        }
        self
    }
}
