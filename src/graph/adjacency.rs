//! Each node's neighbours, sorted, in compressed rows.

use serde::{Deserialize, Serialize};

use super::Node;
use crate::array::Array;
use crate::groups::Groups;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Adjacency {
    starts: Array<u32>,
    neighbours: Array<Node>,
}

impl Adjacency {
    /// Groups `(node, neighbour)` pairs by node. Repeated pairs count once.
    pub fn new(nodes: usize, pairs: impl Iterator<Item = (Node, Node)> + Clone) -> Self {
        // Grouping by node leaves only short rows to sort, and most come sorted.
        let Groups { mut starts, items: mut neighbours } =
            Groups::new(nodes, pairs.map(|(node, neighbour)| (node.index(), neighbour)));
        let mut kept = 0;
        for node in 0..nodes {
            let row = starts[node] as usize..starts[node + 1] as usize;
            starts[node] = kept as u32;
            neighbours[row.clone()].sort_unstable();
            let mut last = None;
            for place in row {
                if last.replace(neighbours[place]) != Some(neighbours[place]) {
                    neighbours[kept] = neighbours[place];
                    kept += 1;
                }
            }
        }
        starts[nodes] = kept as u32;
        neighbours.truncate(kept);
        Self { starts: starts.into(), neighbours: neighbours.into() }
    }

    pub fn empty(nodes: usize) -> Self {
        Self { starts: vec![0; nodes + 1].into(), neighbours: Array::default() }
    }

    /// With more nodes and more pairs. A node's new neighbours must all come after those that it has.
    pub fn extended(&self, nodes: usize, pairs: impl Iterator<Item = (Node, Node)>) -> Self {
        let mut pairs: Vec<(Node, Node)> = pairs.collect();
        pairs.sort_unstable();
        pairs.dedup();
        let old_nodes = self.node_count();
        let old = if pairs.first().is_some_and(|(node, _)| node.index() < old_nodes) {
            self.merged(&pairs[..pairs.partition_point(|(node, _)| node.index() < old_nodes)])
        } else {
            self.clone()
        };
        let rest = &pairs[old.entry_count() - self.entry_count()..];
        let end_of = |node: usize| old.entry_count() + rest.partition_point(|(own, _)| own.index() <= node);
        Self {
            starts: old.starts.extended(&Vec::from_iter((old_nodes..nodes).map(|node| end_of(node) as u32))),
            neighbours: old
                .neighbours
                .extended(&Vec::from_iter(rest.iter().map(|&(_, neighbour)| neighbour))),
        }
    }

    /// Copies the rows between those that gain a neighbour in whole stretches. `pairs` ascend.
    fn merged(&self, pairs: &[(Node, Node)]) -> Self {
        let mut starts = Array::with_capacity(2 * self.starts.len());
        let mut neighbours = Array::with_capacity(2 * (self.entry_count() + pairs.len()));
        let mut added = 0;
        let mut copy_up_to = |starts: &mut Array<u32>, node_end: usize, more: &[(Node, Node)]| {
            let copied = neighbours.len() - added;
            let entry_end = self.starts[node_end.min(self.node_count())] as usize;
            for stretch in self.starts[starts.len()..node_end].chunks(4096) {
                *starts = starts.extended(&Vec::from_iter(stretch.iter().map(|start| start + added as u32)));
            }
            neighbours = neighbours.extended(&self.neighbours[copied..entry_end]);
            neighbours = neighbours.extended(&Vec::from_iter(more.iter().map(|&(_, neighbour)| neighbour)));
            added += more.len();
        };
        for row in pairs.chunk_by(|a, b| a.0 == b.0) {
            copy_up_to(&mut starts, row[0].0.index() + 1, row);
        }
        copy_up_to(&mut starts, self.starts.len(), &[]);
        Self { starts, neighbours }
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
    pub fn pairs(&self) -> impl Iterator<Item = (Node, Node)> + Clone + '_ {
        Node::range(self.node_count()).flat_map(|node| self.of(node).iter().map(move |&other| (node, other)))
    }

    pub fn retain(&self, keep: impl Fn(Node, Node) -> bool) -> Self {
        Self::new(self.node_count(), self.pairs().filter(|&(node, other)| keep(node, other)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::numbered;

    #[test]
    fn extending_gives_what_building_at_once_does() {
        let old = numbered(&[(0, 1), (2, 0), (2, 3), (3, 1)]);
        let more = numbered(&[(5, 2), (0, 4), (3, 5), (0, 5), (0, 4), (1, 6)]);
        let extended = Adjacency::new(4, old.iter().copied()).extended(7, more.iter().copied());
        let whole = Adjacency::new(7, old.into_iter().chain(more));
        assert_eq!((&*extended.starts, &*extended.neighbours), (&*whole.starts, &*whole.neighbours));
    }
}
