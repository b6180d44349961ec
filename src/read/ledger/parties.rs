//! Who paid whom.

use anyhow::{Result, ensure};

use crate::data::{AccountId, IdIndex, Strings};
use crate::read::cells::ids;
use crate::read::reader::Reader;
use crate::read::table::{Column, Table};
use crate::read::{Setting, roles};

/// Each row's sender and receiver, unless one is missing.
pub fn read_ends(
    table: &mut Table,
    index: &mut IdIndex,
    reader: &mut Reader,
) -> Result<Vec<Option<(AccountId, AccountId)>>> {
    let mut party = |role: Setting, bank: &str| -> Result<Strings> {
        let (column, ids) =
            match bank_before_account(table, bank).filter(|_| reader.options.answer(role).is_none()) {
                Some(position) => {
                    let (bank, account) = (table.columns.remove(position), table.columns.remove(position));
                    let joined = bank
                        .cells
                        .iter()
                        .zip(ids::read(table, &account)?.iter())
                        .map(
                            |(bank, number)| {
                                if number.is_empty() { String::new() } else { format!("{bank}/{number}") }
                            },
                        )
                        .collect();
                    (Column { name: format!("{} + {}", bank.name, account.name), ..account }, joined)
                }
                None => {
                    let column = table.require(role, reader)?;
                    let ids = ids::read(table, &column)?;
                    (column, ids)
                }
            };
        reader.note(&role.name(), table.describe(&column));
        Ok(ids)
    };
    let (senders, receivers) = (party(Setting::Sender, "From Bank")?, party(Setting::Receiver, "To Bank")?);
    let ends = |(from, to): (&str, &str)| {
        (!from.is_empty() && !to.is_empty())
            .then(|| (AccountId::of_node(index.insert(from)), AccountId::of_node(index.insert(to))))
    };
    let ends: Vec<_> = senders.iter().zip(receivers.iter()).map(ends).collect();
    if let Some(row) = ends.iter().position(Option::is_none) {
        let incomplete = ends.iter().filter(|ends| ends.is_none()).count();
        ensure!(incomplete < ends.len(), "{}: no row has both a sender and a receiver", table.sheet.path());
        reader.tally(
            "incomplete rows",
            incomplete,
            format!("without sender or receiver left out, the first in {}", table.locate(row)),
        );
    }
    Ok(ends)
}

/// In AMLworld's layout an account is a bank and the number in the next column. Gives the bank's position.
fn bank_before_account(table: &Table, bank: &str) -> Option<usize> {
    let position = table.position(bank)?;
    roles::squeezed(&table.columns.get(position + 1)?.name).starts_with("account").then_some(position)
}
