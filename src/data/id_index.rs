//! Finds a node by its id.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use unicode_normalization::UnicodeNormalization;

use super::Strings;
use crate::graph::Node;

/// Numbers ids in the order in which they first appear.
#[derive(Default)]
pub struct IdIndex {
    text: String,
    ends: Vec<usize>,
    nodes: HashTable<Node>,
    hasher: DefaultHashBuilder,
}

/// Ids that look the same are the same, however their accents and spaces are encoded. And an Ethereum
/// address's letter case is only a checksum.
fn canonical(id: &str) -> Cow<'_, str> {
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

fn id_at<'a>(text: &'a str, ends: &[usize], node: Node) -> &'a str {
    let node = node as usize;
    &text[node.checked_sub(1).map_or(0, |before| ends[before])..ends[node]]
}

impl IdIndex {
    pub fn of(ids: &Strings) -> Self {
        let mut index = Self::default();
        ids.iter().for_each(|id| _ = index.insert(id));
        index
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, id: &str) -> Option<Node> {
        let id = canonical(id);
        self.nodes
            .find(self.hasher.hash_one(&*id), |&node| id_at(&self.text, &self.ends, node) == id)
            .copied()
    }

    /// The id's node, which is the next free one if the id is new.
    pub fn insert(&mut self, id: &str) -> Node {
        self.get(id).unwrap_or_else(|| {
            let node = self.count() as Node;
            self.text.push_str(&canonical(id));
            self.ends.push(self.text.len());
            let hash = |node: &Node| self.hasher.hash_one(id_at(&self.text, &self.ends, *node));
            self.nodes.insert_unique(hash(&node), node, hash);
            node
        })
    }

    pub fn ids(&self) -> Strings {
        (0..self.count() as Node).map(|node| id_at(&self.text, &self.ends, node)).collect()
    }
}
