//! The BFS trees of each class: their measures, and samples of them.

use rayon::prelude::*;

use super::groups::{Class, Group, Rows};
use super::separation::auroc;
use crate::data::Dataset;
use crate::features::MONEY_LINKS;
use crate::graph::walk::BfsTree;
use crate::graph::{Adjacency, Graph, Node};
use crate::investigate::Investigation;

/// A tree is cut at this size, which no time step of Elliptic reaches.
pub const MOST_NODES: usize = 10_000;
/// A class's trees are measured in random order, until there are so many or they have cost so many edges.
const MOST_TREES: usize = 50_000;
const MOST_EDGES: usize = 20_000_000;
const TREES_AT_ONCE: usize = 128;
/// A smaller tree has no shape to look at.
pub const WORTH_SEEING: usize = 4;

/// The graph that trees grow in, if it has any edges. This may have to build it.
/// Between transfers only money counts, since a chain of one party's transfers says nothing but how many it has.
pub fn graph_for_trees(data: &Dataset) -> Option<&Graph> {
    let graph = match data.transfer_ledger() {
        Some(_) => &data.relations.iter().find(|relation| relation.name == MONEY_LINKS)?.graph,
        None => &data.graph,
    };
    (graph.edge_count() > 0).then_some(graph)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Size,
    Depth,
    /// The mean number of children of the nodes that have any. A single node has none.
    Branching,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Size, Self::Depth, Self::Branching];

    pub fn of(self, tree: &BfsTree) -> f32 {
        let size = tree.nodes.len();
        match self {
            Self::Size => size as f32,
            Self::Depth => (tree.levels.len() - 1) as f32,
            Self::Branching => {
                let has_new_parent = |&place: &usize| tree.parent(place) != tree.parent(place - 1);
                (size - 1) as f32 / (1..size).filter(has_new_parent).count() as f32
            }
        }
    }
}

pub struct Shapes {
    pub classes: Vec<ClassShapes>,
    /// For each measure, if there are two classes to tell apart.
    pub aurocs: Option<[f64; 3]>,
}

pub struct ClassShapes {
    pub class: Class,
    pub members: usize,
    /// For each measure, its values in the trees that were measured and have one, ascending.
    values: [Vec<f32>; 3],
}

impl Shapes {
    pub fn new(investigation: &Investigation, links: &Adjacency) -> Self {
        let groups = Group::all(investigation, Rows::All);
        let classes = Vec::from_iter(groups.iter().map(|group| ClassShapes::new(group, links)));
        let aurocs = Group::opposed(&groups).map(|_| {
            Measure::ALL.map(|measure| auroc(classes[0].values(measure), classes[1].values(measure)))
        });
        Self { classes, aurocs }
    }
}

impl ClassShapes {
    fn new(group: &Group, links: &Adjacency) -> Self {
        let measure = |&root: &Node| {
            let tree = BfsTree::of_at_most(links, root, MOST_NODES);
            let cost: usize = tree.nodes.iter().map(|&node| links.of(node).len()).sum();
            (Measure::ALL.map(|measure| measure.of(&tree)), cost)
        };
        let mut trees: Vec<[f32; 3]> = Vec::new();
        let mut edges = 0;
        for roots in group.sample(MOST_TREES, 0).chunks(TREES_AT_ONCE) {
            let (measured, costs): (Vec<_>, Vec<usize>) = roots.par_iter().map(measure).unzip();
            trees.extend(measured);
            edges += costs.iter().sum::<usize>();
            if edges > MOST_EDGES {
                break;
            }
        }
        let values = Measure::ALL.map(|measure| {
            let all = trees.iter().map(|tree| tree[measure as usize]);
            let mut values = Vec::from_iter(all.filter(|value| !value.is_nan()));
            values.sort_unstable_by(f32::total_cmp);
            values
        });
        Self { class: group.class, members: group.nodes.len(), values }
    }

    /// Ascending.
    pub fn values(&self, measure: Measure) -> &[f32] {
        &self.values[measure as usize]
    }

    pub fn share_from(&self, measure: Measure, least: f32) -> f64 {
        let values = self.values(measure);
        (values.len() - values.partition_point(|&value| value < least)) as f64 / values.len() as f64
    }

    /// The least value that this share of the trees does not pass.
    pub fn quantile(&self, measure: Measure, share: f64) -> f32 {
        let values = self.values(measure);
        let rank = (share * values.len() as f64).ceil() as usize;
        values.get(rank.saturating_sub(1)).copied().unwrap_or(f32::NAN)
    }
}

/// Some of one class's trees.
pub struct TreeSample {
    pub class: Class,
    pub members: usize,
    /// How many of all the members lead nowhere. None of them is drawn.
    pub singles: usize,
    /// The largest first.
    pub trees: Vec<BfsTree>,
}

impl TreeSample {
    /// So many of each of the first two classes, at random among those worth seeing. Smaller ones fill up.
    pub fn draw(investigation: &Investigation, links: &Adjacency, count: usize, seed: u64) -> Vec<Self> {
        let of_class = |mut group: Group| {
            let members = group.nodes.len();
            group.nodes.retain(|&node| !links.of(node).is_empty());
            let candidates = group.sample(MOST_TREES, seed);
            let is_small =
                |root: &&Node| BfsTree::of_at_most(links, **root, WORTH_SEEING).nodes.len() < WORTH_SEEING;
            let roots =
                candidates.iter().filter(|root| !is_small(root)).chain(candidates.iter().filter(is_small));
            let mut trees =
                Vec::from_iter(roots.take(count).map(|&root| BfsTree::of_at_most(links, root, MOST_NODES)));
            trees.sort_by_key(|tree| std::cmp::Reverse(tree.nodes.len()));
            Self { class: group.class, members, singles: members - group.nodes.len(), trees }
        };
        Group::all(investigation, Rows::All).into_iter().take(2).map(of_class).collect()
    }
}
