//! Shortest paths with or against the money. In a ledger with times, money can move on only after it has arrived.

use hashbrown::HashMap;

use crate::data::{AccountId, Dataset, TransferId};
use crate::features::MONEY_LINKS;
use crate::graph::{Direction, Graph, Node};

/// One move along an edge, or in a ledger along one transfer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hop {
    /// Where the move arrives, in the direction of the search.
    pub node: Node,
    pub amount: Option<f64>,
    pub transfer: Option<TransferId>,
    /// The transfer's time, negated upstream, so that it never falls along a path.
    pub(super) clock: f64,
}

impl Hop {
    pub(super) fn start(node: Node) -> Self {
        Self { node, amount: None, transfer: None, clock: f64::MIN }
    }

    pub fn time(&self, data: &Dataset) -> Option<String> {
        data.account_ledger()?.show_time(self.transfer?)
    }
}

/// The links to follow from a node. For a transfer, those along which money moves on; or, if it has none, as a
/// card payment has none, those to its parties' other transfers.
pub(super) fn traced_graph(data: &Dataset, start: Node) -> &Graph {
    let money = data
        .relations
        .iter()
        .find(|relation| data.transfer_ledger().is_some() && relation.name == MONEY_LINKS);
    let has_links =
        |graph: &&Graph| !graph.outgoing().of(start).is_empty() || !graph.incoming().of(start).is_empty();
    money.map(|money| &money.graph).filter(has_links).unwrap_or(&data.graph)
}

/// The moves that can follow any one, in this direction.
pub(super) fn onward(data: &Dataset, start: Node, direction: Direction) -> impl Fn(Hop) -> Vec<Hop> {
    let graph = traced_graph(data, start);
    let between = data.amounts();
    move |last| {
        let Some(transfers) = data.account_ledger() else {
            let hop = |&node: &Node| {
                let (from, to) = direction.orient(last.node, node);
                Hop { amount: between(from, to), ..Hop::start(node) }
            };
            return graph.towards(direction).of(last.node).iter().map(hop).collect();
        };
        let hop = |&row: &TransferId| {
            let (from, to) = transfers.ends(row);
            let is_directed = !data.graph.is_undirected();
            let direction = if is_directed {
                direction
            } else if from == last.node {
                Direction::Downstream
            } else {
                Direction::Upstream
            };
            let (own, node) = direction.orient(from, to);
            let time = transfers.time(row).filter(|_| is_directed);
            let clock =
                time.map_or(last.clock, |time| if direction == Direction::Downstream { time } else { -time });
            let is_open =
                own == last.node && node != own && clock >= last.clock && !transfers.has_failed(row);
            is_open.then(|| Hop { node, amount: transfers.moved(row), transfer: Some(row), clock })
        };
        transfers.transfers_of(AccountId::of_node(last.node)).iter().filter_map(hop).collect()
    }
}

/// The moves from a start, which is not among them.
pub type Path = Vec<Hop>;

/// Shortest paths to up to `most` different goals, nearest first. A path ends at its first goal.
pub(super) fn search(
    data: &Dataset,
    start: Node,
    direction: Direction,
    [hops, most]: [usize; 2],
    is_goal: impl Fn(Node) -> bool,
) -> Vec<Path> {
    // A node is taken up again when a longer path gets there sooner, since that may open more transfers.
    let mut soonest: HashMap<Node, f64> = HashMap::new();
    let (mut tree, mut level, mut paths) = (vec![(Hop::start(start), 0)], 0..1, Vec::new());
    let onward = onward(data, start, direction);
    for _ in 0..hops {
        for parent in level.clone() {
            let mut next = onward(tree[parent].0);
            next.sort_by(|a, b| a.clock.total_cmp(&b.clock));
            for hop in next {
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
