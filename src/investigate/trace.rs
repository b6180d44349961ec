//! Where money came from and went: paths to known fraud, exposure, and the shapes that a node is part of.
//!
//! In a ledger with times, money can only move on after it has arrived.

use std::fmt;

use hashbrown::HashMap;
use serde::Serialize;

use super::Desk;
use crate::data::Dataset;
use crate::graph::{Direction, Node};

const MOST_HOPS: usize = 10;
const MOST_PATHS: usize = 5;
const EXPOSURE_HOPS: usize = 4;
/// A share of the money that is too small to follow further.
const DUST: f64 = 1e-3;
const LEAST_FAN: usize = 5;
const LEAST_CHAIN: usize = 4;
const LONGEST_CYCLE: usize = 6;

/// One move along an edge, or in a ledger along one transfer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hop {
    /// Where the move arrives, in the direction of the search.
    pub node: Node,
    pub amount: Option<f64>,
    pub transfer: Option<u32>,
    /// The transfer's time, negated upstream, so that it never falls along a path.
    clock: f64,
}

impl Hop {
    fn start(node: Node) -> Self {
        Self { node, amount: None, transfer: None, clock: f64::MIN }
    }

    pub fn time(&self, data: &Dataset) -> Option<String> {
        data.transfers.as_ref()?.show_time(self.transfer?)
    }

    /// The moves that can follow this one.
    fn onward(self, data: &Dataset, direction: Direction) -> Vec<Self> {
        let oriented = |own: Node, other: Node| {
            if direction == Direction::Downstream { (own, other) } else { (other, own) }
        };
        let Some(transfers) = data.transfers.as_ref().filter(|_| !data.graph.is_undirected()) else {
            let hop = |&node: &Node| {
                let (from, to) = oriented(self.node, node);
                Self { amount: data.amount_between(from, to), ..Self::start(node) }
            };
            return data.graph.towards(direction).of(self.node).iter().map(hop).collect();
        };
        let hop = |&row: &u32| {
            let (own, node) = oriented(transfers.ends(row).0, transfers.ends(row).1);
            let clock = transfers
                .time(row)
                .map_or(self.clock, |time| if direction == Direction::Downstream { time } else { -time });
            (own == self.node && node != own && clock >= self.clock).then(|| Self {
                node,
                amount: transfers.amount(row),
                transfer: Some(row),
                clock,
            })
        };
        transfers.by_account.of(self.node).iter().filter_map(hop).collect()
    }
}

/// The moves from a start, which is not among them.
pub type Path = Vec<Hop>;

/// Shortest paths to up to `most` different goals, nearest first. A path ends at its first goal.
fn search(
    data: &Dataset,
    start: Node,
    direction: Direction,
    [hops, most]: [usize; 2],
    is_goal: impl Fn(Node) -> bool,
) -> Vec<Path> {
    // A node is taken up again when a longer path gets there sooner, since that may open more transfers.
    let mut soonest: HashMap<Node, f64> = HashMap::new();
    let (mut tree, mut level, mut paths) = (vec![(Hop::start(start), 0)], 0..1, Vec::new());
    for _ in 0..hops {
        for parent in level.clone() {
            let mut onward = tree[parent].0.onward(data, direction);
            onward.sort_by(|a, b| a.clock.total_cmp(&b.clock));
            for hop in onward {
                if soonest.get(&hop.node).is_some_and(|&clock| clock <= hop.clock) {
                    continue;
                } else if is_goal(hop.node) {
                    soonest.insert(hop.node, f64::MIN);
                    let way_back = std::iter::successors(Some((hop, parent)), |&(_, place)| {
                        (place > 0).then(|| tree[place])
                    });
                    paths.push(way_back.map(|(hop, _)| hop).collect::<Path>().into_iter().rev().collect());
                } else if hop.node != start {
                    soonest.insert(hop.node, hop.clock);
                    tree.push((hop, parent));
                }
                if paths.len() == most {
                    return paths;
                }
            }
        }
        level = level.end..tree.len();
        if level.is_empty() {
            break;
        }
    }
    paths
}

/// The shortest path from `start` to `goal`, with the money or else against it.
pub fn path_between(data: &Dataset, start: Node, goal: Node) -> Option<(Direction, Path)> {
    let find = |direction| {
        Some((direction, search(data, start, direction, [usize::MAX, 1], |node| node == goal).pop()?))
    };
    [Direction::Downstream, Direction::Upstream]
        .into_iter()
        .filter_map(find)
        .min_by_key(|(_, path)| path.len())
}

/// The share of a node's money, or of its links, that is known fraud's.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Exposure {
    pub direct: f64,
    /// Through others, each of whom passes money on in proportion.
    pub indirect: f64,
    /// All the money on this side, if the shares are by amount.
    pub total_amount: Option<f64>,
}

