//! The verdicts, matched to the data's rows.

use hashbrown::HashMap;

use crate::data::Dataset;
use crate::graph::Node;
use crate::workspace::verdicts::{self, Entry, Verdict};

#[derive(Default)]
pub struct Casebook {
    pub history: Vec<Entry>,
    current: HashMap<Node, Entry>,
}

impl Casebook {
    pub fn new(data: &Dataset, history: Vec<Entry>) -> Self {
        let nodes = verdicts::nodes_of(data, &history);
        let current = verdicts::current(&history)
            .into_iter()
            .filter_map(|entry| Some((*nodes.get(entry.id.as_str())?, entry.clone())));
        let current = current.collect();
        drop(nodes);
        Self { current, history }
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
