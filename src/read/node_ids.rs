//! The ids of a table of nodes or accounts, spelled as the ledger spells them.

use super::cells::ids;
use super::column::RawColumn;
use super::names;
use super::party_ids::{PartyIds, with_bank};
use super::reader::Reader;
use super::roles::Candidates;
use super::table::Table;
use crate::data::Strings;
use anyhow::{Result, bail};
use hashbrown::HashMap;

/// Takes a node table's column of ids, and spells them as the ledger does.
pub fn take(table: &mut Table, reader: &mut Reader) -> Result<(RawColumn, Strings)> {
    let called = |cores: &str| {
        let column =
            Candidates::of(table).first(|column| names::is_called(&column.name, cores, "id number no code"));
        column.map(|column| column.name.clone())
    };
    let bank_and_number =
        called("bank").zip(called("account")).filter(|_| matches!(reader.party_ids, PartyIds::WithBanks(_)));
    let (column, ids) = match bank_and_number
        .and_then(|(bank, number)| table.remove(&bank).zip(table.remove(&number)))
    {
        Some((bank, number)) => {
            let ids = with_bank(bank.texts(), &ids::read(table, &number, reader)?);
            (number, ids)
        }
        None => {
            let known =
                if let PartyIds::OfTransfers(name) = &reader.party_ids { table.remove(name) } else { None };
            let column = known.map_or_else(|| table.require_id(reader), Ok)?;
            let ids = ids::read(table, &column, reader)?;
            (column, ids)
        }
    };
    let spelled = match &reader.party_ids {
        PartyIds::Plain | PartyIds::OfTransfers(_) | PartyIds::InSpaces => {
            reader.party_ids.in_space_of(&column.name, ids)
        }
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
    column: &RawColumn,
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
            let cause = format!(
                "could be {}; write the full id in the file, or give `--parties same`",
                several.join(" or ")
            );
            bail!(table.bad_cell(column, row, cause))
        }
        (None, None) => Ok(id.to_owned()),
    };
    ids.iter().enumerate().map(spell).collect()
}
