//! Each node's neighbours, sorted, in compressed rows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Node;
use crate::array::Array;
use crate::deferred::Deferred;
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

    /// One that is made when it is first read.
    pub fn deferred(make: impl FnOnce() -> Self + Send + 'static) -> Self {
        let made = Deferred::new(make);
        let shared = made.clone();
        Self {
            starts: Array::deferred(move || made.starts.clone()),
            neighbours: Array::deferred(move || shared.neighbours.clone()),
        }
    }

    pub fn empty(nodes: usize) -> Self {
        Self { starts: vec![0; nodes + 1].into(), neighbours: Array::default() }
    }

    /// Keeps the rows of the first `kept` nodes, of which the `touched` lose their neighbours from `cut` on.
    /// Then it has so many nodes, and gains these pairs. A node's new neighbours must come after those that it keeps.
    pub fn spliced(
        &self,
        kept: usize,
        (touched, cut): (impl Iterator<Item = Node>, Node),
        nodes: usize,
        pairs: impl Iterator<Item = (Node, Node)>,
    ) -> Self {
        let mut pairs: Vec<(Node, Node)> = pairs.collect();
        pairs.sort_unstable();
        pairs.dedup();
        let mut edited: Vec<Node> = touched.chain(pairs.iter().map(|&(node, _)| node)).collect();
        edited.retain(|node| node.index() < kept);
        edited.sort_unstable();
        edited.dedup();
        edited.extend((kept..nodes).map(Node::new));

        let first = edited.first().map_or(kept, |node| node.index());
        let mut starts = self.starts.spliced(first + 1, &[]);
        let mut neighbours = self.neighbours.spliced(self.starts[first] as usize, &[]);
        let mut pairs = &pairs[..];
        for node in edited.into_iter().map(Some).chain([None]) {
            // The rows between two that change are copied in one stretch.
            let unchanged = starts.len() - 1..node.map_or(kept, Node::index).min(kept);
            if !unchanged.is_empty() {
                let entries = self.starts[unchanged.start] as usize..self.starts[unchanged.end] as usize;
                let shift = (neighbours.len() as u32).wrapping_sub(entries.start as u32);
                for ends in self.starts[unchanged.start + 1..=unchanged.end].chunks(4096) {
                    starts = starts.extended(&Vec::from_iter(ends.iter().map(|end| end.wrapping_add(shift))));
                }
                neighbours = neighbours.extended(&self.neighbours[entries]);
            }
            let Some(node) = node else { break };
            let own = if node.index() < kept { self.of(node) } else { &[] };
            let gained =
                pairs.split_off(..pairs.partition_point(|&(own, _)| own <= node)).unwrap_or_default();
            neighbours = neighbours.extended(&own[..own.partition_point(|&other| other < cut)]);
            neighbours = neighbours.extended(&Vec::from_iter(gained.iter().map(|&(_, other)| other)));
            starts = starts.extended(&[neighbours.len() as u32]);
        }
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
        &self.neighbours[self.entries_of(node)]
    }

    /// The places of a node's pairs in [`Self::pairs`].
    #[inline]
    pub fn entries_of(&self, node: Node) -> Range<usize> {
        let starts = &*self.starts;
        starts[node.index()] as usize..starts[node.index() + 1] as usize
    }

    /// These nodes and all that lie within so many steps of them, ascending.
    pub fn around(&self, nodes: &[Node], steps: usize) -> Vec<Node> {
        let mut is_reached = vec![false; self.node_count()];
        let mut frontier = nodes.to_vec();
        frontier.iter().for_each(|node| is_reached[node.index()] = true);
        for _ in 0..steps {
            let next = frontier.iter().flat_map(|&node| self.of(node)).copied();
            frontier = next.filter(|node| !std::mem::replace(&mut is_reached[node.index()], true)).collect();
        }
        Node::range(self.node_count()).filter(|node| is_reached[node.index()]).collect()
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
    fn splicing_gives_what_building_at_once_does() {
        let kept = numbered(&[(0, 1), (2, 0), (2, 3), (3, 1)]);
        let lost = numbered(&[(2, 4), (4, 0)]);
        let more = numbered(&[(5, 2), (0, 4), (3, 5), (0, 5), (0, 4), (1, 6)]);
        let old = Adjacency::new(5, kept.iter().chain(&lost).copied());
        let spliced = old.spliced(4, ([Node(2)].into_iter(), Node(4)), 7, more.iter().copied());
        let whole = Adjacency::new(7, kept.into_iter().chain(more));
        assert_eq!((&*spliced.starts, &*spliced.neighbours), (&*whole.starts, &*whole.neighbours));
    }
}