impl fmt::Display for Exposure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let basis = self
            .total_amount
            .map_or("links".to_owned(), |total| format!("amount {}", crate::text::number(total)));
        write!(out, "{:.1}% direct, {:.1}% indirect, of {basis}", 100.0 * self.direct, 100.0 * self.indirect)
    }
}

fn exposure(desk: &Desk, start: Node, direction: Direction) -> Exposure {
    let amount = |hop: &Hop| hop.amount.map_or(0.0, f64::abs);
    let total_amount = Some(Hop::start(start).onward(desk.data(), direction).iter().map(amount).sum())
        .filter(|&total: &f64| total > 0.0);
    let (mut reached, mut shares) = ([0.0; EXPOSURE_HOPS], vec![(Hop::start(start), 1.0)]);
    for reached in &mut reached {
        for (hop, share) in std::mem::take(&mut shares) {
            let onward = hop.onward(desk.data(), direction);
            let weight = |hop: &Hop| if total_amount.is_some() { amount(hop) } else { 1.0 };
            let all: f64 = onward.iter().map(weight).sum();
            for next in onward.iter().filter(|next| next.node != start && all > 0.0) {
                match share * weight(next) / all {
                    part if desk.known(next.node).is_fraud() => *reached += part,
                    part if part >= DUST => shares.push((*next, part)),
                    _ => {}
                }
            }
        }
    }
    Exposure { direct: reached[0], indirect: reached[1..].iter().sum(), total_amount }
}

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
    let (senders, receivers) = (data.graph.incoming().of(node).len(), data.graph.outgoing().of(node).len());
    let cycle = search(
        data,
        node,
        Direction::Downstream,
        [if senders > 0 { LONGEST_CYCLE } else { 0 }, 1],
        |other| other == node,
    )
    .pop();
    let shapes = [
        Some(chain_length(data, node)).filter(|&length| length >= LEAST_CHAIN).map(Shape::Chain),
        (senders >= LEAST_FAN).then_some(Shape::FanIn(senders)),
        (receivers >= LEAST_FAN).then_some(Shape::FanOut(receivers)),
        cycle.map(|path| Shape::Cycle(path.len())),
    ];
    shapes.into_iter().flatten().collect()
}

/// The longest run through the node in which each link has one sender and at most two receivers, as a peel chain has.
fn chain_length(data: &Dataset, node: Node) -> usize {
    let is_link =
        |node: Node| data.graph.incoming().of(node).len() <= 1 && data.graph.outgoing().of(node).len() <= 2;
    let mut seen: hashbrown::HashSet<Node> = [node].into();
    let mut depth = |direction: Direction| {
        let next = |level: &Vec<Node>| {
            let onward = level.iter().flat_map(|&own| data.graph.towards(direction).of(own)).copied();
            Some(onward.filter(|&other| is_link(other) && seen.insert(other)).collect::<Vec<_>>())
                .filter(|level| !level.is_empty())
        };
        std::iter::successors(Some(vec![node]), next).count() - 1
    };
    if is_link(node) { 1 + depth(Direction::Upstream) + depth(Direction::Downstream) } else { 0 }
}

pub struct Side {
    pub direction: Direction,
    pub exposure: Exposure,
    pub paths: Vec<Path>,
}

pub struct Trace {
    pub node: Node,
    /// Upstream and downstream; just one in an undirected graph.
    pub sides: Vec<Side>,
    pub shapes: Vec<Shape>,
}

impl Trace {
    pub fn new(desk: &Desk, node: Node) -> Self {
        let data = desk.data();
        let side = |&direction: &Direction| Side {
            direction,
            exposure: exposure(desk, node, direction),
            paths: search(data, node, direction, [MOST_HOPS, MOST_PATHS], |other| {
                other != node && desk.known(other).is_fraud()
            }),
        };
        let directions =
            &[Direction::Upstream, Direction::Downstream][usize::from(data.graph.is_undirected())..];
        Self { node, sides: directions.iter().map(side).collect(), shapes: shapes(data, node) }
    }
}

/// What to call a direction in this data.
pub fn side_name(data: &Dataset, direction: Direction) -> &'static str {
    match direction {
        _ if data.graph.is_undirected() => "Linked",
        Direction::Upstream => "Upstream",
        Direction::Downstream => "Downstream",
    }
}

/// `← 12.5 on 2018-03-01 14:02`: what to write between two nodes of a path.
pub fn describe_hop(data: &Dataset, direction: Direction, hop: &Hop) -> String {
    let arrow = match direction {
        _ if data.graph.is_undirected() => "–",
        Direction::Upstream => "←",
        Direction::Downstream => "→",
    };
    let parts = [
        Some(arrow.to_owned()),
        hop.amount.map(crate::text::number),
        hop.time(data).map(|time| format!("at {time}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn no_path_found() -> String {
    format!("no known fraud within {MOST_HOPS} hops")
}
