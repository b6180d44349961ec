//! Lets petgraph's algorithms run on our compressed rows, with no copy.

use std::iter::Copied;
use std::ops::Range;
use std::slice;

use petgraph::visit::{
    GraphBase, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers, VisitMap, Visitable,
};

use super::{Graph, Node};

pub struct Seen(Vec<bool>);

impl VisitMap<Node> for Seen {
    fn visit(&mut self, node: Node) -> bool {
        !std::mem::replace(&mut self.0[node as usize], true)
    }

    fn is_visited(&self, node: &Node) -> bool {
        self.0[*node as usize]
    }

    fn unvisit(&mut self, node: Node) -> bool {
        std::mem::replace(&mut self.0[node as usize], false)
    }
}

impl GraphBase for Graph {
    type NodeId = Node;
    type EdgeId = (Node, Node);
}

impl Visitable for Graph {
    type Map = Seen;

    fn visit_map(&self) -> Seen {
        Seen(vec![false; self.node_count()])
    }

    fn reset_map(&self, map: &mut Seen) {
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
