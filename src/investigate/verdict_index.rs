//! The verdicts, matched to the data's rows.

use anyhow::Result;
use hashbrown::HashMap;

use crate::graph::Node;
use crate::workspace::verdicts::{Verdict, VerdictEntry};
use crate::workspace::{FileStamp, Opened};

#[derive(Clone, Default)]
pub struct VerdictIndex {
    /// That of the store just before it was read.
    stamp: FileStamp,
    pub history: Vec<VerdictEntry>,
    /// The place in the history of each row's latest entry.
    latest: HashMap<Node, usize>,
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
        let stamp = opened.workspace.verdicts_stamp();
        let stored = opened.workspace.verdicts_after(self.last_number())?;
        let number = |entry: &VerdictEntry| entry.number;
        let are_written = stored.iter().map(number).eq(written.iter().map(number));
        let newer = if are_written { written.to_vec() } else { opened.matched(stored) };

        let mut index = Self { stamp, ..self.clone() };
        for entry in newer {
            index.latest.extend(entry.node.map(|node| (node, index.history.len())));
            index.history.push(entry);
        }
        index.unmatched = opened.unmatched(&index.history).into_iter().cloned().collect();
        Ok(index)
    }

    /// For the same data, or a ledger that has grown from it. `None` if this index still holds.
    pub fn refreshed(&self, opened: &Opened) -> Result<Option<Self>> {
        if !self.unmatched.is_empty() {
            // A new row may be one that a verdict has waited for.
            return Self::new(opened).map(Some);
        }
        let has_changed = self.stamp != opened.workspace.verdicts_stamp();
        has_changed.then(|| self.updated(opened, &[])).transpose()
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

    pub fn count(&self) -> usize {
        self.latest.values().filter(|&&place| self.history[place].verdict != Verdict::None).count()
    }
}
