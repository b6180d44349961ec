//! Adjacency, traversal and subscores.
//!
//! A [`Node`] is a row number. A [`Graph`] holds an [`Adjacency`], in compressed sparse rows, for each [`Direction`].
//! `walk` makes BFS trees, and `subscores` computes the four anomaly subscores, with `cliques` and
//! `reach` for the two that can be expensive.

mod adjacency;
mod bounded;
mod cliques;
mod reach;
pub mod subscores;
mod visit;
pub mod walk;

use std::sync::{Arc, OnceLock};

pub use adjacency::Adjacency;
pub use cliques::closed_triangle_share;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::deferred::Deferred;
use crate::index::index_type;

index_type! {
    /// A node's place in its graph, which is also its row in the dataset.
    Node
}

impl Node {
    /// [`Self::range`], in parallel.
    pub fn par_range(count: usize) -> impl IndexedParallelIterator<Item = Self> {
        (0..count as u32).into_par_iter().map(Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Along the edges: where the money went.
    Downstream,
    /// Against the edges: where it came from.
    Upstream,
}

impl Direction {
    pub fn reversed(self) -> Self {
        match self {
            Self::Downstream => Self::Upstream,
            Self::Upstream => Self::Downstream,
        }
    }

    /// The sender and receiver of a step this way from `own` to `other`. It is its own inverse.
    pub fn orient(self, own: Node, other: Node) -> (Node, Node) {
        if self == Self::Downstream { (own, other) } else { (other, own) }
    }
}

/// A graph without repeated edges or self-loops. An undirected one holds each edge both ways.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graph {
    nodes: usize,
    is_undirected: bool,
    /// The outgoing edges, and in a directed graph the incoming ones.
    sides: Deferred<(Adjacency, Option<Adjacency>)>,
    #[serde(skip)]
    either: Arc<OnceLock<Adjacency>>,
}

impl Graph {
    fn of(outgoing: Adjacency, incoming: Option<Adjacency>) -> Self {
        Self {
            nodes: outgoing.node_count(),
            is_undirected: incoming.is_none(),
            sides: Deferred::of((outgoing, incoming)),
            either: Arc::default(),
        }
    }

    /// One whose edges are found when they are first read.
    pub fn deferred(nodes: usize, is_undirected: bool, make: impl FnOnce() -> Self + Send + 'static) -> Self {
        Self {
            nodes,
            is_undirected,
            sides: Deferred::new(|| (*make().sides).clone()),
            either: Arc::default(),
        }
    }

    pub fn without_edges(nodes: usize, is_undirected: bool) -> Self {
        let none = Adjacency::empty(nodes);
        Self {
            either: Arc::new(none.clone().into()),
            ..Self::of(none.clone(), (!is_undirected).then_some(none))
        }
    }

    /// Repeated edges count once, and self-loops are left out.
    pub fn new(nodes: usize, edges: &[(Node, Node)], undirected: bool) -> Self {
        let forward = edges.iter().copied().filter(|(from, to)| from != to);
        let backward = forward.clone().map(|(from, to)| (to, from));
        let (outgoing, incoming) = if undirected {
            (Adjacency::new(nodes, forward.chain(backward)), None)
        } else {
            rayon::join(|| Adjacency::new(nodes, forward), || Some(Adjacency::new(nodes, backward)))
        };
        Self::of(outgoing, incoming)
    }

    /// A graph in which a node may list a neighbour that does not list it. Each pair is a node and its neighbour.
    pub fn of_sides(
        nodes: usize,
        outgoing: Vec<(Node, Node)>,
        incoming: Vec<(Node, Node)>,
        undirected: bool,
    ) -> Self {
        let (outgoing, incoming) = if undirected {
            (Adjacency::new(nodes, outgoing.into_iter().chain(incoming)), None)
        } else {
            (Adjacency::new(nodes, outgoing.into_iter()), Some(Adjacency::new(nodes, incoming.into_iter())))
        };
        Self::of(outgoing, incoming)
    }

    /// The same nodes, each of which lists its senders and none of its receivers. They are found when first read.
    pub fn senders_only(&self) -> Self {
        let whole = self.clone();
        let sides = Deferred::new(move || (Adjacency::empty(whole.nodes), Some(whole.incoming().clone())));
        Self { nodes: self.nodes, is_undirected: false, sides, either: Arc::default() }
    }

