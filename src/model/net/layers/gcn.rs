//! Graph convolution (Kipf and Welling, 2017): `y_i = Σ_j W x_j / √(d_i d_j) + b`, over i's sources j and
//! itself, where d counts incoming edges and the self-loop. The block's values are those weights.

use anyhow::Result;
use tch::Tensor;

use super::{BatchNorm, InputNorm, aggregate};
use crate::model::net::block::Block;
use crate::model::net::params::{Init, ParamsBuilder};
use crate::model::net::pass::Pass;
use crate::model::net::products;

pub struct GcnConv {
    /// Outputs × inputs.
    weight: Tensor,
    bias: Tensor,
}

impl GcnConv {
    pub fn new(builder: &mut ParamsBuilder, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self {
            weight: builder.weight(format!("{name}.lin.weight"), &[outputs, inputs], Init::Glorot)?,
            bias: builder.weight(format!("{name}.bias"), &[outputs], Init::Constant(0.0))?,
        })
    }

    pub fn forward(&self, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        self.sum(&x.f_mm(&self.weight.f_tr()?)?, block, pass)
    }

    /// Equals `forward` on `norm` of the ReLU of `x`, for a layer with one output.
    pub fn forward_rectified(
        &self,
        norm: &BatchNorm,
        x: &Tensor,
        block: &Block,
        pass: &mut Pass,
    ) -> Result<Tensor> {
        self.sum(&norm.readout(x, &self.weight, pass)?, block, pass)
    }

    fn sum(&self, projected: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        Ok(aggregate(projected, block.values()?, block, pass)?.f_add(&self.bias)?)
    }

    /// The sum and the projection commute, so a constant input can be summed once, before any weights.
    /// Two more columns follow: the sum of the weights, for the norm's bias, and ones for our own.
    pub fn presum(x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        let with_ones = |x: &Tensor| x.f_pad([0, 1], "constant", 1.0);
        Ok(with_ones(&aggregate(&with_ones(x)?, block.values()?, block, pass)?)?)
    }

    /// Equals `forward` on `norm` of `x`, given `presum` of `x`.
    pub fn forward_presummed(&self, presummed: &Tensor, norm: &InputNorm) -> Result<Tensor> {
        let folded = norm.then_weight(&self.weight)?;
        let weight =
            Tensor::f_cat(&[folded.weight, folded.bias.f_unsqueeze(1)?, self.bias.f_unsqueeze(1)?], 1)?;
        Ok(products::linear(presummed, &weight, None)?)
    }
}
