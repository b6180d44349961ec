//! How many nodes each node reaches.
//!
//! A search from every node is quadratic. Instead, strongly connected components are merged, and sets
//! of 512 nodes at a time flow backwards through the acyclic rest as bits.

use hashbrown::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::bounded::BoundedCount;
use super::{Adjacency, Graph, Node};

const WORDS: usize = 8;
const BATCH: usize = WORDS * 64;
/// Unions of bit sets that one connected part may cost: a few seconds.
pub const EXACT_BUDGET: usize = 1 << 30;
/// Past that budget, each node's search stops after this many edges.
const SEARCH_EDGES: usize = 256;
const SEARCHES_AT_ONCE: usize = 2048;

pub fn reach(graph: &Graph, budget: usize) -> Vec<BoundedCount> {
    let mut connected = UnionFind::<u32>::new(graph.node_count());
    for (from, to) in graph.outgoing().pairs() {
        connected.union(from.0, to.0);
    }
    // Components come with successors first, and keep that order within their part.
    let mut parts: HashMap<u32, Vec<Vec<Node>>> = HashMap::new();
    // Each component is a node of its part's merged graph.
    let mut component_of = vec![Node::default(); graph.node_count()];
    for members in kosaraju_scc(graph) {
        let part = parts.entry(connected.find_mut(members[0].0)).or_default();
        members.iter().for_each(|&node| component_of[node.index()] = Node::new(part.len()));
        part.push(members);
    }
    let parts: Vec<_> = parts.into_values().collect();
    let sizes: Vec<_> =
        parts.par_iter().map(|part| reach_in_part(graph, part, &component_of, budget)).collect();
    let mut reached = vec![BoundedCount::default(); graph.node_count()];
    for (members, size) in parts.iter().flatten().zip(sizes.into_iter().flatten()) {
        members.iter().for_each(|&node| reached[node.index()] = size);
    }
    reached
}

fn reach_in_part(
    graph: &Graph,
    components: &[Vec<Node>],
    component_of: &[Node],
    budget: usize,
) -> Vec<BoundedCount> {
    let links = components.iter().flatten().flat_map(|&node| {
        let own = component_of[node.index()];
        graph.outgoing().of(node).iter().map(move |&next| (own, component_of[next.index()]))
    });
    let successors = Adjacency::new(components.len(), links.filter(|(from, to)| from != to));
    let owners: Vec<usize> = components
        .iter()
        .enumerate()
        .flat_map(|(index, members)| members.iter().map(move |_| index))
        .collect();
    if owners.len().div_ceil(BATCH) * (components.len() + successors.entry_count()) > budget {
        return lower_bounds(&successors, components);
    }
    let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let counts = owners.par_chunks(BATCH).map(|batch| count_reached(&successors, batch)).reduce_with(add);
    counts.into_iter().flatten().map(|count| BoundedCount { value: count as f32, exact: true }).collect()
}

/// For each component, how many nodes of one batch it reaches. `owners` gives those nodes' components.
#[multiversion::multiversion(targets("x86_64+avx2+popcnt"))]
fn count_reached(successors: &Adjacency, owners: &[usize]) -> Vec<u32> {
    // Components before the first owner cannot reach the batch.
    let first = owners[0];
    let mut sets = vec![[0u64; WORDS]; successors.node_count() - first];
    for (bit, owner) in owners.iter().enumerate() {
        sets[owner - first][bit / 64] |= 1 << (bit % 64);
    }
    let mut counts = vec![0; successors.node_count()];
    for component in first..successors.node_count() {
        let mut set = sets[component - first];
        for &next in
            successors.of(Node::new(component)).iter().rev().take_while(|&&next| next.index() >= first)
        {
            set.iter_mut().zip(sets[next.index() - first]).for_each(|(word, more)| *word |= more);
        }
        sets[component - first] = set;
        counts[component] = set.iter().map(|word| word.count_ones()).sum();
    }
    counts
}

/// A short search from each component. Where it is cut off, the farthest-reaching successor adds to the bound.
fn lower_bounds(successors: &Adjacency, components: &[Vec<Node>]) -> Vec<BoundedCount> {
    let search = |start: usize| {
        let mut seen = HashSet::with_capacity(SEARCH_EDGES);
        let mut pending = vec![Node::new(start)];
        let mut edges = 0;
        let mut size = components[start].len();
        while let Some(component) = pending.pop() {
            for &next in successors.of(component) {
                edges += 1;
                if edges > SEARCH_EDGES {
                    return BoundedCount { value: size as f32, exact: false };
                } else if seen.insert(next) {
                    size += components[next.index()].len();
                    pending.push(next);
                }
            }
        }
        BoundedCount { value: size as f32, exact: true }
    };
    let mut sizes: Vec<BoundedCount> = Vec::with_capacity(components.len());
    for start in (0..components.len()).step_by(SEARCHES_AT_ONCE) {
        // A successor that is past what a search can count gives the better bound anyway.
        let is_beyond = |next: &Node| {
            sizes.get(next.index()).is_some_and(|size| !size.exact && size.value > SEARCH_EDGES as f32)
        };
        let bound = |index: usize| {
            if successors.of(Node::new(index)).iter().any(is_beyond) {
                BoundedCount::default()
            } else {
                search(index)
            }
        };
        let found = Vec::from_par_iter(
            (start..components.len().min(start + SEARCHES_AT_ONCE)).into_par_iter().map(bound),
        );
        for (index, own) in (start..).zip(found) {
            let farthest = successors
                .of(Node::new(index))
                .iter()
                .map(|&next| sizes[next.index()].value)
                .fold(0.0, f32::max);
            sizes.push(BoundedCount {
                value: own.value.max(farthest + components[index].len() as f32),
                ..own
            });
        }
    }
    sizes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::numbered;
    use crate::graph::walk::BfsTree;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(12))]
        #[test]
        fn equals_a_search_from_each_node(edges in prop::collection::vec((0..1200u32, 0..1200u32), 900..1800)) {
            let graph = Graph::new(1200, &numbered(&edges), false);
            let exact = reach(&graph, EXACT_BUDGET);
            let bounded = reach(&graph, 0);
            for node in 0..1200 {
                let size = BfsTree::new(graph.outgoing(), Node::new(node)).nodes.len() as f32;
                prop_assert_eq!(exact[node], BoundedCount { value: size, exact: true });
                let BoundedCount { value, exact } = bounded[node];
                prop_assert!(value == size || (value < size && !exact));
            }
        }
    }
}
