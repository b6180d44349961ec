//! What ethereum-etl keeps apart from the transfers: the times of blocks, and which transactions failed.

use anyhow::Result;
use hashbrown::{HashMap, HashSet};

use super::rows::LedgerRows;
use crate::data::{Clock, canonical_id};
use crate::read::cells::times;
use crate::read::reader::Reader;
use crate::read::sheet::Sheet;
use crate::read::table::Table;
use crate::read::tokens::ChainFacts;
use crate::read::{Setting, names};

/// Whether it is a table of blocks or of receipts.
pub fn recognises(sheet: &Sheet, reader: &Reader) -> bool {
    let is_side_table = sheet.has_columns(&["number", "parent_hash", "timestamp"])
        || sheet.has_columns(&["transaction_hash", "cumulative_gas_used", "status"]);
    is_side_table && !names::offers(sheet.header(), Setting::Sender) && !reader.schema.by_names_alone
}

pub fn read(sheet: Sheet, reader: &mut Reader) -> Result<()> {
    let table = Table::read(sheet, reader)?;
    let pair = |key: &str, value: &str| table.any_column(key).zip(table.any_column(value));
    if let Some((blocks, column)) = pair("number", "timestamp") {
        let (_, times) = times::read(&table, column, reader)?;
        reader.chain.block_times.extend(blocks.texts().iter().map(str::to_owned).zip(times));
        reader.note("time", format!("of each block, from {}", table.sheet.file_name()));
    } else if let Some((hashes, statuses)) = pair("transaction_hash", "status") {
        let failed = hashes
            .texts()
            .iter()
            .zip(statuses.texts().iter())
            .filter(|(_, status)| ["0", "0.0"].contains(status));
        reader.chain.failed.extend(failed.map(|(hash, _)| canonical_id(hash).into_owned()));
        reader.note("status", table.describe(statuses));
    }
    Ok(())
}

/// Gives a transfer without a time that of its block, and marks those whose transaction failed.
pub fn complete(table: &Table, rows: &mut LedgerRows, reader: &Reader) {
    let ChainFacts { block_times, failed } = &reader.chain;
    if reader.schema.by_names_alone {
        return;
    }
    mark_failed(table, rows, failed);
    fill_times(table, rows, block_times);
}

fn mark_failed(table: &Table, rows: &mut LedgerRows, failed: &HashSet<String>) {
    let columns = ["hash", "transaction_hash"].into_iter().filter_map(|name| table.any_column(name));
    for hashes in columns.filter(|_| !failed.is_empty()) {
        for (has_failed, hash) in rows.failed.iter_mut().zip(hashes.texts().iter()) {
            *has_failed |= failed.contains(&*canonical_id(hash));
        }
    }
}

/// A block's time is also known from any other row of that block.
fn fill_times(table: &Table, rows: &mut LedgerRows, listed: &HashMap<String, f64>) {
    let Some(blocks) = table.any_column("block_number") else { return };
    let has_dates = rows.times.as_ref().map_or(!listed.is_empty(), |(clock, _)| *clock == Clock::Calendar);
    if !has_dates || !(0..rows.count()).any(|row| rows.time(row).is_nan()) {
        return;
    }
    let own = || blocks.texts().iter().zip((0..rows.count()).map(|row| rows.time(row)));
    let mut known: HashMap<&str, f64> = listed.iter().map(|(block, &time)| (block.as_str(), time)).collect();
    known.extend(own().filter(|(block, time)| !block.is_empty() && !time.is_nan()));
    let time_of = |(block, time): (&str, f64)| match known.get(block) {
        Some(&of_block) if time.is_nan() => of_block,
        _ => time,
    };
    rows.times = Some((Clock::Calendar, own().map(time_of).collect()));
}
