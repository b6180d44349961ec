//! What side tables say about the things that a column of the ledger names, such as devices or cards.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{AccountHistory, AccountId, AccountState, Attributes, IdIndex, Ledger, Strings, TransferId};

/// The tables that share one key. The things are numbered and described just as accounts are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyedTables {
    /// The ledger's column that holds the keys.
    pub column: String,
    pub keys: Strings,
    /// A row for each of the keys.
    pub attributes: Attributes,
    pub history: AccountHistory,
}

impl KeyedTables {
    /// Gives the state that a transfer's thing had then, unless its key came after the tables were read.
    pub fn states<'a>(
        &'a self,
        ledger: &'a Ledger,
    ) -> impl Fn(TransferId) -> Option<AccountState> + Sync + 'a {
        let index = IdIndex::of(&self.keys);
        let key_of = ledger.keys_in(&self.column);
        move |transfer| {
            let thing = AccountId::of_node(index.get(&key_of(transfer))?);
            Some(self.history.state_at(thing, ledger.time(transfer)))
        }
    }
}

impl Ledger {
    /// Gives each transfer's cell in a column of text or of whole numbers. It is empty where there is none.
    pub fn keys_in<'a>(&'a self, column: &str) -> impl Fn(TransferId) -> Cow<'a, str> + Sync + use<'a> {
        let texts = self.attributes.texts.iter().find(|text| text.name == column);
        let numbers = self.attributes.numbers.iter().find(|numbers| numbers.name == column);
        move |transfer| match (texts, numbers.map(|numbers| numbers.values[transfer.index()])) {
            (Some(texts), _) => texts.values.get(transfer.index()).into(),
            (None, Some(number)) if !number.is_nan() => number.to_string().into(),
            _ => "".into(),
        }
    }
}
