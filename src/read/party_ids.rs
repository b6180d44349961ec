//! A party's id may have two parts: `customer:596`, or a bank and a number. A table of accounts seldom spells it so.

use hashbrown::HashMap;

use super::names;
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
    /// Each column's header names the kind of its ids, as Neo4j's id spaces do.
    InSpaces,
    /// The table names transfers in this column, and no party.
    OfTransfers(String),
}

impl PartyIds {
    /// The ids of a column, after their kind if the data has several id spaces.
    pub fn in_space_of(&self, column: &str, ids: Strings) -> Strings {
        match id_space(column) {
            Some(space) if matches!(self, Self::InSpaces) => ids.prefixed(&format!("{space}:")),
            _ => ids,
        }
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

/// What to call senders and receivers, if these names say that they are two kinds of party.
pub fn kinds(sender: &str, receiver: &str) -> Option<[String; 2]> {
    if let (Some(from), Some(to)) = (id_space(sender), id_space(receiver)) {
        return (from != to).then_some([from, to]);
    }
    let kind = |name: &str, list: &str| {
        let squeezed = names::squeezed(name);
        let word = names::words(name).into_iter().find(|word| names::listed(list, word));
        word.or_else(|| list.split(' ').find(|kind| squeezed.starts_with(kind)).map(str::to_owned))
    };
    let shop = kind(receiver, SHOPS).filter(|_| kind(sender, SHOPS).is_none())?;
    let is_card = names::is_called(sender, "cc pan", "num number no");
    Some([kind(sender, PAYERS).unwrap_or_else(|| if is_card { "card" } else { "sender" }.to_owned()), shop])
}

/// `customer`, from a header of Neo4j's such as `id:ID(Customer)` or `:START_ID(Customer)`.
pub fn id_space(column: &str) -> Option<String> {
    let (field, space) = column.strip_suffix(')')?.split_once('(')?;
    [":ID", ":START_ID", ":END_ID"].iter().any(|ending| field.ends_with(ending)).then(|| space.to_lowercase())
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
