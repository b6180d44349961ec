//! `sage` on a ledger's transfers: each row's features are binned and embedded, and a perceptron sees a
//! transfer's own embedding beside the mean of those of the earlier transfers that it is linked to.

use anyhow::Result;
use tch::Tensor;

use super::mlp::Mlp;
use crate::model::net::layers::{BinEdges, Linear, PiecewiseLinear, aggregate};
use crate::model::net::params::ParamsBuilder;
use crate::model::net::{Block, Footprint, Net, Pass};

const WIDTH: usize = 64;

pub struct BinnedSage {
    encoding: PiecewiseLinear,
    embedding: Linear,
    classifier: Mlp,
}

impl BinnedSage {
    pub fn new(builder: &mut ParamsBuilder, edges: &BinEdges) -> Result<Self> {
        let encoding = PiecewiseLinear::new(edges, builder.params.device)?;
        let embedding = Linear::new(builder, "embedding", encoding.width, WIDTH)?;
        Ok(Self { encoding, embedding, classifier: Mlp::new(builder, 2 * WIDTH)? })
    }
}

impl Net for BinnedSage {
    fn footprints(&self) -> Vec<Footprint> {
        vec![
            Footprint { source: 2 * self.encoding.width, target: 2 * WIDTH, edge: 2, message: 0 },
            Footprint { source: 2 * WIDTH, target: 14 * WIDTH, edge: 5, message: 4 * WIDTH },
        ]
    }

    fn prepare(&self, x: Tensor, _: &Block, _: &mut Pass) -> Result<Tensor> {
        self.encoding.forward(&x)
    }

    fn layer(&self, index: usize, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        if index == 0 {
            return Ok(self.embedding.forward(x)?.f_relu_()?);
        }
        let around = aggregate(x, block.values()?, block, pass)?;
        self.classifier.classify(&Tensor::f_cat(&[block.own_rows(x)?, around], 1)?, pass)
    }
}
