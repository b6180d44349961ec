//! The keys by which verdicts, alerts and cases know their rows.

use bytemuck::{Pod, Zeroable};
use fixedbitset::FixedBitSet;
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{Dataset, Ledger, TransferId};
use crate::graph::Node;

const RECORD_BITS: u32 = 20;
const SERIAL_BITS: u32 = 32;
const ORDINAL_BITS: u32 = 11;
/// Served payments are numbered from here, so that the server can give keys without waiting for the record.
const FIRST_SERVED: u32 = 1 << 31;
/// The bits of the filter that spares looking most keys up.
const FILTER_BITS: usize = 1 << 22;

/// Tells one record's keys from another's. It is drawn at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordId(pub u32);

impl RecordId {
    pub fn random() -> Self {
        Self(rand::random_range(1..1 << RECORD_BITS))
    }
}

/// Given to a row once, when it enters the record. It holds the record's id, a serial number, and which of the
/// row's transfers is meant. An account is known by its id, and its key only says in which record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct RowKey(u64);

impl RowKey {
    /// Of a row that has not entered the record.
    pub const NONE: Self = Self(0);

    /// Serial numbers begin at 1.
    pub fn new(record: RecordId, serial: u32) -> Self {
        Self((u64::from(record.0) << SERIAL_BITS | u64::from(serial)) << ORDINAL_BITS)
    }

    /// For the payment that has this number among all that the server has recorded.
    pub fn of_served(record: RecordId, number: u32) -> Self {
        Self::new(record, FIRST_SERVED | number)
    }

    pub fn is_served(self) -> bool {
        self.serial() >= FIRST_SERVED
    }

    /// For the nth transfer that one row gives, from 0, such as a payment's fee.
    pub fn with_ordinal(self, ordinal: usize) -> Self {
        Self(self.0 | (ordinal as u64).min((1 << ORDINAL_BITS) - 1))
    }

    pub fn record(self) -> RecordId {
        RecordId((self.0 >> (SERIAL_BITS + ORDINAL_BITS)) as u32)
    }

    pub fn serial(self) -> u32 {
        (self.0 >> ORDINAL_BITS) as u32
    }
}

impl From<i64> for RowKey {
    fn from(stored: i64) -> Self {
        Self(stored as u64)
    }
}

impl From<RowKey> for i64 {
    fn from(key: RowKey) -> Self {
        key.0 as Self
    }
}

/// What a key says about where its row is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whereabouts<Row> {
    At(Row),
    /// The record has no such row now.
    Gone,
    /// There is no key, or it is another record's. Only the row's description can find it.
    Unknown,
}

impl Ledger {
    pub fn key(&self, transfer: TransferId) -> Option<RowKey> {
        self.keys.get(transfer.index()).copied()
    }

    /// The transfers from `first` on that have these keys.
    pub fn find_keys(&self, keys: impl Iterator<Item = RowKey>, first: usize) -> HashMap<RowKey, TransferId> {
        let wanted: HashSet<RowKey> = keys.collect();
        if wanted.is_empty() {
            return HashMap::new();
        }
        let bit = |key: &RowKey| key.serial() as usize % FILTER_BITS;
        let mut filter = FixedBitSet::with_capacity(FILTER_BITS);
        wanted.iter().for_each(|key| filter.insert(bit(key)));
        let all = self.keys.iter().copied().zip(self.transfers()).skip(first);
        all.filter(|(key, _)| filter[bit(key)] && wanted.contains(key)).collect()
    }

    pub fn locate(&self, keys: &[Option<RowKey>]) -> Vec<Whereabouts<TransferId>> {
        let own = |key: &Option<RowKey>| key.filter(|key| Some(key.record()) == self.record);
        let found = self.find_keys(keys.iter().filter_map(own), 0);
        let locate = |key: RowKey| found.get(&key).copied().map_or(Whereabouts::Gone, Whereabouts::At);
        keys.iter().map(|key| own(key).map_or(Whereabouts::Unknown, locate)).collect()
    }
}

impl Dataset {
    /// `None` for data that has no record.
    pub fn key(&self, node: Node) -> Option<RowKey> {
        match self.transfer_ledger() {
            Some(ledger) => ledger.key(TransferId::of_node(node)),
            None => Some(RowKey::new(self.account_ledger()?.record?, 0)),
        }
    }

    /// Finds the rows that once had these ids and keys.
    pub fn locate(&self, rows: &[(&str, Option<RowKey>)]) -> Vec<Whereabouts<Node>> {
        if let Some(ledger) = self.transfer_ledger() {
            let as_node = |found: Whereabouts<TransferId>| match found {
                Whereabouts::At(transfer) => Whereabouts::At(transfer.node()),
                Whereabouts::Gone => Whereabouts::Gone,
                Whereabouts::Unknown => Whereabouts::Unknown,
            };
            let keys = Vec::from_iter(rows.iter().map(|&(_, key)| key));
            return ledger.locate(&keys).into_iter().map(as_node).collect();
        }
        let is_own = |key: Option<RowKey>| key.is_some() && key == self.key(Node(0));
        let ids = rows.iter().filter(|&&(_, key)| is_own(key)).map(|&(id, _)| id);
        let places = self.ids.places_of(&ids.collect(), 0);
        // Another mapping may spell an account's id differently, so one that is not found may still be there.
        let locate = |&(id, key): &(&str, Option<RowKey>)| match places.get(id) {
            Some(&place) if is_own(key) => Whereabouts::At(Node::new(place)),
            _ => Whereabouts::Unknown,
        };
        rows.iter().map(locate).collect()
    }
}
