//! Finds a node by its id.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::Strings;
use super::columns::StringsBuilder;
use crate::graph::Node;

/// Numbers ids in the order in which they first appear.
#[derive(Debug, Default)]
pub struct IdIndex {
    ids: StringsBuilder,
    nodes: HashTable<Node>,
    hasher: DefaultHashBuilder,
}

/// Ids that look the same are the same, however their accents and spaces are encoded. And an Ethereum
/// address's letter case is only a checksum.
pub fn canonical_id(id: &str) -> Cow<'_, str> {
    if !id.is_ascii() {
        return id.nfc().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    }
    let is_address =
        id.len() == 42 && id.starts_with("0x") && id[2..].bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_address && id.bytes().any(|byte| byte.is_ascii_uppercase()) {
        id.to_ascii_lowercase().into()
    } else {
        id.into()
    }
}

/// The place of exactly this id, or else of the only one that differs from it in letter case or by its kind alone.
/// The error is the end of a sentence, which names those that it could be.
pub fn find_id(ids: &Strings, have_kinds: bool, wanted: &str) -> Result<usize, String> {
    let wanted = &*canonical_id(wanted.trim());
    let is_alike = |&place: &usize| {
        let id = ids.get(place);
        id.eq_ignore_ascii_case(wanted)
            || (have_kinds && id.split_once(':').is_some_and(|(_, number)| number == wanted))
    };
    let alike: Vec<usize> = (0..ids.len()).into_par_iter().filter(is_alike).collect();
    match (alike.iter().find(|&&place| ids.get(place) == wanted), &alike[..]) {
        (Some(&place), _) | (None, &[place]) => Ok(place),
        (None, []) => Err(String::new()),
        (None, several) => Err(format!(
            "; there are {}",
            Vec::from_iter(several.iter().take(4).map(|&place| ids.get(place))).join(" and ")
        )),
    }
}

impl IdIndex {
    pub fn of(ids: &Strings) -> Self {
        let mut index = Self::default();
        ids.iter().for_each(|id| _ = index.insert(id));
        index
    }

    pub fn count(&self) -> usize {
        self.ids.count()
    }

    pub fn get(&self, id: &str) -> Option<Node> {
        let id = canonical_id(id);
        self.nodes.find(self.hasher.hash_one(&*id), |&node| self.ids.holds_at(node.index(), &id)).copied()
    }

    /// The id's node, which is the next free one if the id is new.
    pub fn insert(&mut self, id: &str) -> Node {
        self.get(id).unwrap_or_else(|| {
            let node = Node::new(self.count());
            self.ids.push(&canonical_id(id));
            let hash = |node: &Node| self.hasher.hash_one(self.ids.get(node.index()));
            self.nodes.insert_unique(hash(&node), node, hash);
            node
        })
    }

    pub fn ids(&self) -> Strings {
        self.ids.clone().finish()
    }
}
