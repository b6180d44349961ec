//! Li et al.'s neural baseline: two hidden layers on a node's own features.

use anyhow::Result;
use tch::Tensor;

use crate::model::net::layers::Linear;
use crate::model::net::params::ParamsBuilder;
use crate::model::net::{Block, Footprint, Net, Pass};

const WIDTH: usize = 64;
const DROPOUT: f64 = 0.2;

pub struct Mlp {
    hidden: [Linear; 2],
    output: Linear,
    features: usize,
}

impl Mlp {
    pub fn new(builder: &mut ParamsBuilder, features: usize) -> Result<Self> {
        let hidden = [
            Linear::new(builder, "hidden0", features, WIDTH)?,
            Linear::new(builder, "hidden1", WIDTH, WIDTH)?,
        ];
        Ok(Self { hidden, output: Linear::new(builder, "output", WIDTH, 1)?, features })
    }

    pub fn classify(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        let mut x = x.shallow_clone();
        for layer in &self.hidden {
            x = pass.dropout(DROPOUT).apply(&layer.forward(&x)?.f_relu()?)?;
        }
        self.output.forward(&x)
    }
}

impl Net for Mlp {
    fn footprints(&self) -> Vec<Footprint> {
        vec![Footprint { source: 2 * self.features, target: 10 * WIDTH, edge: 2, message: 0 }]
    }

    fn layer(&self, _: usize, x: &Tensor, _: &Block, pass: &mut Pass) -> Result<Tensor> {
        self.classify(x, pass)
    }
}
