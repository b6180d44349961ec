//! Labels that come in a table of their own and name transfers, as a file of chargebacks does.

use anyhow::Result;
use hashbrown::HashSet;

use crate::data::{IdIndex, Labels, Ledger, Strings, Topic, canonical_id};
use crate::graph::Node;
use crate::read::cells::ids;
use crate::read::column::RawColumn;
use crate::read::convert::LedgerRows;
use crate::read::mapping::{TableKind, TableMapping};
use crate::read::names;
use crate::read::nodes::{self, NewIds, NodeTable};
use crate::read::notes::Notes;
use crate::read::party_ids::PartyIds;
use crate::read::propose::{MappedTable, Proposer};
use crate::read::setting::Setting;
use crate::read::table::Table;

/// The column of this table that holds ids of the ledger's transfers, if one does. A table of chargebacks has ids of
/// its own too. Where the ids could as well be those of accounts, the column's name decides.
pub fn transfer_column(
    table: &Table,
    rows: &LedgerRows,
    ledger: &TableMapping,
    proposer: &Proposer,
    notes: &mut Notes,
) -> Option<String> {
    let stated = |holds: TableKind| {
        let place = proposer.stated_place(&table.header(), &table.sheet.table_name(), holds)?;
        Some(&proposer.mapping.tables[place]).filter(|stated| stated.holds == holds)?.id.get().cloned()
    };
    if let Some(column) = stated(TableKind::Labels) {
        return Some(column);
    }
    let transfer_ids = rows
        .ids
        .as_ref()
        .filter(|_| proposer.options.document.is_none() || stated(TableKind::Nodes).is_none())?;
    let names_party = |column: &RawColumn| names::has_word(&column.name, names::PARTY_WORDS);
    let is_named_so = |column: &RawColumn| names::names_transfers(&column.name, ledger.id.get());
    let may_hold_ids = |column: &&RawColumn| {
        let is_id = names::is_identifier(&column.name) || names::rank(Setting::Id, &column.name).is_some();
        (is_id || is_named_so(column)) && !names_party(column) && !names::is_row_index(&column.name)
    };
    let candidates = table
        .columns
        .iter()
        .filter(may_hold_ids)
        .map(|column| (column, count_among(column, &[transfer_ids])));
    let (column, transfers) = candidates
        .filter(|&(_, transfers)| transfers > 0)
        .max_by_key(|&(column, transfers)| (is_named_so(column), transfers))?;
    if is_named_so(column) {
        return Some(column.name.clone());
    }
    // Beside a column of accounts, bare numbers may only count the rows.
    if table.columns.iter().any(names_party) && column.mostly(ids::all_digits) {
        return None;
    }
    let accounts = count_among(column, &[&rows.senders, &rows.receivers]);
    if accounts > 0 && transfers > 2 * accounts {
        let text = format!(
            "{} is taken to name accounts, though most of its ids are those of transfers; if it labels transfers, call that column transaction_id",
            table.describe(column)
        );
        notes.notice(Topic::Id, text);
    }
    (accounts == 0).then(|| column.name.clone())
}

/// How many distinct ids of a column occur among these.
fn count_among(column: &RawColumn, others: &[&Strings]) -> usize {
    let listed: HashSet<_> = column.texts().iter().map(|id| canonical_id(ids::mended(id))).collect();
    let all = others.iter().flat_map(|ids| ids.iter()).map(canonical_id);
    all.filter(|id| !id.is_empty() && listed.contains(id)).collect::<HashSet<_>>().len()
}

/// The ledger's own labels, with those of the tables in their place wherever the tables have one.
pub fn on_top_of(
    own: Labels,
    tables: Vec<MappedTable>,
    ledger: &Ledger,
    proposer: &Proposer,
    notes: &mut Notes,
) -> Result<Labels> {
    if tables.is_empty() {
        return Ok(own);
    }
    let mut index = IdIndex::of(&ledger.ids);
    let read =
        |mapped| NodeTable::read(mapped, &mut index, NewIds::LeaveOut, &PartyIds::Plain, proposer, notes);
    let mut listings = tables.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let listed = nodes::read_labels(&mut listings, ledger.transfer_count(), Some(ledger), proposer, notes)?;
    let listed = listed.into_listed();
    let fact = |node: Node| if listed.own(node).is_known() { listed.fact(node) } else { own.fact(node) };
    Ok(Labels::of_facts(
        Node::range(ledger.transfer_count()).map(fact),
        own.has_dates() || listed.has_dates(),
    ))
}
