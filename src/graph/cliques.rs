//! Cliques and triangles around each node, with direction ignored.
//!
//! The maximal cliques that hold a node are the maximal cliques among its neighbours, plus the node.
//! Listing them node by node (Bron-Kerbosch with pivots, on bit sets) gives each node its own budget,
//! so one dense spot bounds only its own values.

use rayon::prelude::*;

use super::bounded::BoundedCount;
use super::{Adjacency, Node};
use crate::progress::Progress;

/// Word operations shared among the nodes, and the least that one gets.
const TOTAL_BUDGET: usize = 400_000_000;
const NODE_BUDGET: usize = 20_000;
/// A hub is searched among its first neighbours only. Each clique there extends to its own maximal one.
const MOST_NEIGHBOURS: usize = 8192;
const TRIANGLE_SAMPLE: usize = 32;

/// Finds which of one node's neighbours are linked to another node.
struct NeighbourSet<'a> {
    adjacency: &'a Adjacency,
    members: &'a [Node],
    /// For every node of the graph, its place in `members` plus one, or zero.
    places: Vec<u32>,
}

impl<'a> NeighbourSet<'a> {
    fn new(adjacency: &'a Adjacency) -> Self {
        Self { adjacency, members: &[], places: vec![0; adjacency.node_count()] }
    }

    fn set(&mut self, members: &'a [Node]) {
        self.members.iter().for_each(|&node| self.places[node.index()] = 0);
        members.iter().zip(1..).for_each(|(&node, place)| self.places[node.index()] = place);
        self.members = members;
    }

    #[inline]
    fn for_each_linked(&self, node: Node, mut visit: impl FnMut(usize)) {
        let theirs = self.adjacency.of(node);
        // Otherwise every leaf of a hub would read the hub's whole list.
        if theirs.len() > 16 * self.members.len() {
            (0..self.members.len())
                .filter(|&i| theirs.binary_search(&self.members[i]).is_ok())
                .for_each(visit);
        } else {
            let places = theirs.iter().map(|&other| self.places[other.index()] as usize);
            places.filter(|&place| place > 0).for_each(|place| visit(place - 1));
        }
    }
}

/// Maps every node, in parallel, with one scratch `NeighbourSet` for each run of nodes.
fn map_nodes<'a, T: Send>(
    adjacency: &'a Adjacency,
    nodes: &[Node],
    measure: impl Fn(&mut NeighbourSet<'a>, Node) -> T + Sync,
) -> Vec<T> {
    let run = nodes.len().div_ceil(8 * rayon::current_num_threads()).max(1);
    let runs = nodes.par_chunks(run).flat_map_iter(|nodes| {
        let mut around = NeighbourSet::new(adjacency);
        let measure = &measure;
        nodes.iter().map(move |&node| measure(&mut around, node))
    });
    runs.collect()
}

/// The share of pairs of a node's neighbours that are linked. Large neighbourhoods are sampled evenly.
pub fn closed_triangle_share(adjacency: &Adjacency, nodes: &[Node]) -> Vec<f32> {
    map_nodes(adjacency, nodes, |around, node| {
        let members = adjacency.of(node);
        if members.len() < 2 {
            return 0.0;
        }
        around.set(members);
        let sample = members.iter().step_by(members.len().div_ceil(TRIANGLE_SAMPLE));
        let pairs = sample.len() * (members.len() - 1);
        let mut linked = 0;
        sample.for_each(|&member| around.for_each_linked(member, |_| linked += 1));
        linked as f32 / pairs as f32
    })
}

/// For each of `nodes`, the sum of the sizes of the maximal cliques of three or more that hold it.
pub fn clique_sums(adjacency: &Adjacency, nodes: &[Node], progress: &Progress) -> Vec<BoundedCount> {
    let budget = NODE_BUDGET.max(TOTAL_BUDGET / adjacency.node_count().max(1));
    map_nodes(adjacency, nodes, |around, node| {
        if node.index().is_multiple_of(256) {
            progress.advance(256);
        }
        clique_sum(around, node, budget)
    })
}

fn clique_sum(around: &mut NeighbourSet, node: Node, budget: usize) -> BoundedCount {
    let all = around.adjacency.of(node);
    let members = &all[..all.len().min(MOST_NEIGHBOURS)];
    let words = members.len().div_ceil(64);
    around.set(members);
    let mut links = vec![0u64; members.len() * words];
    let mut candidates = vec![0u64; words];
    for (place, &member) in members.iter().enumerate() {
        let row = &mut links[place * words..][..words];
        around.for_each_linked(member, |other| row[other / 64] |= 1 << (other % 64));
        candidates[place / 64] |= u64::from(row.iter().any(|&word| word != 0)) << (place % 64);
    }
    let mut search = CliqueSearch { links: &links, words, budget: budget + 8 * links.len(), sum: 0 };
    let finished = is_empty(&candidates) || expand(&mut search, 1, candidates, vec![0; words]);
    BoundedCount { value: search.sum as f32, exact: finished && members.len() == all.len() }
}

