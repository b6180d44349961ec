//! Groups of flags that belong together. `ring_search` finds them.

use hashbrown::HashMap;

use crate::graph::Node;

pub struct Rings {
    /// From 1.
    pub(super) numbers: HashMap<Node, u32>,
    /// Each ring's members, highest score first. The rings are in that order too.
    pub(super) members: Vec<Vec<Node>>,
}

impl Rings {
    pub fn number(&self, node: Node) -> Option<u32> {
        self.numbers.get(&node).copied()
    }

    /// The node's ring, itself included; empty if it is in none.
    pub fn members(&self, node: Node) -> &[Node] {
        self.number(node).map_or(&[], |number| &self.members[number as usize - 1])
    }
}
