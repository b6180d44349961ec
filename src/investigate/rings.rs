//! Groups of flags that belong together. `ring_search` finds them.

use hashbrown::{HashMap, HashSet};

use crate::graph::Node;

#[derive(Default)]
pub struct Rings {
    /// From 1.
    numbers: HashMap<Node, u32>,
    /// In the order of their highest scores.
    all: Vec<Ring>,
}

pub struct Ring {
    /// Highest score first.
    pub members: Vec<Node>,
    /// What holds it together, each with the members that have it. That which joins most accounts is first.
    pub ties: Vec<(Tie, Vec<Node>)>,
}

impl Ring {
    /// The queue may list only some members, such as the open ones, and must not name what only the others have.
    pub fn ties_of(&self, members: &[Node]) -> Vec<&Tie> {
        let members = HashSet::<&Node>::from_iter(members);
        let own = self.ties.iter().filter(|(_, tied)| tied.iter().any(|node| members.contains(node)));
        own.map(|(tie, _)| tie).collect()
    }
}

/// Something that several flags of a ring have in common, in words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tie {
    /// `device`, `account`, `cycle at` or `money`.
    pub kind: String,
    /// Empty for money and links.
    pub value: String,
}

impl Rings {
    pub(super) fn new(all: Vec<Ring>) -> Self {
        let numbers =
            (1..).zip(&all).flat_map(|(number, ring)| ring.members.iter().map(move |&node| (node, number)));
        Self { numbers: numbers.collect(), all }
    }

    pub fn number(&self, node: Node) -> Option<u32> {
        self.numbers.get(&node).copied()
    }

    pub fn of(&self, node: Node) -> Option<&Ring> {
        self.number(node).map(|number| &self.all[number as usize - 1])
    }

    /// The node's ring, itself included; empty if it is in none.
    pub fn members(&self, node: Node) -> &[Node] {
        self.of(node).map_or(&[], |ring| &ring.members)
    }

    /// The same rings under their members' numbers in other data, without those that are gone.
    pub fn renumbered(&self, new_number: impl Fn(Node) -> Option<Node>) -> Self {
        let moved = |nodes: &[Node]| nodes.iter().copied().filter_map(&new_number).collect();
        let renumber = |ring: &Ring| Ring {
            members: moved(&ring.members),
            ties: ring.ties.iter().map(|(tie, tied)| (tie.clone(), moved(tied))).collect(),
        };
        Self::new(self.all.iter().map(renumber).collect())
    }

    /// Keeps only the first of each ring.
    pub fn keep_leaders(&self, nodes: &mut Vec<Node>) {
        let mut seen = HashSet::new();
        nodes.retain(|&node| self.number(node).is_none_or(|ring| seen.insert(ring)));
    }
}
