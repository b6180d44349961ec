//! Flags that are linked to each other, so that a ring can be worked as one case.

use petgraph::unionfind::UnionFind;

use super::Scoring;
use crate::graph::{Graph, Node};

pub struct Rings {
    /// For each node its ring's number, from 1; or 0.
    numbers: Vec<u32>,
    /// Each ring's members, highest score first. The rings are in that order too.
    members: Vec<Vec<Node>>,
}

impl Rings {
    pub fn find(graph: &Graph, scoring: &Scoring) -> Self {
        let mut flagged: Vec<(f32, Node)> = scoring
            .values
            .iter()
            .copied()
            .zip(0..)
            .filter(|&(score, _)| score >= scoring.threshold)
            .collect();
        flagged.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let (mut linked, mut in_ring) =
            (UnionFind::<Node>::new(graph.node_count()), vec![false; graph.node_count()]);
        for node in (0..graph.node_count() as Node).filter(|&node| scoring.is_flagged(node)) {
            for &other in graph.outgoing().of(node).iter().filter(|&&other| scoring.is_flagged(other)) {
                linked.union(node, other);
                (in_ring[node as usize], in_ring[other as usize]) = (true, true);
            }
        }
        let mut rings = Self { numbers: vec![0; graph.node_count()], members: Vec::new() };
        for (_, node) in flagged.into_iter().filter(|&(_, node)| in_ring[node as usize]) {
            let root = linked.find_mut(node) as usize;
            if rings.numbers[root] == 0 {
                rings.members.push(Vec::new());
                rings.numbers[root] = rings.members.len() as u32;
            }
            rings.numbers[node as usize] = rings.numbers[root];
            rings.members[rings.numbers[root] as usize - 1].push(node);
        }
        rings
    }

    pub fn number(&self, node: Node) -> Option<u32> {
        Some(self.numbers[node as usize]).filter(|&number| number > 0)
    }

    /// The node's ring, itself included; empty if it is in none.
    pub fn members(&self, node: Node) -> &[Node] {
        self.number(node).map_or(&[], |number| &self.members[number as usize - 1])
    }
}
