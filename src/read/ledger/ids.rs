//! The ids of transfers.

use anyhow::Result;
use hashbrown::{HashMap, HashSet};
use twox_hash::XxHash3_64;

use crate::data::{Ledger, Strings, TransferId};
use crate::read::reader::Reader;
use crate::read::table::Table;
use crate::read::{Setting, cells};

/// The ledger's own ids, if each row has another, and otherwise ids made from each transfer's content.
pub fn read_ids(table: &mut Table, ledger: &Ledger, reader: &mut Reader) -> Result<Strings> {
    if let Some(column) = table.take(Setting::Id, reader)? {
        let ids = cells::ids::read(table, &column)?;
        let mut seen = HashSet::new();
        let is_usable: Vec<bool> = ids.iter().map(|id| !id.is_empty() && seen.insert(id)).collect();
        let unusable = is_usable.iter().position(|usable| !usable);
        if unusable.is_none() || reader.options.keeps_own_ids {
            reader.has_own_ids = true;
            reader.note("id", table.describe(&column));
            let made = unusable.map(|_| content_ids(ledger)).unwrap_or_default();
            if let Some(row) = unusable {
                let handling = format!(
                    "transfers lack an id or repeat one, and get one made from their content; the first is in {}",
                    table.locate(row)
                );
                reader.tally("id", ids.len() - seen.len(), handling);
            }
            let id = |(place, &row): (usize, &u32)| {
                if is_usable[row as usize] { ids.get(row as usize) } else { made.get(place) }
            };
            return Ok(ledger.file_rows.iter().enumerate().map(id).collect());
        }
        reader
            .notice("id", format!("{} has gaps or repeats, so it cannot be the id", table.describe(&column)));
        table.columns.push(column);
    }
    reader.note("id", "made from each transfer's parties, time and amount; `row` is its place in the file");
    Ok(content_ids(ledger))
}

/// Verdicts hang on ids, and row numbers would move them to other transfers when the ledger is exported again.
fn content_ids(ledger: &Ledger) -> Strings {
    let mut twins: HashMap<u64, usize> = HashMap::new();
    let id = |transfer: TransferId| {
        let (sender, receiver) = ledger.parties(transfer);
        let [from, to] = [sender, receiver].map(|account| ledger.accounts.get(account.index()));
        let numbers = [ledger.time(transfer), ledger.written_amount(transfer)]
            .map(|number| number.unwrap_or(0.0).to_le_bytes());
        let content = [from.as_bytes(), &[0], to.as_bytes(), numbers.as_flattened()].concat();
        let hash = XxHash3_64::oneshot(&content) >> 20;
        match *twins.entry(hash).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("t{hash:011x}"),
            count => format!("t{hash:011x}-{count}"),
        }
    };
    ledger.transfers().map(id).collect()
}
