//! Scores nodes layer by layer within a memory budget, and attributes one node's score to its inputs.

use anyhow::Result;
use tch::Tensor;

use super::feed::Feed;
use super::params::{Builder, Origin};
use super::{Design, Pass, to_vec};
use crate::graph::Node;
use crate::model::{Compute, Inputs, Weights};
use crate::progress::Progress;

/// Larger pieces are no faster, and this keeps scoring from raising a run's peak memory.
const MOST_PIECE_BYTES: usize = 1_000_000_000;
/// Points on the way from the usual input to the real one.
const INTEGRATION_STEPS: usize = 16;

impl Feed<'_> {
    pub fn logits(&self, nodes: &[Node], memory: usize, progress: &Progress) -> Result<Vec<f32>> {
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let layers = self.net.footprints().len();
        let budget = (memory / layers).min(MOST_PIECE_BYTES);
        tch::no_grad(|| to_vec(&self.outputs(layers - 1, nodes, budget, progress)?))
    }

    /// One layer's output for `nodes`, from the layer below's for their sources. Halves what would not fit.
    fn outputs(&self, layer: usize, nodes: &[Node], budget: usize, progress: &Progress) -> Result<Tensor> {
        let (sources, edges) = self.measure(layer, nodes);
        if nodes.len() > 1
            && self.net.footprints()[layer].bytes(sources.len(), nodes.len(), edges, self.fused()) > budget
        {
            let (first, second) = nodes.split_at(nodes.len() / 2);
            let halves = [
                self.outputs(layer, first, budget, progress)?,
                self.outputs(layer, second, budget, progress)?,
            ];
            return Ok(Tensor::f_cat(&halves, 0)?);
        }
        let (block, pass) = (self.block(layer, nodes, None)?, &mut Pass::scoring(self.fused()));
        let x = match layer.checked_sub(1) {
            Some(below) => self.outputs(below, &block.nodes, budget, &Progress::hidden())?,
            None => self.net.prepare(self.rows(&block.nodes)?, &block, pass)?,
        };
        progress.advance(nodes.len() as u64);
        self.net.layer(layer, &x, &block, pass)
    }
}

/// A node's log-odds, less those with all inputs at their usual values, divided among the inputs.
pub struct Integrated {
    /// The node, and then all others that reach it.
    pub nodes: Vec<Node>,
    /// A row for each of them.
    pub effects: Vec<f32>,
    pub attention: Vec<(Node, f32)>,
}

impl Design {
    fn feed<'a>(&self, weights: &Weights, inputs: &'a Inputs, compute: Compute) -> Result<Feed<'a>> {
        let net = self.build(inputs, &mut Builder::new(Origin::Stored(weights), compute.device, false))?;
        Ok(Feed { design: self.clone(), inputs, net, device: compute.device })
    }

    pub fn logits(
        &self,
        weights: &Weights,
        inputs: &Inputs,
        nodes: &[Node],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        self.feed(weights, inputs, compute)?.logits(nodes, compute.memory, progress)
    }

    /// Integrated gradients (Sundararajan, Taly and Yan, 2017).
    pub fn integrate_gradients(
        &self,
        weights: &Weights,
        inputs: &Inputs,
        node: Node,
        compute: Compute,
    ) -> Result<Integrated> {
        let feed = self.feed(weights, inputs, compute)?;
        let blocks = feed.blocks(&[node], None)?;
        let real = feed.rows(&blocks[0].nodes)?;
        let mut slopes = real.f_zeros_like()?;
        for step in 0..INTEGRATION_STEPS {
            let x = real
                .f_mul_scalar((step as f64 + 0.5) / INTEGRATION_STEPS as f64)?
                .f_set_requires_grad(true)?;
            let mut pass = Pass::explaining(feed.fused());
            let prepared = feed.net.prepare(x.shallow_clone(), &blocks[0], &mut pass)?;
            let logit = feed.net.forward(&prepared, &blocks, &mut pass)?.f_sum(None)?;
            pass.backward(logit)?;
            let _ = slopes.f_add_(&x.f_grad()?)?;
        }
        let effects = to_vec(&slopes.f_mul(&real)?.f_div_scalar(INTEGRATION_STEPS as f64)?)?;

        let pass = &mut Pass::scoring(feed.fused());
        let _ = feed.net.forward(&feed.net.prepare(real, &blocks[0], pass)?, &blocks, pass)?;
        let shares =
            pass.attention.as_ref().map(|heads| to_vec(&heads.f_mean_dim(1, false, None)?)).transpose()?;
        let senders = blocks
            .last()
            .into_iter()
            .flat_map(|last| last.edges.ends().map(|(_, source)| last.nodes[source]));
        Ok(Integrated {
            nodes: blocks[0].nodes.clone(),
            effects,
            attention: senders.zip(shares.unwrap_or_default()).collect(),
        })
    }
}
