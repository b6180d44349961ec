//! Joins the side tables whose key is a column of the ledger other than its parties.

use std::collections::BTreeMap;

use anyhow::Result;

use super::account_tables;
use super::account_versions::Versions;
use crate::array::Array;
use crate::data::{AccountId, IdIndex, KeyedTables, Ledger};
use crate::read::mapping::ScoredRows;
use crate::read::names::same_name;
use crate::read::nodes::{NewIds, NodeTable};
use crate::read::notes::Notes;
use crate::read::party_ids::PartyIds;
use crate::read::propose::{MappedTable, Proposer};
use crate::read::record::RecordedSideTables;

/// The ledger has its attributes, among which is the column that each table describes.
pub fn join(
    tables: Vec<MappedTable>,
    ledger: &Ledger,
    mut recorded: Option<&mut RecordedSideTables>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Vec<KeyedTables>> {
    let texts = ledger.attributes.texts.iter().map(|text| &text.name);
    let columns = texts.clone().chain(ledger.attributes.numbers.iter().map(|numbers| &numbers.name));
    let mut by_column: BTreeMap<&String, Vec<MappedTable>> = BTreeMap::new();
    for mapped in tables {
        let stated = proposer.converter(&mapped).mapping.describes.as_deref().unwrap_or_default();
        match columns.clone().find(|name| same_name(name, stated)) {
            Some(column) => by_column.entry(column).or_default().push(mapped),
            None => {
                let file = mapped.table.sheet.file_name();
                let text = format!("{file}, which describes {stated:?}; the ledger has no such free column");
                notes.notice(crate::data::Topic::NotRead, text);
            }
        }
    }
    let mut joined = Vec::new();
    for (column, tables) in by_column {
        let mut index = IdIndex::default();
        let cells = ledger.keys_in(column);
        let things: Array<AccountId> = ledger
            .transfers()
            .map(|transfer| AccountId::of_node(index.insert(&cells.get(transfer))))
            .collect();
        let spelling =
            if texts.clone().any(|name| name == column) { PartyIds::Plain } else { PartyIds::Numbers };
        let read = |mapped| NodeTable::read(mapped, &mut index, NewIds::Add, &spelling, proposer, notes);
        let tables = tables.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        let keys = index.ids();
        // With the things in the place of both parties, their tables are joined and recorded as those of accounts are.
        let bare = Ledger::of_parties(things.clone(), things);
        let of_things = Ledger { accounts: keys.clone(), times: ledger.times.clone(), ..bare }.indexed();
        let versions = recorded.as_deref_mut().map(|recorded| Versions {
            recorded,
            ledger: &of_things,
            accounts: &keys,
            spelling: &spelling,
            scored: ScoredRows::Transfers,
        });
        let (attributes, history) = account_tables::join(tables, keys.len(), versions, proposer, notes)?;
        joined.push(KeyedTables::new(column.clone(), keys, attributes, history));
    }
    Ok(joined)
}
