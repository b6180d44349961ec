//! Recognises a table of disputes or chargebacks beside a ledger: which column names the transfers, and which dates them.
//!
//! A table of refunds has the same shape, so its name or its values must speak of fraud.

use hashbrown::HashMap;

use super::Listing;
use super::side_keys::{LedgerColumns, distinct, likely_times, may_be_key, share_among};
use crate::data::DAY;
use crate::read::cells::words::FRAUD;
use crate::read::column::RawColumn;
use crate::read::mapping::Mapping;
use crate::read::names;
use crate::read::setting::Setting;
use crate::read::table::Table;
use crate::statistics::median;

const NAMES: &str = "chargeback chargebacks dispute disputes disputed fraud frauds fraude fraudes betrug \
    rückbuchungen contracargos litiges terugboekingen contestações contestacoes contestazioni";

pub fn is_named_as_one(table_name: &str) -> bool {
    names::has_word(table_name, NAMES) && !names::has_word(table_name, "no non not")
}

pub fn looks_like_one(table: &Table) -> bool {
    let speaks_of_fraud = |column: &RawColumn| {
        column.mostly(|cell| names::has_word(cell, FRAUD) && !names::has_word(cell, "no non not"))
    };
    is_named_as_one(&table.sheet.table_name()) || table.columns.iter().any(speaks_of_fraud)
}

/// How to map the table, if it names the ledger's transfers.
pub fn find(table: &Table, ledger: &LedgerColumns, all: &Mapping) -> Option<Listing<'static>> {
    let ids = transfer_ids(table, ledger)?;
    Some(Listing {
        transfer_ids: Some(ids.name.clone()),
        lists_frauds: !names::offers(table.sheet.header(), Setting::Label),
        known_from: known_from(table, ids, ledger, all),
        ..Listing::default()
    })
}

fn transfer_ids<'a>(table: &'a Table, ledger: &LedgerColumns) -> Option<&'a RawColumn> {
    let transfers = ledger.rows.ids.as_ref()?;
    let merit = |column: &'a RawColumn| {
        let values = distinct(column.texts().iter());
        let share = share_among(&values, transfers);
        if ledger.is_named_as_transfer(column) {
            return (share > 0.0 || table.rows() == 0).then_some((1.0 + share, column));
        }
        // Small numbers are also the list's own ids, those of accounts, and its codes.
        let counts_rows = (1..=values.len()).all(|number| values.contains(&number.to_string()));
        let parties = [&ledger.rows.senders, &ledger.rows.receivers];
        let are_accounts = parties.iter().any(|cells| share_among(&values, cells) >= share);
        let is_own = ledger.table.column(&column.name).is_none() || names::same_name(&column.name, "id");
        let is_varied = 2 * values.len() > table.rows();
        (share > 0.5 && is_varied && is_own && !counts_rows && !are_accounts).then_some((share, column))
    };
    let mut candidates =
        Vec::from_iter(table.columns.iter().filter(|column| may_be_key(column)).filter_map(merit));
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    match candidates[..] {
        [(best, _), (second, _), ..] if best == second => None,
        _ => Some(candidates.first()?.1),
    }
}

/// The first date that follows the transfers. Another may repeat their own time, or be that of a later decision.
fn known_from(table: &Table, ids: &RawColumn, ledger: &LedgerColumns, all: &Mapping) -> Option<String> {
    let (_, times) = ledger.rows.times.as_ref()?;
    let rows: HashMap<&str, usize> = ids.texts().iter().zip(0..).collect();
    let transfers = ledger.rows.ids.as_ref()?.iter().zip(times.iter());
    let pairs = Vec::from_iter(transfers.filter_map(|(id, &time)| Some((*rows.get(id)?, time))));
    let lag = |column: &RawColumn| {
        let dates = likely_times(table, column, all);
        median(pairs.iter().map(|&(row, time)| dates[row] - time).filter(|lag| !lag.is_nan()))
    };
    let dates = table.columns.iter().filter(|column| column.looks().is_date || column.looks().is_unix_time);
    let later = dates.map(|column| (lag(column), column)).filter(|(lag, _)| *lag > 0.0);
    // Within a day, it may be the transfer's own time in another zone.
    let (_, first) = later.min_by_key(|(lag, _)| (*lag < DAY, *lag as i64))?;
    Some(first.name.clone())
}
