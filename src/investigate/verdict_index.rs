//! The verdicts, matched to the data's rows and entities.

use anyhow::Result;
use hashbrown::HashMap;

use crate::data::{Entity, EntityValue};
use crate::graph::Node;
use crate::workspace::Opened;
use crate::workspace::verdicts::{Target, Verdict, VerdictEntry};

#[derive(Clone, Default)]
pub struct VerdictIndex {
    pub history: Vec<VerdictEntry>,
    /// The place in the history of each row's latest entry.
    latest: HashMap<Node, usize>,
    /// The place of each entity's, by its kind and its value. An account that is a row stands in both.
    latest_of_entities: HashMap<Entity, HashMap<String, usize>>,
    /// The standing verdicts that match no row.
    pub unmatched: Vec<VerdictEntry>,
}

impl VerdictIndex {
    pub fn new(opened: &Opened) -> Result<Self> {
        Self::default().updated(opened, &[])
    }

    /// With the entries that have been stored since. Matching them goes through all ids, which is spared
    /// if they are just the `written` ones, whose rows are known.
    pub fn updated(&self, opened: &Opened, written: &[VerdictEntry]) -> Result<Self> {
        let stored = opened.workspace.verdicts_after(self.last_number())?;
        let number = |entry: &VerdictEntry| entry.number;
        let are_written = stored.iter().map(number).eq(written.iter().map(number));
        let newer = if are_written { written.to_vec() } else { opened.matched(stored) };
        Ok(self.with(opened, newer))
    }

    /// `newer` have been matched with the data.
    fn with(&self, opened: &Opened, newer: Vec<VerdictEntry>) -> Self {
        let mut index = self.clone();
        for entry in newer {
            index.latest.extend(entry.node.map(|node| (node, index.history.len())));
            let is_account = entry.node.is_some() && opened.data.account_ledger().is_some();
            let account = is_account.then(|| EntityValue::new(&Entity::sender(), entry.id.clone()));
            if let Some(EntityValue { kind, value }) = entry.entity.clone().or(account) {
                index.latest_of_entities.entry(kind).or_default().insert(value, index.history.len());
            }
            index.history.push(entry);
        }
        index.unmatched = opened.unmatched(&index.history).into_iter().cloned().collect();
        index
    }

    /// For data whose rows may have come, gone or moved.
    pub fn matched_anew(&self, opened: &Opened) -> Self {
        Self::default().with(opened, opened.matched(self.history.clone()))
    }

    pub fn last_number(&self) -> i64 {
        self.history.last().map_or(0, |entry| entry.number)
    }

    /// Even if it only takes an earlier entry back.
    #[inline]
    pub fn latest(&self, node: Node) -> Option<&VerdictEntry> {
        self.latest.get(&node).map(|&place| &self.history[place])
    }

    #[inline]
    pub fn entry(&self, node: Node) -> Option<&VerdictEntry> {
        self.latest(node).filter(|entry| entry.says_something())
    }

    pub fn verdict(&self, node: Node) -> Verdict {
        self.latest(node).map_or(Verdict::None, |entry| entry.verdict)
    }

    pub fn latest_on(&self, target: &Target) -> Option<&VerdictEntry> {
        match target {
            Target::Row(node) => self.latest(*node),
            Target::Entity(entity) => self.latest_on_entity(&entity.kind, &entity.value),
        }
    }

    #[inline]
    pub fn latest_on_entity(&self, kind: &Entity, value: &str) -> Option<&VerdictEntry> {
        Some(&self.history[*self.latest_of_entities.get(kind)?.get(value)?])
    }

    /// The latest entry on each entity that is no row.
    pub fn on_entities(&self) -> impl Iterator<Item = &VerdictEntry> {
        let places = self.latest_of_entities.values().flat_map(HashMap::values);
        places.map(|&place| &self.history[place]).filter(|entry| entry.entity.is_some())
    }

    /// Whether anything has become a service since the earlier index was read, or is none any more.
    pub fn has_other_services(&self, earlier: &Self) -> bool {
        let is_service = |entry: &VerdictEntry| entry.verdict == Verdict::Service;
        let was_service = |entry: &VerdictEntry| {
            entry.target().and_then(|target| earlier.latest_on(&target)).is_some_and(is_service)
        };
        self.history.iter().skip(earlier.history.len()).any(|entry| is_service(entry) != was_service(entry))
    }

    /// Of the rows and entities that have a verdict.
    pub fn count(&self) -> usize {
        let on_rows = self.latest.values().map(|&place| &self.history[place]);
        on_rows.chain(self.on_entities()).filter(|entry| entry.verdict != Verdict::None).count()
    }
}
