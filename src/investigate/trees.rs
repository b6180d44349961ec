//! BFS trees with what an analyst wants to know of each branch.

use std::ops::Range;

use super::investigation::Investigation;
use crate::data::{Dataset, TransferId};
use crate::graph::walk::BfsTree;
use crate::graph::{Direction, Node};

pub struct RankedTree {
    pub tree: BfsTree,
    /// The tree's places again, with each node's children by falling money, and then by score.
    ranked: Vec<usize>,
    /// For each place, how many nodes are at or below it, and how many of them are flagged.
    pub sizes: Vec<u32>,
    pub flags: Vec<u32>,
    pub flags_by_level: Vec<usize>,
    pub direction: Direction,
}

impl RankedTree {
    pub fn new(
        investigation: &Investigation,
        root: Node,
        direction: Direction,
        relation: Option<usize>,
    ) -> Self {
        let scoring = investigation.scoring();
        let tree = BfsTree::new(investigation.data().graph_of(relation).towards(direction), root);
        let key = |place: usize| {
            let node = tree.nodes[place];
            let money = tree
                .parent(place)
                .and_then(|parent| money_on(investigation.data(), tree.nodes[parent], node, direction));
            (money.map_or(0.0, f64::abs), scoring.score(node).max(f32::MIN))
        };
        let keys: Vec<(f64, f32)> = (0..tree.nodes.len()).map(key).collect();
        let mut ranked: Vec<usize> = (0..tree.nodes.len()).collect();
        for siblings in ranked.chunk_by_mut(|&a, &b| tree.parent(a) == tree.parent(b)) {
            siblings.sort_by(|&a, &b| keys[b].0.total_cmp(&keys[a].0).then(keys[b].1.total_cmp(&keys[a].1)));
        }
        let flagged = |level: &Range<usize>| {
            tree.nodes[level.clone()].iter().filter(|&&node| scoring.is_flagged(node)).count()
        };
        Self {
            sizes: tree.subtree_sums(|_| 1),
            flags: tree.subtree_sums(|node| scoring.is_flagged(node).into()),
            flags_by_level: tree.levels.iter().map(flagged).collect(),
            tree,
            ranked,
            direction,
        }
    }

    pub fn children(&self, place: usize) -> &[usize] {
        &self.ranked[self.tree.children(place)]
    }
}

/// The money behind a step from one node to its neighbour: all that went along the edge, or the neighbour's own
/// amount where nodes are transfers.
pub fn money_on(data: &Dataset, own: Node, other: Node, direction: Direction) -> Option<f64> {
    let (from, to) = direction.orient(own, other);
    match data.transfer_ledger() {
        Some(ledger) => ledger.worth(TransferId::of_node(other)),
        None => data.amounts()(from, to),
    }
}
