//! Breadth-first trees.

use std::ops::Range;

use hashbrown::HashSet;

use super::{Adjacency, Node};

/// Every node reached from a root, each under the neighbour that reached it first.
pub struct BfsTree {
    /// In the order of their discovery, so each level, and each node's children, lie together.
    pub nodes: Vec<Node>,
    /// For each place in `nodes`, its parent's place. The root is its own parent.
    parents: Vec<u32>,
    /// The places of each level; the first holds the root alone.
    pub levels: Vec<Range<usize>>,
}

impl BfsTree {
    pub fn new(adjacency: &Adjacency, root: Node) -> Self {
        Self::of_at_most(adjacency, root, usize::MAX)
    }

    /// The search ends once it has found so many nodes.
    pub fn of_at_most(adjacency: &Adjacency, root: Node, most: usize) -> Self {
        let mut tree = Self { nodes: vec![root], parents: vec![0], levels: Vec::new() };
        let mut seen: HashSet<Node> = HashSet::from([root]);
        let mut level = 0..1;
        while !level.is_empty() {
            for place in level.clone() {
                for &next in adjacency.of(tree.nodes[place]) {
                    if tree.nodes.len() >= most {
                        break;
                    } else if seen.insert(next) {
                        tree.nodes.push(next);
                        tree.parents.push(place as u32);
                    }
                }
            }
            let next_level = level.end..tree.nodes.len();
            tree.levels.push(std::mem::replace(&mut level, next_level));
        }
        tree
    }

    pub fn parent(&self, place: usize) -> Option<usize> {
        (place > 0).then(|| self.parents[place] as usize)
    }

    pub fn children(&self, place: usize) -> Range<usize> {
        let first_after =
            |bound: usize| self.parents.partition_point(|&parent| (parent as usize) < bound).max(1);
        first_after(place)..first_after(place + 1)
    }

    /// For each place, the sum of `value` over its node and all below it.
    pub fn subtree_sums(&self, value: impl Fn(Node) -> u32) -> Vec<u32> {
        let mut sums: Vec<u32> = self.nodes.iter().map(|&node| value(node)).collect();
        for place in (1..sums.len()).rev() {
            sums[self.parents[place] as usize] += sums[place];
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::{Graph, numbered};

    #[test]
    fn a_node_hangs_under_the_first_neighbour_to_reach_it() {
        let graph = Graph::new(6, &numbered(&[(0, 1), (0, 2), (1, 3), (2, 3), (3, 0), (2, 4)]), false);
        let tree = BfsTree::new(graph.outgoing(), Node(0));
        assert_eq!(tree.nodes, [0, 1, 2, 3, 4].map(Node));
        assert_eq!(tree.levels, [0..1, 1..3, 3..5]);
        assert_eq!([0, 1, 2].map(|place| tree.children(place)), [1..3, 3..4, 4..5]);
        assert_eq!(tree.subtree_sums(|_| 1), [5, 2, 2, 1, 1]);
    }
}
