//! The tables beside a ledger, for a reading of only what has changed in it.

use anyhow::{Context, Result, ensure};
use hashbrown::HashMap;

use super::account_versions::Versions;
use super::sorting::Describing;
use super::{account_tables, accounts};
use crate::data::{AccountHistory, Attributes, IdIndex, LabelFact, Ledger, Strings, canonical_id};
use crate::read::mapping::{ScoredRows, TableKind};
use crate::read::nodes::{self, NewIds, NodeTable};
use crate::read::notes::Notes;
use crate::read::propose::{MappedTable, Proposer};
use crate::read::record::RecordedSideTables;
use crate::read::sheet::{Access, Sheet};
use crate::read::source;
use crate::read::table::Table;

/// Each with the place of its mapping.
#[derive(Default)]
pub struct SideTables {
    labels: Vec<(Sheet, usize)>,
    accounts: Vec<(Sheet, usize)>,
    /// Whether the one table of labels is a file that takes the place of the rows' own.
    pub replaces_own_labels: bool,
    /// Whether some are joined, or looked at, only in a reading of all rows.
    pub need_whole_reading: bool,
}

/// What the tables of accounts say.
pub struct DescribedAccounts {
    /// The ledger's, and then any that only the tables have.
    pub ids: Strings,
    pub attributes: Attributes,
    pub history: AccountHistory,
}

fn read(tables: &[(Sheet, usize)], proposer: &Proposer, notes: &mut Notes) -> Result<Vec<MappedTable>> {
    let access = Access { since: None, ..proposer.access };
    tables
        .iter()
        .map(|(sheet, place)| {
            Ok(MappedTable { table: Table::read(sheet.clone(), access, notes)?, place: *place })
        })
        .collect()
}

impl SideTables {
    /// It is an error if the mapping does not know one of them.
    pub fn open(sheets: Vec<Sheet>, proposer: &mut Proposer, notes: &mut Notes) -> Result<Self> {
        let file = proposer.options.mapping.labels.file.as_deref().map(source::find).transpose()?;
        let file = file.map(|sources| proposer.sheet(&sources, notes)).transpose()?;
        let place = |sheet: &Sheet, holds| proposer.stated_place(sheet.header(), &sheet.table_name(), holds);
        let mut tables = Self { replaces_own_labels: file.is_some(), ..Self::default() };
        for sheet in sheets {
            match place(&sheet, TableKind::Labels) {
                Some(place) => {
                    tables.need_whole_reading |= proposer.mapping.tables[place].awaits_first_fraud();
                    tables.labels.push((sheet, place));
                }
                None => {
                    let place = place(&sheet, TableKind::Nodes).context("a table is new")?;
                    match proposer.mapping.describes_parties(&proposer.mapping.tables[place]) {
                        true => tables.accounts.push((sheet, place)),
                        false => tables.need_whole_reading = true,
                    }
                }
            }
        }
        if let Some(sheet) = file {
            let place = place(&sheet, TableKind::Labels).or(place(&sheet, TableKind::Nodes));
            tables.labels = vec![(sheet, place.context("the file of labels has other columns")?)];
        }
        Ok(tables)
    }

    pub fn has_labels(&self) -> bool {
        !self.labels.is_empty()
    }

    pub fn has_accounts(&self) -> bool {
        !self.accounts.is_empty()
    }

    /// By the ids of their transfers.
    pub fn labels(
        &self,
        ledger: &Ledger,
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Result<HashMap<String, LabelFact>> {
        let mut listed: HashMap<String, LabelFact> = HashMap::new();
        for mapped in read(&self.labels, proposer, notes)?.iter().filter(|mapped| mapped.table.rows() > 0) {
            let converter = proposer.converter(mapped);
            let column = converter.mapping.id.get().and_then(|name| mapped.table.column(name));
            let ids = converter.ids(column.context("the column of ids is gone")?, notes)?;
            let Some(labels) = converter.labels(notes)? else { continue };
            let dates = nodes::label_times(converter, ledger, notes)?;
            for (row, (id, label)) in
                ids.iter().zip(labels).enumerate().filter(|(_, (_, label))| label.is_known())
            {
                let fact = LabelFact::listed(label, dates.as_ref().map_or(f64::NAN, |dates| dates[row]));
                let earlier = listed.entry(canonical_id(id).into_owned()).or_insert(fact);
                ensure!(earlier.label == label, "{id:?} has conflicting labels");
                *earlier = earlier.dated_by_earlier(fact);
            }
        }
        Ok(listed)
    }

    /// `recorded` takes in the rows that have come or changed.
    pub fn accounts(
        &self,
        ledger: &Ledger,
        scored: ScoredRows,
        recorded: Option<&mut RecordedSideTables>,
        proposer: &mut Proposer,
        notes: &mut Notes,
    ) -> Result<DescribedAccounts> {
        let mapping = proposer.mapping.ledgers().next().context("there is no ledger")?;
        let spelling = accounts::spelling(mapping, ledger.accounts_have_kinds, || ledger.accounts.iter());
        let mut index = IdIndex::of(&ledger.accounts);
        let mut tables = Vec::new();
        let only_describes = |mapped: &MappedTable| proposer.converter(mapped).mapping.only_describes();
        let (mut describing, listing): (Vec<_>, Vec<_>) =
            read(&self.accounts, proposer, notes)?.into_iter().partition(only_describes);
        describing.retain(|_| scored == ScoredRows::Transfers);
        let clock = ledger.times.as_ref().map(|(clock, _)| *clock);
        let describing = Describing::of(describing, clock, proposer, notes).by_party;
        for (group, new_ids) in [(listing, NewIds::Add), (describing, NewIds::LeaveOut)] {
            for mapped in group {
                tables.push(NodeTable::read(mapped, &mut index, new_ids, &spelling, proposer, notes)?);
            }
        }
        // Labels on accounts must not become features.
        nodes::read_labels(&mut tables, index.count(), None, proposer, notes)?;
        let ids = index.ids();
        let versions = recorded.map(|recorded| Versions {
            recorded,
            ledger,
            accounts: &ids,
            spelling: &spelling,
            scored,
        });
        let (attributes, history) = account_tables::join(tables, ids.len(), versions, proposer, notes)?;
        Ok(DescribedAccounts { ids, attributes, history })
    }
}
