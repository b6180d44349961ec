//! The verdicts, matched to the data's rows.

use anyhow::Result;
use hashbrown::HashMap;

use crate::graph::Node;
use crate::workspace::verdicts::{self, Verdict, VerdictEntry};
use crate::workspace::{FileStamp, Opened};

pub struct VerdictIndex {
    /// That of the store just before it was read.
    stamp: FileStamp,
    pub history: Vec<VerdictEntry>,
    current: HashMap<Node, VerdictEntry>,
    /// The standing verdicts that match no row.
    pub unmatched: Vec<VerdictEntry>,
}

impl VerdictIndex {
    pub fn new(opened: &Opened) -> Result<Self> {
        let stamp = opened.workspace.verdicts_stamp();
        let history = opened.verdict_history()?;
        let current =
            verdicts::current(&history).into_iter().filter_map(|entry| Some((entry.node?, entry.clone())));
        Ok(Self {
            stamp,
            current: current.collect(),
            unmatched: opened.unmatched(&history).into_iter().cloned().collect(),
            history,
        })
    }

    /// Whether it also holds for a ledger that has grown. A new row may be one that a verdict has waited for.
    pub fn holds_for(&self, grown: &Opened) -> bool {
        self.stamp == grown.workspace.verdicts_stamp() && self.unmatched.is_empty()
    }

    #[inline]
    pub fn entry(&self, node: Node) -> Option<&VerdictEntry> {
        self.current.get(&node)
    }

    pub fn verdict(&self, node: Node) -> Verdict {
        self.entry(node).map_or(Verdict::None, |entry| entry.verdict)
    }

    pub fn count(&self) -> usize {
        self.current.values().filter(|entry| entry.verdict != Verdict::None).count()
    }
}
