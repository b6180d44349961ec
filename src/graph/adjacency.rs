//! Each node's neighbours, sorted, in compressed rows.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Node;
use crate::array::Array;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Adjacency {
    starts: Array<u32>,
    neighbours: Array<Node>,
}

impl Adjacency {
    /// Groups `(node, neighbour)` pairs by node. Repeated pairs count once.
    pub fn new(nodes: usize, pairs: impl Iterator<Item = (Node, Node)>) -> Self {
        let mut keys: Vec<u64> =
            pairs.map(|(node, other)| u64::from(node.0) << 32 | u64::from(other.0)).collect();
        keys.par_sort_unstable();
        keys.dedup();
        Self::from_sorted(nodes, keys.iter().map(|&key| (Node((key >> 32) as u32), Node(key as u32))))
    }

    fn from_sorted(nodes: usize, pairs: impl Iterator<Item = (Node, Node)>) -> Self {
        let mut starts = vec![0; nodes + 1];
        let neighbours =
            pairs.inspect(|&(node, _)| starts[node.index() + 1] += 1).map(|pair| pair.1).collect();
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        Self { starts: starts.into(), neighbours }
    }

    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn entry_count(&self) -> usize {
        self.neighbours.len()
    }

    #[inline]
    pub fn of(&self, node: Node) -> &[Node] {
        let starts = &*self.starts;
        &self.neighbours[starts[node.index()] as usize..starts[node.index() + 1] as usize]
    }

    /// The pair's place in [`Self::pairs`].
    pub fn position(&self, node: Node, neighbour: Node) -> Option<usize> {
        let within = self.of(node).binary_search(&neighbour).ok()?;
        Some(self.starts[node.index()] as usize + within)
    }

    /// Every `(node, neighbour)`, ascending.
    pub fn pairs(&self) -> impl Iterator<Item = (Node, Node)> + '_ {
        Node::range(self.node_count()).flat_map(|node| self.of(node).iter().map(move |&other| (node, other)))
    }

    pub fn retain(&self, keep: impl Fn(Node, Node) -> bool) -> Self {
        Self::from_sorted(self.node_count(), self.pairs().filter(|&(node, other)| keep(node, other)))
    }
}
