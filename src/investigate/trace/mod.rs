//! Where money came from and went, in the graph.
//!
//! A [`TracePath`] leads hop by hop to known fraud or to another node. [`Exposure`] is the share of a node's money that
//! touches known fraud, and a [`Shape`] a pattern that the node is part of. `moves` gives all of them the money and
//! the time on each link.

mod exposure;
mod moves;
mod paths;
mod shapes;

pub use self::exposure::Exposure;
use self::exposure::exposure;
use self::moves::Moves;
use self::moves::moves_on;
use self::paths::search;
pub use self::paths::{Hop, TracePath, path_between};
pub use self::shapes::Shape;
use self::shapes::shapes;
use super::Investigation;
use crate::data::{Dataset, TransferId};
use crate::graph::{Direction, Node};

const MOST_HOPS: usize = 10;
const MOST_PATHS: usize = 5;
/// A path is looked for with the money, and only then against it.
pub const BOTH_WAYS: [Direction; 2] = [Direction::Downstream, Direction::Upstream];
pub const NO_PATH: &str = "no path leads there, with the flow or against it";

pub struct TraceSide {
    pub direction: Direction,
    pub exposure: Exposure,
    pub paths: Vec<TracePath>,
}

pub struct Trace {
    /// Upstream and downstream; just one in an undirected graph.
    pub sides: Vec<TraceSide>,
    pub shapes: Vec<Shape>,
}

impl Trace {
    pub fn new(investigation: &Investigation, node: Node) -> Self {
        let data = investigation.data();
        let side = |&direction: &Direction| {
            let moves = Moves::new(investigation, node, direction);
            let paths =
                search(&moves, [MOST_HOPS, MOST_PATHS], |step| step.node != node && moves.is_risk(step));
            TraceSide { direction, exposure: exposure(investigation, &moves), paths }
        };
        let directions =
            &[Direction::Upstream, Direction::Downstream][usize::from(data.graph.is_undirected())..];
        Self { sides: directions.iter().map(side).collect(), shapes: shapes(investigation, node) }
    }

    /// For screens and reports. It has no sides where those would only be chains of strangers at the same shop.
    pub fn of_money(investigation: &Investigation, node: Node) -> Self {
        match follows_money(investigation.data(), node) {
            true => Self::new(investigation, node),
            false => Self { sides: Vec::new(), shapes: shapes(investigation, node) },
        }
    }
}

/// Whether a trace from this row goes along money or a graph's edges, and not from one transfer of a party to the next.
pub fn follows_money(data: &Dataset, node: Node) -> bool {
    data.transfer_ledger()
        .is_none_or(|ledger| !data.graph.is_undirected() && moves_on(ledger, TransferId::of_node(node)))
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
pub fn describe_hop(data: &Dataset, direction: Direction, hop: &Hop, with_time: bool) -> String {
    let arrow = match direction {
        _ if data.graph.is_undirected() => "–",
        Direction::Upstream => "←",
        Direction::Downstream => "→",
    };
    let parts = [
        Some(arrow.to_owned()),
        hop.amount.map(crate::text::number),
        (hop.transfers > 1).then(|| format!("×{}", crate::text::count(hop.transfers))),
        hop.time(data).filter(|_| with_time).map(|time| format!("at {time}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn no_path_found() -> String {
    format!("no known fraud within {MOST_HOPS} hops")
}
