//! Each node's neighbours, sorted, in compressed rows.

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
        let pairs: Vec<(Node, Node)> = pairs.collect();
        // A counting sort by node leaves only short rows to sort, and most come sorted.
        let mut ends = vec![0; nodes];
        pairs.iter().for_each(|(node, _)| ends[node.index()] += 1);
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut neighbours = vec![Node(0); pairs.len()];
        for (node, neighbour) in pairs {
            neighbours[ends[node.index()]] = neighbour;
            ends[node.index()] += 1;
        }

        let mut starts = Vec::with_capacity(nodes + 1);
        let (mut start, mut kept) = (0, 0);
        for end in ends {
            starts.push(kept as u32);
            neighbours[start..end].sort_unstable();
            let mut last = None;
            for place in start..end {
                if last.replace(neighbours[place]) != Some(neighbours[place]) {
                    neighbours[kept] = neighbours[place];
                    kept += 1;
                }
            }
            start = end;
        }
        starts.push(kept as u32);
        neighbours.truncate(kept);
        Self { starts: starts.into(), neighbours: neighbours.into() }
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
