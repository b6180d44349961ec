//! The layers, each defined in plain tch, with PyTorch Geometric's arithmetic and weight names.
//! On the CPU they hand over to `kernels`; on other devices the definitions run as they stand.

mod bins;
mod gat;
mod gatv2;
mod gcn;
mod linear;
mod norm;

use anyhow::Result;
pub use bins::{BinEdges, PiecewiseLinear};
pub use gat::GatConv;
pub use gatv2::{GatV2Conv, HeadMerge};
pub use gcn::GcnConv;
pub use linear::Linear;
pub use norm::{BatchNorm, InputNorm};
use tch::Tensor;

use super::block::Block;
use super::kernels;
use super::pass::Pass;

pub const ATTENTION_SLOPE: f64 = 0.2;

/// tch's own has its slope fixed at 0.01.
fn leaky_relu(x: &Tensor, slope: f64) -> Result<Tensor> {
    Ok(x.f_where_self(&x.f_gt(0.0)?, &x.f_mul_scalar(slope)?)?)
}

/// For each target and head, the weighted sum of its sources' values.
/// `values` is sources × (heads · channels), and `weights` edges × heads.
pub fn aggregate(values: &Tensor, weights: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
    if pass.fused {
        return kernels::aggregate::aggregate(values, weights, block, pass);
    }
    let (from, to) = block.indices(values.device())?;
    let (edges, heads) = weights.size2()?;
    let (_, width) = values.size2()?;
    let messages =
        values.f_index_select(0, from)?.f_reshape([edges, heads, -1])?.f_mul(&weights.f_unsqueeze(2)?)?;
    let sums = values.f_new_zeros([block.targets(), width], (values.f_kind()?, values.device()))?;
    Ok(sums.f_index_add(0, to, &messages.f_reshape([edges, width])?)?)
}

/// A softmax over each target's edges, for each head. `logits` is edges × heads.
fn edge_softmax(logits: &Tensor, block: &Block) -> Result<Tensor> {
    let (_, to) = block.indices(logits.device())?;
    let zeros = Tensor::f_zeros([block.targets(), logits.size2()?.1], (logits.f_kind()?, logits.device()))?;
    let spread_to = to.f_unsqueeze(1)?.f_expand_as(logits)?;
    let highest = zeros.f_internal_scatter_reduce(0, &spread_to, &logits.f_detach()?, "amax", false)?;
    let powers = logits.f_sub(&highest.f_index_select(0, to)?)?.f_exp()?;
    Ok(powers.f_div(&zeros.f_index_add(0, to, &powers)?.f_index_select(0, to)?)?)
}
