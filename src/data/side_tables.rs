//! What side tables say about a transfer's parties, and about the other things that it names, such as devices.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{
    AccountHistory, AccountId, AccountState, Attributes, IdIndex, Ledger, Strings, TransferId, WithheldFor,
};

/// The tables that share one key other than a party. The things are numbered and described just as accounts are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyedTables {
    /// The ledger's column that holds the keys.
    column: String,
    keys: Strings,
    /// A row for each of the keys.
    attributes: Attributes,
    history: AccountHistory,
    #[serde(skip)]
    index: Arc<OnceLock<IdIndex>>,
}

impl KeyedTables {
    pub fn new(column: String, keys: Strings, attributes: Attributes, history: AccountHistory) -> Self {
        Self { column, keys, attributes, history, index: Arc::default() }
    }
}

/// The tables that are joined to each transfer by one key.
pub struct SideTable<'a> {
    /// What the names of its columns begin with: `sender`, `receiver`, or the column that holds the key.
    pub prefix: &'a str,
    pub present: &'a Attributes,
    pub history: &'a AccountHistory,
    ledger: &'a Ledger,
    key: SideKey<'a>,
}

enum SideKey<'a> {
    Party(&'a [AccountId]),
    Thing(&'a KeyedTables, KeyCells<'a>),
}

impl SideTable<'_> {
    pub fn is_of_party(&self) -> bool {
        matches!(self.key, SideKey::Party(_))
    }

    /// The account or the thing that a transfer names, unless its key came after the tables were read.
    pub fn subject(&self, transfer: TransferId) -> Option<AccountId> {
        match &self.key {
            SideKey::Party(parties) => Some(parties[transfer.index()]),
            SideKey::Thing(tables, cells) => {
                let index = tables.index.get_or_init(|| IdIndex::of(&tables.keys));
                index.get(&cells.get(transfer)).map(AccountId::of_node)
            }
        }
    }

    /// The row that held when the transfer was made.
    pub fn state(&self, transfer: TransferId) -> Option<AccountState> {
        Some(self.history.state_at(self.subject(transfer)?, self.ledger.time(transfer)))
    }
}

/// A ledger's column of text or of whole numbers, read as keys.
pub struct KeyCells<'a> {
    texts: Option<&'a Strings>,
    numbers: Option<&'a [f32]>,
}

impl<'a> KeyCells<'a> {
    /// It is empty where there is none.
    pub fn get(&self, transfer: TransferId) -> Cow<'a, str> {
        match (self.texts, self.numbers.map(|numbers| numbers[transfer.index()])) {
            (Some(texts), _) => texts.get(transfer.index()).into(),
            (None, Some(number)) if !number.is_nan() => number.to_string().into(),
            _ => "".into(),
        }
    }
}

/// A column of text with a cell for each transfer.
pub enum TextCells<'a> {
    Own(&'a Strings),
    /// A side table's, as it stood at each transfer. `place` is among the table's texts.
    Joined {
        table: SideTable<'a>,
        place: usize,
    },
}

impl<'a> TextCells<'a> {
    #[inline]
    pub fn get(&self, transfer: TransferId) -> &'a str {
        match self {
            Self::Own(cells) => cells.get(transfer.index()),
            Self::Joined { table, place } => match table.state(transfer) {
                Some(AccountState::Present(row)) => table.present.texts[*place].values.get(row),
                Some(AccountState::Earlier(row)) => table.history.attributes.texts[*place].values.get(row),
                None => "",
            },
        }
    }

    /// What its side table calls it.
    pub fn written_name(&self) -> Option<&'a str> {
        let Self::Joined { table, place } = self else { return None };
        Some(&table.present.texts[*place].name)
    }

    /// Whether it is from a side table that shows only today's state.
    pub fn is_undated(&self) -> bool {
        let Self::Joined { table, .. } = self else { return false };
        let mut undated = table.present.withheld.iter().filter(|own| own.reason == WithheldFor::UndatedTable);
        undated.any(|own| Some(own.name.as_str()) == self.written_name())
    }
}

impl Ledger {
    /// The sender's, the receiver's, and then those of other things.
    pub fn side_tables(&self) -> Vec<SideTable<'_>> {
        let of_party = |prefix, parties| SideTable {
            prefix,
            present: &self.account_attributes,
            history: &self.account_history,
            ledger: self,
            key: SideKey::Party(parties),
        };
        let mut all = vec![of_party("sender", &self.senders), of_party("receiver", &self.receivers)];
        all.extend(self.keyed_tables.iter().map(|tables| SideTable {
            prefix: &tables.column,
            present: &tables.attributes,
            history: &tables.history,
            ledger: self,
            key: SideKey::Thing(tables, self.keys_in(&tables.column)),
        }));
        all
    }

    pub fn keys_in(&self, column: &str) -> KeyCells<'_> {
        let texts = self.attributes.texts.iter().find(|text| text.name == column);
        let numbers = self.attributes.numbers.iter().find(|numbers| numbers.name == column);
        KeyCells { texts: texts.map(|own| &own.values), numbers: numbers.map(|own| &*own.values) }
    }

    /// The names of its own columns of text, and then of the side tables', such as `sender_email`.
    pub fn text_names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.attributes.texts.iter().map(|text| text.name.clone()));
        for SideTable { prefix, present, .. } in self.side_tables() {
            let joined = present.texts.iter().map(|text| format!("{prefix}_{}", text.name));
            names.extend(joined.filter(|name| !self.attributes.has_column(name)));
        }
        names
    }

    /// The column that has one of [`Self::text_names`].
    pub fn text_cells(&self, name: &str) -> Option<TextCells<'_>> {
        if self.attributes.has_column(name) {
            let own = self.attributes.texts.iter().find(|text| text.name == name)?;
            return Some(TextCells::Own(&own.values));
        }
        self.side_tables().into_iter().find_map(|table| {
            let written = name.strip_prefix(table.prefix)?.strip_prefix('_')?;
            let place = table.present.texts.iter().position(|text| text.name == written)?;
            Some(TextCells::Joined { table, place })
        })
    }
}
