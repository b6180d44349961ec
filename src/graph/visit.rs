//! Lets petgraph's algorithms run on our compressed rows, with no copy.

use std::iter::{Copied, Map};
use std::ops::Range;
use std::slice;

use fixedbitset::FixedBitSet;
use petgraph::visit::{
    GraphBase, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers, VisitMap, Visitable,
};

use super::{Graph, Node};

impl GraphBase for Graph {
    type NodeId = Node;
    type EdgeId = (Node, Node);
}

impl VisitMap<Node> for FixedBitSet {
    #[inline]
    fn visit(&mut self, node: Node) -> bool {
        !self.put(node.index())
    }

    #[inline]
    fn is_visited(&self, node: &Node) -> bool {
        self.contains(node.index())
    }

    fn unvisit(&mut self, node: Node) -> bool {
        self.unvisit(node.0)
    }
}

impl Visitable for Graph {
    type Map = FixedBitSet;

    fn visit_map(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.node_count())
    }

    fn reset_map(&self, map: &mut FixedBitSet) {
        *map = self.visit_map();
    }
}

impl<'a> IntoNeighbors for &'a Graph {
    type Neighbors = Copied<slice::Iter<'a, Node>>;

    fn neighbors(self, node: Node) -> Self::Neighbors {
        self.outgoing().of(node).iter().copied()
    }
}

impl IntoNeighborsDirected for &Graph {
    type NeighborsDirected = Self::Neighbors;

    fn neighbors_directed(self, node: Node, direction: petgraph::Direction) -> Self::Neighbors {
        let side = if direction == petgraph::Outgoing { self.outgoing() } else { self.incoming() };
        side.of(node).iter().copied()
    }
}

impl IntoNodeIdentifiers for &Graph {
    type NodeIdentifiers = Map<Range<u32>, fn(u32) -> Node>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        (0..self.node_count() as u32).map(Node)
    }
}
