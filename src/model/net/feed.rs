//! Makes the tensors and blocks that a network is fed.

use anyhow::Result;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use tch::{Device, Tensor};

use super::architectures::{EdgeValues, MessageSources};
use super::block::{Block, Sampling};
use super::{Net, NetworkDesign, Pass, to_tensor};
use crate::features::Inputs;
use crate::graph::Node;

pub struct BatchLoader<'a> {
    pub design: NetworkDesign,
    pub inputs: &'a Inputs,
    pub(super) net: Box<dyn Net>,
    pub device: Device,
}

/// All that a forward pass needs for a set of nodes.
pub struct NodeBatch {
    pub prepared: Tensor,
    pub blocks: Vec<Block>,
}

impl<'a> BatchLoader<'a> {
    pub fn fused(&self) -> bool {
        self.device == Device::Cpu
    }

    pub fn neighbours(&self, layer: usize) -> impl Fn(Node) -> &'a [Node] + use<'a> {
        let graph = &self.inputs.data.graph;
        let side = match self.design.architecture.wiring(layer, self.design.depth).0 {
            MessageSources::Nobody => None,
            MessageSources::Senders => Some(graph.incoming()),
            MessageSources::Neighbours => Some(graph.either()),
        };
        move |node| side.map_or(&[], |side| side.of(node))
    }

    /// Scaled features, and structure if the design takes it.
    pub fn rows(&self, nodes: &[Node]) -> Result<Tensor> {
        let NetworkDesign { features, structure, .. } = &self.design;
        let own = to_tensor(
            &features.rows_from(|node| self.inputs.row(node), nodes),
            nodes.len(),
            features.width(),
            self.device,
        )?;
        if structure.width() == 0 {
            return Ok(own);
        }
        let placed = to_tensor(
            &structure.rows(&self.inputs.structure().table, nodes),
            nodes.len(),
            structure.width(),
            self.device,
        )?;
        Ok(Tensor::f_cat(&[own, placed], 1)?)
    }

    pub fn block(&self, layer: usize, targets: &[Node], sampling: Sampling) -> Result<Block> {
        let neighbours = self.neighbours(layer);
        let mut block = Block::new(targets, &neighbours, sampling);
        let nodes = &block.nodes;
        let edges = &*block.edges;
        let drawn = |target: usize| (edges.of(target).len() - 1) as f32;
        let values: Vec<f32> = match self.design.architecture.wiring(layer, self.design.depth).1 {
            EdgeValues::None => return Ok(block),
            EdgeValues::RelationMeans if !self.inputs.relations.is_empty() => self.relation_means(&block),
            EdgeValues::Mean | EdgeValues::RelationMeans => edges
                .ends()
                .map(|(target, source)| if target == source { 0.0 } else { 1.0 / drawn(target) })
                .collect(),
            EdgeValues::Symmetric => {
                let degrees: Vec<f32> = nodes.iter().map(|&node| neighbours(node).len() as f32).collect();
                // The drawn neighbours stand in for all of them.
                let stand_in = |target: usize, source: usize| {
                    if target == source { 1.0 } else { degrees[target] / drawn(target) }
                };
                edges
                    .ends()
                    .map(|(target, source)| {
                        stand_in(target, source) / ((degrees[target] + 1.0) * (degrees[source] + 1.0)).sqrt()
                    })
                    .collect()
            }
            EdgeValues::Attributes => self.attributes(&block),
        };
        block.values =
            Some(to_tensor(&values, edges.from.len(), values.len() / edges.from.len().max(1), self.device)?);
        Ok(block)
    }

    fn relation_means(&self, block: &Block) -> Vec<f32> {
        let width = self.inputs.relations.len();
        let mut values = self.attributes(block);
        for target in 0..block.edges.targets() {
            let own = block.edges.of(target);
            let own = &mut values[own.start * width..own.end * width];
            for relation in 0..width {
                let count = own.iter().skip(relation).step_by(width).sum::<f32>().max(1.0);
                own.iter_mut().skip(relation).step_by(width).for_each(|value| *value /= count);
            }
        }
        values
    }

