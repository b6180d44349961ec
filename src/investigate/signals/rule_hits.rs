//! The rows that pass one rule.

use crate::array::Array;
use crate::graph::Node;
use crate::investigate::filter::Filter;
use crate::workspace::screening::Decision;

#[derive(Clone)]
pub struct RuleHits {
    pub name: String,
    pub text: String,
    pub action: Decision,
    /// Or why it no longer fits the data.
    pub filter: Result<Filter, String>,
    /// Ascending.
    pub nodes: Array<Node>,
    /// How many rows have been tested.
    pub(super) searched: usize,
}

impl RuleHits {
    pub fn has(&self, node: Node) -> bool {
        self.nodes.binary_search(&node).is_ok()
    }
}
