//! Graph attention (Veličković et al., 2018). For each head, `y_i = Σ_j α_ij W x_j`, where α is the softmax
//! over i's edges of `LeakyReLU(a_src · W x_j + a_dst · W x_i + u · e_ij)` and e holds the edge's attributes.
//! Heads are concatenated, and a bias is added.

use anyhow::Result;
use tch::Tensor;

use super::{ATTENTION_SLOPE, aggregate, edge_softmax, leaky_relu};
use crate::model::net::block::Block;
use crate::model::net::params::{Init, ParamsBuilder};
use crate::model::net::pass::Pass;

pub struct GatConv {
    weight: Tensor,
    /// Heads × channels each.
    source_attention: Tensor,
    target_attention: Tensor,
    /// Heads × attributes, where edges have any.
    edge_attention: Option<Tensor>,
    bias: Tensor,
    dropout: f64,
}

impl GatConv {
    pub fn new(
        builder: &mut ParamsBuilder,
        name: &str,
        inputs: usize,
        [heads, channels]: [usize; 2],
        attributes: usize,
        dropout: f64,
    ) -> Result<Self> {
        Ok(Self {
            weight: builder.weight(
                format!("{name}.lin.weight"),
                &[heads * channels, inputs],
                Init::Glorot,
            )?,
            source_attention: builder.weight(format!("{name}.att_src"), &[heads, channels], Init::Glorot)?,
            target_attention: builder.weight(format!("{name}.att_dst"), &[heads, channels], Init::Glorot)?,
            edge_attention: (attributes > 0)
                .then(|| builder.weight(format!("{name}.att_edge"), &[heads, attributes], Init::Glorot))
                .transpose()?,
            bias: builder.weight(format!("{name}.bias"), &[heads * channels], Init::Constant(0.0))?,
            dropout,
        })
    }

    pub fn forward(&self, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        let (from, to) = block.indices(x.device())?;
        let projected = x.f_mm(&self.weight.f_tr()?)?;
        let by_head = projected.f_unflatten(1, self.source_attention.size())?;
        let pull = |attention: &Tensor, ends: &Tensor| {
            by_head.f_mul(attention)?.f_sum_dim_intlist(2, false, None)?.f_index_select(0, ends)
        };
        let mut logits = pull(&self.source_attention, from)?.f_add(&pull(&self.target_attention, to)?)?;
        if let Some(attention) = &self.edge_attention {
            logits = logits.f_addmm(block.values()?, &attention.f_tr()?)?;
        }
        let shares = edge_softmax(&leaky_relu(&logits, ATTENTION_SLOPE)?, block)?;
        pass.attention = Some(shares.f_detach()?);
        let kept = pass.dropout(self.dropout).apply(&shares)?;
        Ok(aggregate(&projected, &kept, block, pass)?.f_add(&self.bias)?)
    }
}
