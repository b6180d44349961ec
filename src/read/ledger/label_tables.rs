//! Labels that come in a table of their own and name transfers, as a file of chargebacks does.

use anyhow::Result;
use hashbrown::HashSet;

use super::rows::LedgerRows;
use crate::data::{IdIndex, Labels, Ledger, Strings, Topic, canonical_id};
use crate::graph::Node;
use crate::read::cells::ids;
use crate::read::reader::Reader;
use crate::read::sheet::Sheet;
use crate::read::source::Source;
use crate::read::table::Table;
use crate::read::tables::{self, NewIds, NodeTable};
use crate::read::{names, node_ids};

/// Whether this table's ids are those of the ledger's transfers. Where they could as well be
/// those of accounts, the column's name decides.
pub fn names_transfers(sources: &[Source], rows: &LedgerRows, reader: &mut Reader) -> bool {
    let Some(transfer_ids) = &rows.ids else { return false };
    // A table that cannot be read gets its error when it is read for good.
    let quiet = &mut Reader::new(reader.options, reader.progress);
    let Ok(mut table) = Sheet::open(sources, quiet).and_then(|sheet| Table::read(sheet, quiet)) else {
        return false;
    };
    let names_parties = table.columns.iter().any(|column| names::has_word(&column.name, names::PARTY_WORDS));
    let Ok(column) = node_ids::take_id_column(&mut table, true, quiet) else { return false };
    let is_named_so = node_ids::names_transfers(&column.name) && !reader.schema.by_names_alone;
    if names_parties && !is_named_so {
        return false;
    }
    let listed: HashSet<_> = column.texts().iter().map(|id| canonical_id(ids::mended(id))).collect();
    let found_in = |columns: &[&Strings]| {
        let all = columns.iter().flat_map(|column| column.iter()).map(canonical_id);
        all.filter(|id| !id.is_empty() && listed.contains(id)).collect::<HashSet<_>>().len()
    };
    let transfers = found_in(&[transfer_ids]);

    if transfers == 0 || is_named_so {
        return transfers > 0;
    }
    let accounts = found_in(&[&rows.senders, &rows.receivers]);
    if accounts > 0 && transfers > 2 * accounts {
        let text = format!(
            "{} is taken to name accounts, though most of its ids are those of transfers; if it labels transfers, call that column transaction_id",
            table.describe(&column)
        );
        reader.notice(Topic::Id, text);
    }
    accounts == 0
}

/// The ledger's own labels, with those of the tables in their place wherever the tables have one.
pub fn on_top_of(own: Labels, sheets: Vec<Sheet>, ledger: &Ledger, reader: &mut Reader) -> Result<Labels> {
    if sheets.is_empty() {
        return Ok(own);
    }
    // The tables may also label transfers that have yet to come, so new rows cannot be read alone.
    reader.extents.clear();
    let mut index = IdIndex::of(&ledger.ids);
    let read = |sheet| NodeTable::read(sheet, &mut index, NewIds::LeaveOut, reader);
    let mut listings = sheets.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let listed = tables::read_labels(&mut listings, ledger.transfer_count(), Some(ledger), reader)?;
    let nodes = || Node::range(ledger.transfer_count());
    let source_of = |node: Node| if listed.own(node).is_known() { &listed } else { &own };
    let dates = || nodes().map(|node| source_of(node).date(node).unwrap_or(f64::NAN)).collect();
    let has_dates = own.has_dates() || listed.has_dates();
    Ok(Labels::new(nodes().map(|node| source_of(node).own(node)).collect(), has_dates.then(dates)))
}