    /// A self-loop has none, and keeps zeros.
    fn attributes(&self, block: &Block) -> Vec<f32> {
        let Inputs { data, relations, edge_attributes, .. } = self.inputs;
        let scaling = &self.design.edge_attributes;
        let nodes = &block.nodes;
        let width = relations.len() + scaling.width();
        if width == 0 {
            return Vec::new();
        }
        let ends: Vec<(Node, Node)> =
            block.edges.ends().map(|(target, source)| (nodes[target], nodes[source])).collect();
        let sides: Vec<_> = relations.iter().map(|relation| relation.either()).collect();
        let mut values = vec![0.0; ends.len() * width];
        values.par_chunks_mut(width).zip(ends).with_min_len(4096).for_each(|(row, (to, from))| {
            row.iter_mut()
                .zip(&sides)
                .for_each(|(member, side)| *member = f32::from(side.position(to, from).is_some()));
            if let Some(edge) =
                (scaling.width() > 0).then(|| data.graph.outgoing().position(from, to)).flatten()
            {
                scaling.apply(edge_attributes.row(edge), &mut row[sides.len()..]);
            }
        });
        values
    }

    /// One block for each layer, the first layer's first.
    pub fn blocks(
        &self,
        targets: &[Node],
        mut sampling: Option<(usize, &mut Pcg64Mcg)>,
    ) -> Result<Vec<Block>> {
        let mut blocks: Vec<Block> = Vec::new();
        for layer in (0..self.net.footprints().len()).rev() {
            let sampling = sampling.as_mut().map(|(most, random)| (*most, &mut **random));
            blocks
                .insert(0, self.block(layer, blocks.first().map_or(targets, |next| &next.nodes), sampling)?);
        }
        Ok(blocks)
    }

    pub fn batch(&self, targets: &[Node], sampling: Sampling) -> Result<NodeBatch> {
        let blocks = self.blocks(targets, sampling)?;
        let prepared =
            self.net.prepare(self.rows(&blocks[0].nodes)?, &blocks[0], &mut Pass::scoring(self.fused()))?;
        Ok(NodeBatch { prepared, blocks })
    }

    /// The distinct sources and the edges of a layer's block, counted without building it.
    pub fn measure(&self, layer: usize, targets: &[Node]) -> (Vec<Node>, usize) {
        let neighbours = self.neighbours(layer);
        let mut seen = vec![false; self.inputs.data.node_count()];
        let ends = || targets.iter().flat_map(|target| neighbours(*target).iter().chain([target])).copied();
        let sources = ends().filter(|&node| !std::mem::replace(&mut seen[node.index()], true)).collect();
        (sources, targets.iter().map(|&target| neighbours(target).len() + 1).sum())
    }

    /// The memory that training on these nodes in one batch would take.
    pub fn full_batch_bytes(&self, targets: &[Node]) -> usize {
        let mut targets = targets.to_vec();
        let mut bytes = 0;
        for (layer, footprint) in self.net.footprints().into_iter().enumerate().rev() {
            let (sources, edges) = self.measure(layer, &targets);
            bytes += footprint.bytes(sources.len(), targets.len(), edges, self.fused());
            targets = sources;
        }
        bytes
    }

    /// The most that a sampled batch of `size` nodes can take.
    pub fn sampled_bytes(&self, size: usize, fan_out: usize) -> usize {
        let nodes = self.inputs.data.node_count();
        let all_edges = self.inputs.data.graph.either().entry_count();
        let mut targets = size;
        let mut bytes = 0;
        for footprint in self.net.footprints().into_iter().rev() {
            let edges = targets + (targets * fan_out).min(all_edges);
            bytes += footprint.bytes(edges.min(nodes), targets, edges, self.fused());
            targets = edges.min(nodes);
        }
        bytes
    }
}
