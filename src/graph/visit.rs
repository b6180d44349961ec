//! Lets petgraph's algorithms run on our compressed rows, with no copy.

use std::iter::Copied;
use std::ops::Range;
use std::slice;

use fixedbitset::FixedBitSet;
use petgraph::visit::{GraphBase, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers, Visitable};

use super::{Graph, Node};

impl GraphBase for Graph {
    type NodeId = Node;
    type EdgeId = (Node, Node);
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
    type NodeIdentifiers = Range<Node>;

    fn node_identifiers(self) -> Range<Node> {
        0..self.node_count() as Node
    }
}