    /// For a graph whose edges all lead from an earlier node to a later one: its first `kept` nodes, and then others
    /// up to `nodes`, with the edges that lead to those.
    pub fn spliced(&self, kept: usize, nodes: usize, edges: &[(Node, Node)]) -> Self {
        let cut = Node::new(kept);
        let senders = (kept..self.nodes).flat_map(|node| self.incoming().of(Node::new(node))).copied();
        let backward = edges.iter().map(|&(from, to)| (to, from));
        let outgoing = self.outgoing().spliced(kept, (senders, cut), nodes, edges.iter().copied());
        let incoming = self.incoming().spliced(kept, (std::iter::empty(), cut), nodes, backward);
        Self::of(outgoing, Some(incoming))
    }

    /// A directed graph of so many nodes, in which the `touched` ones, which ascend, have just these edges. An edge
    /// between a touched node and another must be as it was.
    pub fn with_edges_of(&self, touched: &[Node], nodes: usize, edges: &[(Node, Node)]) -> Self {
        let forward = || edges.iter().copied().filter(|(from, to)| from != to);
        let backward = || forward().map(|(from, to)| (to, from));
        let renewed = |side: &Adjacency, pairs: &mut dyn Iterator<Item = (Node, Node)>| {
            let own = pairs.filter(|(node, _)| touched.binary_search(node).is_ok());
            side.spliced(self.nodes, (touched.iter().copied(), Node(0)), nodes, own)
        };
        let either = self.either.get().map(|either| renewed(either, &mut forward().chain(backward())));
        Self {
            either: Arc::new(either.map(OnceLock::from).unwrap_or_default()),
            ..Self::of(
                renewed(self.outgoing(), &mut forward()),
                Some(renewed(self.incoming(), &mut backward())),
            )
        }
    }

    /// Whether there is an edge between two nodes, either way.
    pub fn are_linked(&self, first: Node, second: Node) -> bool {
        self.outgoing().position(first, second).or(self.outgoing().position(second, first)).is_some()
    }

    pub fn node_count(&self) -> usize {
        self.nodes
    }

    /// An undirected edge counts once.
    pub fn edge_count(&self) -> usize {
        self.outgoing().entry_count() / if self.is_undirected() { 2 } else { 1 }
    }

    pub fn is_undirected(&self) -> bool {
        self.is_undirected
    }

    pub fn outgoing(&self) -> &Adjacency {
        &self.sides.0
    }

    pub fn incoming(&self) -> &Adjacency {
        self.sides.1.as_ref().unwrap_or(self.outgoing())
    }

    pub fn towards(&self, direction: Direction) -> &Adjacency {
        match direction {
            Direction::Downstream => self.outgoing(),
            Direction::Upstream => self.incoming(),
        }
    }

    /// An edge's places in `outgoing().pairs()`: two, if the graph is undirected.
    pub fn positions(&self, from: Node, to: Node) -> impl Iterator<Item = usize> {
        let back = self.is_undirected().then(|| self.outgoing().position(to, from)).flatten();
        self.outgoing().position(from, to).into_iter().chain(back)
    }

    /// Neighbours with direction ignored. Built at first use.
    pub fn either(&self) -> &Adjacency {
        if self.is_undirected() {
            return self.outgoing();
        }
        if self.outgoing().entry_count() == 0 {
            return self.incoming();
        }
        // Built outside the cell: a pool thread that waits for the build may pick up work that asks again.
        self.either.get().unwrap_or_else(|| {
            let both_ways = self.outgoing().pairs().chain(self.incoming().pairs());
            let built = Adjacency::new(self.node_count(), both_ways);
            self.either.get_or_init(|| built)
        })
    }

    /// The same nodes, with the edges that `keep` accepts. In an undirected graph it must accept both ways.
    pub fn retain_edges(&self, keep: impl Fn(Node, Node) -> bool) -> Self {
        let incoming = self.sides.1.as_ref().map(|incoming| incoming.retain(|to, from| keep(from, to)));
        Self::of(self.outgoing().retain(&keep), incoming)
    }

    /// The graph among `nodes`, which ascend, numbered by their place in that list.
    pub fn induced(&self, nodes: &[Node]) -> Self {
        let mut place = vec![None; self.node_count()];
        for (new, &old) in nodes.iter().enumerate() {
            place[old.index()] = Some(Node::new(new));
        }
        let renumber = |(from, to): (Node, Node)| place[from.index()].zip(place[to.index()]);
        let edges: Vec<_> = self.outgoing().pairs().filter_map(renumber).collect();
        Self::new(nodes.len(), &edges, self.is_undirected())
    }
}

/// Edges from plain numbers, which keep tests short.
#[cfg(test)]
pub(crate) fn numbered(edges: &[(u32, u32)]) -> Vec<(Node, Node)> {
    edges.iter().map(|&(from, to)| (Node(from), Node(to))).collect()
}
