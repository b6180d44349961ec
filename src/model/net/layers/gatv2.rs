//! GATv2 (Brody, Alon and Yahav, 2022). For each head, `y_i = Σ_j α_ij W_l x_j`, where α is the softmax over
//! i's edges of `a · LeakyReLU(W_l x_j + W_r x_i)`. Heads are concatenated or averaged, and a bias is added.

use anyhow::Result;
use tch::Tensor;

use super::{ATTENTION_SLOPE, InputNorm, Linear, aggregate, edge_softmax, leaky_relu};
use crate::model::net::block::Block;
use crate::model::net::kernels::attention::attend;
use crate::model::net::params::{Init, ParamsBuilder};
use crate::model::net::pass::Pass;

#[derive(Clone, Copy, PartialEq)]
pub enum HeadMerge {
    Concatenated,
    Averaged,
}

pub struct GatV2Conv {
    left: Linear,
    right: Linear,
    /// Heads × channels.
    attention: Tensor,
    bias: Tensor,
    joined: HeadMerge,
    dropout: f64,
}

impl GatV2Conv {
    pub fn new(
        builder: &mut ParamsBuilder,
        name: &str,
        inputs: usize,
        [heads, channels]: [usize; 2],
        joined: HeadMerge,
        dropout: f64,
    ) -> Result<Self> {
        let outputs = if joined == HeadMerge::Concatenated { heads * channels } else { channels };
        Ok(Self {
            left: Linear::new(builder, &format!("{name}.lin_l"), inputs, heads * channels)?,
            right: Linear::new(builder, &format!("{name}.lin_r"), inputs, heads * channels)?,
            attention: builder.weight(format!("{name}.att"), &[heads, channels], Init::Glorot)?,
            bias: builder.weight(format!("{name}.bias"), &[outputs], Init::Constant(0.0))?,
            joined,
            dropout,
        })
    }

    pub fn forward(&self, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        self.project_and_attend(x, [&self.left, &self.right], block, pass)
    }

    /// Equals `forward` on `norm` of `x`.
    pub fn forward_after(
        &self,
        norm: &InputNorm,
        x: &Tensor,
        block: &Block,
        pass: &mut Pass,
    ) -> Result<Tensor> {
        self.project_and_attend(x, [&norm.then(&self.left)?, &norm.then(&self.right)?], block, pass)
    }

    fn project_and_attend(
        &self,
        x: &Tensor,
        [left, right]: [&Linear; 2],
        block: &Block,
        pass: &mut Pass,
    ) -> Result<Tensor> {
        let dropout = pass.dropout(self.dropout);
        let shape = self.attention.size();
        // The mean of the heads, each with the bias, is their mean plus the bias.
        let bias = if self.joined == HeadMerge::Averaged {
            self.bias.f_repeat([shape[0]])?
        } else {
            self.bias.shallow_clone()
        };
        let heads = if pass.fused {
            attend(x, [left, right], &self.attention, &bias, dropout, block, pass)?
        } else {
            let (from, to) = block.indices(x.device())?;
            let sources = left.forward(x)?;
            let targets = right.forward(&block.own_rows(x)?)?;
            let pairs = sources.f_index_select(0, from)?.f_add(&targets.f_index_select(0, to)?)?;
            let logits = leaky_relu(&pairs, ATTENTION_SLOPE)?
                .f_unflatten(1, &shape)?
                .f_mul(&self.attention)?
                .f_sum_dim_intlist(2, false, None)?;
            let shares = edge_softmax(&logits, block)?;
            pass.attention = Some(shares.f_detach()?);
            aggregate(&sources, &dropout.apply(&shares)?, block, pass)?.f_add(&bias)?
        };
        Ok(if self.joined == HeadMerge::Averaged {
            heads.f_unflatten(1, &shape)?.f_mean_dim(1, false, None)?
        } else {
            heads
        })
    }
}
