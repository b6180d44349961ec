//! A party's id may have two parts: `customer:596`, or a bank and a number. A table of accounts seldom spells it so.

use anyhow::{Result, bail};
use hashbrown::HashMap;

use super::column::RawColumn;
use super::names;
use super::table::Table;
use crate::data::Strings;

/// The ledger's ids, by how another table may spell them.
#[derive(Default)]
pub enum PartyIds {
    #[default]
    Plain,
    /// By the id without its kind.
    WithKinds(HashMap<String, Vec<String>>),
    /// By the id without its bank's leading zeros.
    WithBanks(HashMap<String, String>),
    /// Each column's header names the kind of its ids, as Neo4j's id spaces do.
    InSpaces,
    /// The keys of a column of numbers, in which `007` is 7.
    Numbers,
}

impl PartyIds {
    /// The ids of a column, after their kind if the data has several id spaces.
    pub fn in_space_of(&self, column: &str, ids: Strings) -> Strings {
        match names::id_space(column) {
            Some(space) if matches!(self, Self::InSpaces) => ids.prefixed(&format!("{space}:")),
            _ => ids,
        }
    }

    /// A table's ids, spelled as the ledger spells them. `kind` is theirs, if the mapping says so.
    pub fn spell(
        &self,
        table: &Table,
        column: &RawColumn,
        ids: Strings,
        kind: Option<&str>,
    ) -> Result<Strings> {
        let as_number = |id: &str| id.parse::<f32>().map_or(id.to_owned(), |number| number.to_string());
        Ok(match self {
            Self::Numbers => ids.iter().map(as_number).collect(),
            Self::Plain | Self::InSpaces => self.in_space_of(&column.name, ids),
            Self::WithBanks(known) => ids
                .iter()
                .map(|id| known.get(id.trim_start_matches('0')).map_or(id, String::as_str))
                .collect(),
            Self::WithKinds(known) => spell_with_kinds(table, column, &ids, known, kind)?,
        })
    }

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

/// The kind is the one that the column or the table is named after, or else the only one that has the number.
fn spell_with_kinds(
    table: &Table,
    column: &RawColumn,
    ids: &Strings,
    known: &HashMap<String, Vec<String>>,
    stated_kind: Option<&str>,
) -> Result<Strings> {
    let named = names::squeezed(&format!("{} {}", column.name, table.sheet.table_name()));
    let mut all_kinds = known.values().flatten().filter_map(|id| Some(id.split_once(':')?.0));
    let own_kind = stated_kind.or_else(|| all_kinds.find(|kind| named.contains(kind)));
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
