//! The patterns of laundering that a node is part of.

use std::fmt;

use serde::Serialize;

use super::paths::{search, traced_graph};
use crate::data::Dataset;
use crate::graph::{Direction, Graph, Node};

const LEAST_FAN: usize = 5;
const LEAST_CHAIN: usize = 4;
const LONGEST_CYCLE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "shape", content = "size", rename_all = "kebab-case")]
pub enum Shape {
    Chain(usize),
    FanIn(usize),
    FanOut(usize),
    Cycle(usize),
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, size) = match *self {
            Self::Chain(size) => ("chain of", size),
            Self::FanIn(size) => ("fan-in from", size),
            Self::FanOut(size) => ("fan-out to", size),
            Self::Cycle(size) => ("cycle of", size),
        };
        write!(out, "{name} {}", crate::text::count(size))
    }
}

/// All of them need a direction.
pub fn shapes(data: &Dataset, node: Node) -> Vec<Shape> {
    if data.graph.is_undirected() {
        return Vec::new();
    }
    let graph = traced_graph(data, node);
    let (senders, receivers) = (graph.incoming().of(node).len(), graph.outgoing().of(node).len());
    let cycle = search(
        data,
        node,
        Direction::Downstream,
        [if senders > 0 { LONGEST_CYCLE } else { 0 }, 1],
        |other| other == node,
    )
    .pop();
    let shapes = [
        Some(chain_length(graph, node)).filter(|&length| length >= LEAST_CHAIN).map(Shape::Chain),
        (senders >= LEAST_FAN).then_some(Shape::FanIn(senders)),
        (receivers >= LEAST_FAN).then_some(Shape::FanOut(receivers)),
        cycle.map(|path| Shape::Cycle(path.len())),
    ];
    shapes.into_iter().flatten().collect()
}

/// The longest run through the node in which each link has one sender and at most two receivers, as a peel chain has.
fn chain_length(graph: &Graph, node: Node) -> usize {
    let is_link = |node: Node| graph.incoming().of(node).len() <= 1 && graph.outgoing().of(node).len() <= 2;
    let mut seen: hashbrown::HashSet<Node> = [node].into();
    let mut depth = |direction: Direction| {
        let next = |level: &Vec<Node>| {
            let onward = level.iter().flat_map(|&own| graph.towards(direction).of(own)).copied();
            Some(onward.filter(|&other| is_link(other) && seen.insert(other)).collect::<Vec<_>>())
                .filter(|level| !level.is_empty())
        };
        std::iter::successors(Some(vec![node]), next).count() - 1
    };
    if is_link(node) { 1 + depth(Direction::Upstream) + depth(Direction::Downstream) } else { 0 }
}
