//! The verdicts, matched to the data's rows.

use anyhow::Result;
use hashbrown::HashMap;

use crate::graph::Node;
use crate::workspace::Opened;
use crate::workspace::verdicts::{self, Entry, Verdict};

#[derive(Default)]
pub struct Casebook {
    pub history: Vec<Entry>,
    current: HashMap<Node, Entry>,
    /// The standing verdicts that match no row.
    pub unmatched: Vec<Entry>,
}

impl Casebook {
    pub fn new(opened: &Opened) -> Result<Self> {
        let history = opened.verdict_history()?;
        let current =
            verdicts::current(&history).into_iter().filter_map(|entry| Some((entry.node?, entry.clone())));
        Ok(Self {
            current: current.collect(),
            unmatched: opened.unmatched(&history).into_iter().cloned().collect(),
            history,
        })
    }

    pub fn entry(&self, node: Node) -> Option<&Entry> {
        self.current.get(&node)
    }

    pub fn verdict(&self, node: Node) -> Verdict {
        self.entry(node).map_or(Verdict::None, |entry| entry.verdict)
    }

    pub fn count(&self) -> usize {
        self.current.values().filter(|entry| entry.verdict != Verdict::None).count()
    }
}
