//! The edges that one layer needs in order to compute a set of nodes.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use hashbrown::HashMap;
use rand::seq::index;
use rand_pcg::Pcg64Mcg;
use tch::{Device, Tensor};

use crate::graph::Node;
use crate::groups::Groups;

/// Edges grouped by target. Each target's first edge is its one self-loop.
pub struct BlockEdges {
    pub sources: usize,
    starts: Vec<u32>,
    /// Each edge's source.
    pub from: Vec<u32>,
    by_source: OnceLock<BySource>,
}

/// The same edges grouped by source, each as its number and its target.
pub type BySource = Groups<(u32, u32)>;

impl BlockEdges {
    pub fn targets(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn of(&self, target: usize) -> Range<usize> {
        self.starts[target] as usize..self.starts[target + 1] as usize
    }

    /// The edges of a run of targets.
    pub fn span(&self, targets: &Range<usize>) -> Range<usize> {
        self.starts[targets.start] as usize..self.starts[targets.end] as usize
    }

    /// Each edge's target and source, in order.
    pub fn ends(&self) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
        (0..self.targets()).flat_map(move |target| {
            self.from[self.of(target)].iter().map(move |&from| (target, from as usize))
        })
    }

    pub fn by_source(&self) -> &BySource {
        self.by_source.get_or_init(|| {
            let by_source =
                |(edge, (target, source)): (usize, (usize, usize))| (source, (edge as u32, target as u32));
            Groups::new(self.sources, self.ends().enumerate().map(by_source))
        })
    }
}

pub struct Block {
    /// The sources' nodes in the graph. The targets come first among them.
    pub nodes: Vec<Node>,
    pub edges: Arc<BlockEdges>,
    /// What the architecture wants to know of each edge: a fixed weight, attributes or relations.
    pub values: Option<Tensor>,
    indices: OnceLock<(Tensor, Tensor)>,
}

/// At most so many neighbours for each target, drawn at random.
pub type Sampling<'a> = Option<(usize, &'a mut Pcg64Mcg)>;

impl Block {
    /// `targets` are distinct.
    pub fn new<'a>(
        targets: &[Node],
        neighbours: impl Fn(Node) -> &'a [Node],
        mut sampling: Sampling,
    ) -> Self {
        let mut nodes = targets.to_vec();
        let mut places: HashMap<Node, u32> = targets.iter().copied().zip(0..).collect();
        let mut starts = vec![0];
        let mut from = Vec::new();
        for &target in targets {
            let mut link = |node: Node| {
                let add = || {
                    nodes.push(node);
                    nodes.len() as u32 - 1
                };
                from.push(*places.entry(node).or_insert_with(add));
            };
            link(target);
            let all = neighbours(target);
            match &mut sampling {
                Some((most, random)) if all.len() > *most => {
                    index::sample(*random, all.len(), *most).iter().for_each(|i| link(all[i]))
                }
                _ => all.iter().copied().for_each(link),
            }
            starts.push(from.len() as u32);
        }
        let edges = Arc::new(BlockEdges { sources: nodes.len(), starts, from, by_source: OnceLock::new() });
        Self { nodes, edges, values: None, indices: OnceLock::new() }
    }

    pub fn targets(&self) -> i64 {
        self.edges.targets() as i64
    }

    /// The targets' rows, out of a row for each source.
    pub fn own_rows(&self, x: &Tensor) -> Result<Tensor> {
        Ok(x.f_narrow(0, 0, self.targets())?)
    }

    pub fn values(&self) -> Result<&Tensor> {
        anyhow::Context::context(self.values.as_ref(), "this layer needs values on its edges")
    }

    /// Each edge's source and target, for tch's own operations.
    pub fn indices(&self, device: Device) -> Result<&(Tensor, Tensor)> {
        if let Some(indices) = self.indices.get() {
            return Ok(indices);
        }
        let (to, from): (Vec<i64>, Vec<i64>) =
            self.edges.ends().map(|(target, source)| (target as i64, source as i64)).unzip();
        let indices = (
            Tensor::f_from_slice(&from)?.f_to_device(device)?,
            Tensor::f_from_slice(&to)?.f_to_device(device)?,
        );
        Ok(self.indices.get_or_init(|| indices))
    }
}
