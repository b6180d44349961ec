//! Labels that come in a table of their own and name transfers, as a file of chargebacks does.

use anyhow::Result;
use hashbrown::HashSet;

use super::rows::LedgerRows;
use crate::data::{IdIndex, Labels, Ledger, Strings, Topic, canonical_id};
use crate::graph::Node;
use crate::read::cells::ids;
use crate::read::column::RawColumn;
use crate::read::party_ids::PartyIds;
use crate::read::reader::Reader;
use crate::read::schema::Roles;
use crate::read::sheet::Sheet;
use crate::read::source::Source;
use crate::read::table::Table;
use crate::read::tables::{self, NewIds, NodeTable};
use crate::read::{Setting, names};

const TRANSFER_NAMES: &str = "transaction trans transfer payment tx txn hash";

/// The column of this table that holds ids of the ledger's transfers, if one does. A table of chargebacks has ids of
/// its own too. Where the ids could as well be those of accounts, the column's name decides.
pub fn transfer_column(
    sources: &[Source],
    rows: &LedgerRows,
    roles: &Roles,
    reader: &mut Reader,
) -> Option<String> {
    let transfer_ids = rows.ids.as_ref()?;
    // A table that cannot be read gets its error when it is read for good.
    let quiet = &mut Reader::new(reader.options, reader.progress);
    let table = Table::read(Sheet::open(sources, quiet).ok()?, quiet).ok()?;
    let names_party = |column: &RawColumn| names::has_word(&column.name, names::PARTY_WORDS);
    let is_named_so = |column: &RawColumn| {
        let has_ledgers_name = roles
            .id
            .as_ref()
            .is_some_and(|id| names::same_name(id, &column.name) && !names::same_name(id, "id"));
        let is_usual = names::is_called(&column.name, TRANSFER_NAMES, "id number no hash ref reference");
        (has_ledgers_name || is_usual) && !reader.schema.by_names_alone
    };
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
        reader.notice(Topic::Id, text);
    }
    (accounts == 0).then(|| column.name.clone())
}

/// How many distinct ids of a column occur among these.
fn count_among(column: &RawColumn, others: &[&Strings]) -> usize {
    let listed: HashSet<_> = column.texts().iter().map(|id| canonical_id(ids::mended(id))).collect();
    let all = others.iter().flat_map(|ids| ids.iter()).map(canonical_id);
    all.filter(|id| !id.is_empty() && listed.contains(id)).collect::<HashSet<_>>().len()
}

/// The ledger's own labels, with those of the tables in their place wherever the tables have one. Each comes
/// with its column of ids.
pub fn on_top_of(
    own: Labels,
    sheets: Vec<(Sheet, String)>,
    ledger: &Ledger,
    reader: &mut Reader,
) -> Result<Labels> {
    if sheets.is_empty() {
        return Ok(own);
    }
    // The tables may also label transfers that have yet to come, so new rows cannot be read alone.
    reader.extents.clear();
    let mut index = IdIndex::of(&ledger.ids);
    let read = |(sheet, column)| {
        reader.party_ids = PartyIds::OfTransfers(column);
        NodeTable::read(sheet, &mut index, NewIds::LeaveOut, reader)
    };
    let mut listings = sheets.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let listed = tables::read_labels(&mut listings, ledger.transfer_count(), Some(ledger), reader)?;
    let nodes = || Node::range(ledger.transfer_count());
    let source_of = |node: Node| if listed.own(node).is_known() { &listed } else { &own };
    let dates = || nodes().map(|node| source_of(node).date(node).unwrap_or(f64::NAN)).collect();
    let has_dates = own.has_dates() || listed.has_dates();
    Ok(Labels::new(nodes().map(|node| source_of(node).own(node)).collect(), has_dates.then(dates)))
}
