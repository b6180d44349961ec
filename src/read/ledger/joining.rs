//! Gives a ledger the columns of all its side tables, and has the record take those tables in.

use anyhow::Result;

use super::account_versions::Versions;
use super::accounts::LedgerAccounts;
use super::sorting::Describing;
use super::{account_tables, keyed_tables};
use crate::data::{IdIndex, Ledger};
use crate::read::mapping::ScoredRows;
use crate::read::nodes::{NewIds, NodeTable};
use crate::read::notes::Notes;
use crate::read::propose::Proposer;
use crate::read::record::RecordedSideTables;

/// Takes the tables of `accounts`, whose labels have been read.
pub fn join(
    ledger: &mut Ledger,
    accounts: &mut LedgerAccounts,
    describing: Describing,
    scored: ScoredRows,
    mut recorded: Option<&mut RecordedSideTables>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<()> {
    let mut tables = std::mem::take(&mut accounts.tables);
    if !describing.by_party.is_empty() {
        let index = &mut IdIndex::of(&ledger.accounts);
        for mapped in describing.by_party {
            tables.push(NodeTable::read(
                mapped,
                index,
                NewIds::LeaveOut,
                &accounts.spelling,
                proposer,
                notes,
            )?);
        }
    }
    let places =
        tables.iter().map(|table| &table.mapped).chain(&describing.by_column).map(|mapped| mapped.place);
    let names =
        Vec::from_iter(places.map(|place| proposer.mapping.tables[place].name.clone().unwrap_or_default()));
    recorded.iter_mut().for_each(|recorded| recorded.erase_all_but(&names));
    let versions = recorded.as_deref_mut().map(|recorded| Versions {
        recorded,
        ledger,
        accounts: &ledger.accounts,
        spelling: &accounts.spelling,
        scored,
    });
    (ledger.account_attributes, ledger.account_history) =
        account_tables::join(tables, ledger.accounts.len(), versions, proposer, notes)?;
    ledger.keyed_tables = keyed_tables::join(describing.by_column, ledger, recorded, proposer, notes)?;
    Ok(())
}
