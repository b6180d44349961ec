//! The four anomaly subscores of Lee, Shan and Ju. `docs/papers.md` defines them.

use std::ops::{Mul, Sub};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bounded::BoundedCount;
use super::{Graph, Node, cliques, reach};
use crate::array::Array;
use crate::progress::Progress;
use crate::statistics::narrow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscore {
    Clique,
    Contrast,
    BfsSize,
    Distance,
}

impl Subscore {
    pub const ALL: [Self; 4] = [Self::Clique, Self::Contrast, Self::BfsSize, Self::Distance];

    pub fn name(self) -> &'static str {
        ["clique", "contrast", "bfs_size", "distance"][self as usize]
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Subscores {
    values: [Array<f32>; 4],
    /// For each subscore, the nodes where it is only a lower bound, ascending.
    bounded: [Array<Node>; 4],
}

impl Subscores {
    /// `features` holds one row for each node. Missing values are left out of products and distances.
    #[tracing::instrument(name = "subscores", skip_all)]
    pub fn compute(graph: &Graph, features: &[f32], progress: &Progress) -> Self {
        let nodes: Vec<Node> = Node::range(graph.node_count()).collect();
        progress.stage("Computing subscores", nodes.len() as u64);
        let width = features.len() / nodes.len().max(1);
        let row = |node: Node| &features[node.index() * width..][..width];
        let (clique, reached) = rayon::join(
            || cliques::clique_sums(graph.either(), &nodes, progress),
            || reach::reach(graph, reach::EXACT_BUDGET),
        );

        let affinity = |node: Node, centre: Node| {
            let around = graph.either().of(centre);
            let products =
                around.iter().chain([&centre]).map(|&other| Term::Product.sum(row(node), row(other)));
            products.sum::<f64>() / (around.len() + 1) as f64
        };
        let contrast = |&node: &Node| {
            let offset = Pcg64Mcg::seed_from_u64(node.0.into()).random_range(1..nodes.len().max(2));
            narrow(affinity(node, nodes[(node.index() + offset) % nodes.len()]) - affinity(node, node))
        };
        let distance = |&node: &Node| {
            let successors = graph.outgoing().of(node);
            let lengths =
                successors.iter().map(|&next| Term::SquaredDifference.sum(row(node), row(next)).sqrt());
            narrow(lengths.fold(0.0, |sum, length| sum + length) / successors.len().max(1) as f64)
        };

        let values = |counts: &[BoundedCount]| counts.iter().map(|count| count.value).collect();
        let bounded = |counts: &[BoundedCount]| {
            nodes.iter().copied().filter(|&node| !counts[node.index()].exact).collect()
        };
        Self {
            values: [
                values(&clique),
                nodes.par_iter().map(contrast).collect::<Vec<_>>().into(),
                values(&reached),
                nodes.par_iter().map(distance).collect::<Vec<_>>().into(),
            ],
            bounded: [bounded(&clique), Array::default(), bounded(&reached), Array::default()],
        }
    }

    /// For nodes without links.
    pub fn zeros(nodes: usize) -> Self {
        Self { values: [(); 4].map(|()| vec![0.0; nodes].into()), bounded: Default::default() }
    }

    pub fn values(&self, subscore: Subscore) -> &[f32] {
        &self.values[subscore as usize]
    }

    /// The nodes whose value is only a lower bound, ascending.
    pub fn bounded(&self, subscore: Subscore) -> &[Node] {
        &self.bounded[subscore as usize]
    }

    pub fn is_bound(&self, subscore: Subscore, node: Node) -> bool {
        self.bounded(subscore).binary_search(&node).is_ok()
    }
}

/// What is summed over the pairs of values in two rows.
#[derive(Clone, Copy)]
enum Term {
    Product,
    SquaredDifference,
}

impl Term {
    #[inline(always)]
    fn of<T: Copy + Mul<Output = T> + Sub<Output = T>>(self, a: T, b: T) -> T {
        match self {
            Self::Product => a * b,
            Self::SquaredDifference => (a - b) * (a - b),
        }
    }

    /// Summed in lanes, which the compiler turns into vector instructions. Only where a value is missing or the sum
    /// overflows is it taken again in double precision.
    #[inline(always)]
    fn sum(self, a: &[f32], b: &[f32]) -> f64 {
        let (a_lanes, a_rest) = a.as_chunks::<8>();
        let (b_lanes, b_rest) = b.as_chunks::<8>();
        let mut sums = [0.0; 8];
        for (a, b) in a_lanes.iter().zip(b_lanes) {
            sums = std::array::from_fn(|lane| sums[lane] + self.of(a[lane], b[lane]));
        }
        let sum = f64::from(sums.iter().sum::<f32>()) + self.precise_sum(a_rest, b_rest);
        if sum.is_finite() { sum } else { self.precise_sum(a, b) }
    }

    #[inline]
    fn precise_sum(self, a: &[f32], b: &[f32]) -> f64 {
        let terms = a.iter().zip(b).map(|(&a, &b)| self.of(f64::from(a), f64::from(b)));
        terms.filter(|term| !term.is_nan()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::numbered;

    #[test]
    fn distance_is_the_mean_over_successors_and_skips_missing_values() {
        let graph = Graph::new(3, &numbered(&[(0, 1), (0, 2)]), false);
        let scores = Subscores::compute(&graph, &[0.0, 0.0, 3.0, 4.0, 1.0, f32::NAN], &Progress::hidden());
        assert_eq!(scores.values(Subscore::Distance), [3.0, 0.0, 0.0]);
        assert_eq!(scores.values(Subscore::BfsSize), [3.0, 1.0, 1.0]);
    }

    #[test]
    fn amounts_in_wei_do_not_overflow() {
        let graph = Graph::new(2, &numbered(&[(0, 1)]), false);
        let scores = Subscores::compute(&graph, &[1e20, 0.0], &Progress::hidden());
        assert_eq!(scores.values(Subscore::Distance), [1e20, 0.0]);
        assert_eq!(scores.values(Subscore::Contrast), [0.0, 0.0]);
    }

    #[test]
    fn contrast_sets_another_neighbourhood_against_ones_own() {
        let scores = Subscores::compute(&Graph::new(2, &[], false), &[2.0, 5.0], &Progress::hidden());
        assert_eq!(scores.values(Subscore::Contrast), [2.0 * 5.0 - 2.0 * 2.0, 5.0 * 2.0 - 5.0 * 5.0]);
    }
}