struct CliqueSearch<'a> {
    links: &'a [u64],
    words: usize,
    budget: usize,
    sum: usize,
}

/// Adds every maximal clique that extends one of `size` nodes. False if the budget ran out.
#[multiversion::multiversion(targets("x86_64+avx2+popcnt+bmi1"))]
fn expand(search: &mut CliqueSearch, mut size: usize, mut candidates: Vec<u64>, mut done: Vec<u64>) -> bool {
    let links = search.links;
    let words = search.words;
    let row = |place: usize| &links[place * words..][..words];
    let candidate_count: u32 = candidates.iter().map(|word| word.count_ones()).sum();
    let mut pivot = None;
    let mut universal = Vec::new();
    for place in bits(&candidates).chain(bits(&done)) {
        let shared: u32 = row(place).iter().zip(&candidates).map(|(a, b)| (a & b).count_ones()).sum();
        search.budget = search.budget.saturating_sub(words + 2);
        if shared + 1 == candidate_count && candidates[place / 64] >> (place % 64) & 1 == 1 {
            universal.push(place);
        } else {
            pivot = pivot.max(Some((shared, place)));
        }
    }
    // A candidate linked to all the others is in every clique from here on, so it needs no branch.
    size += universal.len();
    for &place in &universal {
        candidates[place / 64] &= !(1 << (place % 64));
        done.iter_mut().zip(row(place)).for_each(|(word, linked)| *word &= linked);
    }
    if is_empty(&candidates) {
        search.sum += if is_empty(&done) { size } else { 0 };
        return true;
    } else if !universal.is_empty() {
        return expand(search, size, candidates, done);
    }
    let Some((_, pivot)) = pivot else { return true };
    let branches: Vec<u64> = candidates.iter().zip(row(pivot)).map(|(word, linked)| word & !linked).collect();
    for place in bits(&branches) {
        // The first clique is always followed to its end, so that a bound is never a misleading zero.
        if search.budget == 0 && search.sum > 0 {
            return false;
        }
        search.budget = search.budget.saturating_sub(2 * words + 32);
        let linked = |set: &[u64]| set.iter().zip(row(place)).map(|(a, b)| a & b).collect();
        if !expand(search, size + 1, linked(&candidates), linked(&done)) {
            return false;
        }
        candidates[place / 64] &= !(1 << (place % 64));
        done[place / 64] |= 1 << (place % 64);
    }
    true
}

fn is_empty(set: &[u64]) -> bool {
    set.iter().all(|&word| word == 0)
}

#[inline]
fn bits(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(index, &word)| {
        let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        remaining.take_while(|&word| word != 0).map(move |word| index * 64 + word.trailing_zeros() as usize)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::{Graph, numbered};

    fn sums(graph: &Graph) -> Vec<BoundedCount> {
        let nodes: Vec<_> = Node::range(graph.node_count()).collect();
        clique_sums(graph.either(), &nodes, &Progress::hidden())
    }

    proptest! {
        #[test]
        fn equals_petgraphs_listing(edges in prop::collection::vec((0..14u32, 0..14u32), 0..110)) {
            let graph = Graph::new(14, &numbered(&edges), false);
            let links = graph.either().pairs().filter(|(a, b)| a < b).map(|(a, b)| (a.0, b.0));
            let listed = petgraph::graph::UnGraph::<(), ()>::from_edges(links);
            let mut expected = [BoundedCount { value: 0.0, exact: true }; 14];
            for clique in petgraph::algo::maximal_cliques(&listed).iter().filter(|clique| clique.len() >= 3) {
                clique.iter().for_each(|node| expected[node.index()].value += clique.len() as f32);
            }
            prop_assert_eq!(sums(&graph), expected);
        }
    }

    #[test]
    fn exponentially_many_cliques_give_a_marked_bound() {
        // 30 groups of three, linked only across groups: 3^30 maximal cliques.
        let edges: Vec<_> =
            (0..90).flat_map(|a| (0..90).map(move |b| (a, b))).filter(|(a, b)| a / 3 < b / 3).collect();
        assert!(
            sums(&Graph::new(90, &numbered(&edges), true)).iter().all(|sum| !sum.exact && sum.value >= 30.0)
        );
    }

    #[test]
    fn triangle_share_counts_linked_pairs() {
        let graph = Graph::new(4, &numbered(&[(0, 1), (0, 2), (0, 3), (1, 2)]), false);
        assert_eq!(closed_triangle_share(graph.either(), &[0, 1, 3].map(Node)), [1.0 / 3.0, 1.0, 0.0]);
    }
}
