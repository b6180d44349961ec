//! What is known about tokens and their chain from outside the ledger's own rows.

use hashbrown::{HashMap, HashSet};

use crate::data::canonical_id;

#[derive(Default)]
pub struct ChainFacts {
    /// By the block's number.
    pub block_times: HashMap<String, f64>,
    /// The hashes of the transactions that failed.
    pub failed: HashSet<String>,
}

pub struct CryptoToken {
    pub symbol: String,
    /// NaN where the list does not say.
    pub decimals: f64,
}

/// By their contracts.
#[derive(Default)]
pub struct Tokens(HashMap<String, CryptoToken>);

impl Tokens {
    pub fn get(&self, contract: &str) -> Option<&CryptoToken> {
        self.0.get(&*canonical_id(contract))
    }

    pub fn insert(&mut self, contract: &str, token: CryptoToken) {
        self.0.insert(canonical_id(contract).into_owned(), token);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
