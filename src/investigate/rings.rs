//! Flags that are linked to each other, so that a ring can be worked as one case.

use petgraph::unionfind::UnionFind;

use super::scoring::Scoring;
use crate::graph::{Graph, Node};

/// In a dense graph nearly all flags are linked somehow, and that is no piece of work.
const MOST_MEMBERS: u8 = 50;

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
            .zip(Node::range(scoring.values.len()))
            .filter(|&(score, _)| score >= scoring.threshold)
            .collect();
        flagged.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let (mut linked, mut sizes) =
            (UnionFind::<u32>::new(graph.node_count()), vec![1u8; graph.node_count()]);
        // Rings grow from the highest scores down, so where one is full, it is the weakest flags that stay outside.
        let mut reached = vec![false; graph.node_count()];
        for &(_, node) in &flagged {
            reached[node.index()] = true;
            let neighbours = graph.incoming().of(node).iter().chain(graph.outgoing().of(node));
            for &other in neighbours.filter(|&&other| reached[other.index()]) {
                let size = sizes[linked.find_mut(node.0) as usize] + sizes[linked.find_mut(other.0) as usize];
                if size <= MOST_MEMBERS && linked.union(node.0, other.0) {
                    sizes[linked.find_mut(node.0) as usize] = size;
                }
            }
        }
        let mut rings = Self { numbers: vec![0; graph.node_count()], members: Vec::new() };
        for (_, node) in flagged {
            let root = linked.find_mut(node.0) as usize;
            if sizes[root] == 1 {
                continue;
            } else if rings.numbers[root] == 0 {
                rings.members.push(Vec::new());
                rings.numbers[root] = rings.members.len() as u32;
            }
            rings.numbers[node.index()] = rings.numbers[root];
            rings.members[rings.numbers[root] as usize - 1].push(node);
        }
        rings
    }

    pub fn number(&self, node: Node) -> Option<u32> {
        Some(self.numbers[node.index()]).filter(|&number| number > 0)
    }

    /// The node's ring, itself included; empty if it is in none.
    pub fn members(&self, node: Node) -> &[Node] {
        self.number(node).map_or(&[], |number| &self.members[number as usize - 1])
    }
}
