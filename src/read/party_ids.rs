//! A party's id may have two parts: `customer:596`, or a bank and a number. A table of accounts seldom spells it so.

use anyhow::{Result, bail};
use hashbrown::HashMap;

use super::cells::ids;
use super::column::Column;
use super::names;
use super::reader::Reader;
use super::roles::Candidates;
use super::table::Table;
use crate::data::Strings;

const SHOPS: &str = "merchant terminal shop store vendor retailer outlet atm pos supplier";
const PAYERS: &str = "card customer client user cardholder member shopper account";

/// The ledger's ids, by how another table may spell them.
#[derive(Default)]
pub enum PartyIds {
    #[default]
    Plain,
    /// By the id without its kind.
    WithKinds(HashMap<String, Vec<String>>),
    /// By the id without its bank's leading zeros.
    WithBanks(HashMap<String, String>),
}

impl PartyIds {
    pub fn with_kinds<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        let mut by_number: HashMap<String, Vec<String>> = HashMap::new();
        for id in ids {
            let number = id.split_once(':').map_or(id, |(_, number)| number);
            by_number.entry_ref(number).or_default().push(id.to_owned());
        }
        Self::WithKinds(by_number)
    }

    pub fn with_banks<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        Self::WithBanks(ids.map(|id| (id.trim_start_matches('0').to_owned(), id.to_owned())).collect())
    }
}

/// What to call senders and receivers, if these names say that they are two kinds of party.
pub fn kinds(sender: &str, receiver: &str) -> Option<[String; 2]> {
    let kind = |name: &str, list: &str| {
        let squeezed = names::squeezed(name);
        let word = names::words(name).into_iter().find(|word| names::listed(list, word));
        word.or_else(|| list.split(' ').find(|kind| squeezed.starts_with(kind)).map(str::to_owned))
    };
    let shop = kind(receiver, SHOPS).filter(|_| kind(sender, SHOPS).is_none())?;
    let is_card = names::is_called(sender, "cc pan", "num number no");
    Some([kind(sender, PAYERS).unwrap_or_else(|| if is_card { "card" } else { "sender" }.to_owned()), shop])
}

pub fn is_shop(name: &str) -> bool {
    kinds("", name).is_some()
}

/// `010/8000336DD`; empty where the number is.
pub fn with_bank(banks: &Strings, numbers: &Strings) -> Strings {
    let join = |(bank, number): (&str, &str)| {
        if number.is_empty() { String::new() } else { format!("{bank}/{number}") }
    };
    banks.iter().zip(numbers.iter()).map(join).collect()
}

/// Takes a node table's column of ids, and spells them as the ledger does.
pub fn take_ids(table: &mut Table, reader: &mut Reader) -> Result<(Column, Strings)> {
    let called = |cores: &str| {
        let column =
            Candidates::of(table).first(|column| names::is_called(&column.name, cores, "id number no code"));
        column.map(|column| column.name.clone())
    };
    let bank_and_number =
        called("bank").zip(called("account")).filter(|_| matches!(reader.party_ids, PartyIds::WithBanks(_)));
    let (column, ids) =
        match bank_and_number.and_then(|(bank, number)| table.remove(&bank).zip(table.remove(&number))) {
            Some((bank, number)) => {
                let ids = with_bank(bank.texts(), &ids::read(table, &number, reader)?);
                (number, ids)
            }
            None => {
                let column = table.require_id(reader)?;
                let ids = ids::read(table, &column, reader)?;
                (column, ids)
            }
        };
    let spelled = match &reader.party_ids {
        PartyIds::Plain => ids,
        PartyIds::WithBanks(known) => {
            ids.iter().map(|id| known.get(id.trim_start_matches('0')).map_or(id, String::as_str)).collect()
        }
        PartyIds::WithKinds(known) => with_kinds(table, &column, &ids, known)?,
    };
    Ok((column, spelled))
}

/// The kind is the one that the column or the table is named after, or else the only one that has the number.
fn with_kinds(
    table: &Table,
    column: &Column,
    ids: &Strings,
    known: &HashMap<String, Vec<String>>,
) -> Result<Strings> {
    let named = names::squeezed(&format!("{} {}", column.name, table.sheet.table_name()));
    let mut all_kinds = known.values().flatten().filter_map(|id| Some(id.split_once(':')?.0));
    let own_kind = all_kinds.find(|kind| named.contains(kind));
    let spell = |(row, id): (usize, &str)| match (own_kind, known.get(id).map(Vec::as_slice)) {
        _ if id.is_empty() || id.contains(':') => Ok(id.to_owned()),
        (Some(kind), _) => Ok(format!("{kind}:{id}")),
        (None, Some([only])) => Ok(only.clone()),
        (None, Some(several)) => {
            let cause = format!("could be {}; write it so, or say `--parties same`", several.join(" or "));
            bail!(table.bad_cell(column, row, cause))
        }
        (None, None) => Ok(id.to_owned()),
    };
    ids.iter().enumerate().map(spell).collect()
}
