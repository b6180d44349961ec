//! Tells that a transfer's id is new without a look at all the others.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use twox_hash::XxHash3_64;

use crate::data::Strings;

/// A small ledger gets room to grow.
const LEAST_WORDS: usize = 1 << 20;
const BITS_SET: u32 = 6;

/// A Bloom filter that sets an id's bits within one word. Clones share it, which is safe since it only ever gains ids.
#[derive(Clone)]
pub struct KnownIds(Arc<[AtomicU64]>);

impl KnownIds {
    pub fn of(ids: &Strings) -> Self {
        let words = (ids.len() / 2).max(LEAST_WORDS).next_power_of_two();
        let known = Self((0..words).map(|_| AtomicU64::new(0)).collect());
        known.add(ids.iter());
        known
    }

    /// Whether so many ids would make it err often.
    pub fn is_too_small_for(&self, ids: usize) -> bool {
        ids > 4 * self.0.len()
    }

    pub fn add<'a>(&self, ids: impl Iterator<Item = &'a str>) {
        for id in ids {
            let (word, bits) = self.place_of(id);
            word.fetch_or(bits, Relaxed);
        }
    }

    pub fn may_have(&self, id: &str) -> bool {
        let (word, bits) = self.place_of(id);
        word.load(Relaxed) & bits == bits
    }

    fn place_of(&self, id: &str) -> (&AtomicU64, u64) {
        let hash = XxHash3_64::oneshot(id.as_bytes());
        let bits = (0..BITS_SET).fold(0, |bits, nth| bits | 1 << (hash >> (6 * nth) & 63));
        (&self.0[(hash >> (6 * BITS_SET)) as usize & (self.0.len() - 1)], bits)
    }
}
