//! `y = x Wᵀ + b`, with Glorot weights and zero bias at the start.

use anyhow::Result;
use tch::Tensor;

use crate::model::net::params::{Init, ParamsBuilder};
use crate::model::net::products;

pub struct Linear {
    /// Outputs × inputs.
    pub weight: Tensor,
    pub bias: Tensor,
}

impl Linear {
    pub fn new(builder: &mut ParamsBuilder, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self {
            weight: builder.weight(format!("{name}.weight"), &[outputs, inputs], Init::Glorot)?,
            bias: builder.weight(format!("{name}.bias"), &[outputs], Init::Constant(0.0))?,
        })
    }

    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        Ok(products::linear(x, &self.weight, Some(&self.bias))?)
    }
}
