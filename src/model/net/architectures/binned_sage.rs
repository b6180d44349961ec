//! `sage` on a ledger's transfers: each row's features are binned and embedded, and a perceptron sees a
//! transfer's own embedding beside, for each relation, the mean of those of the earlier transfers that it is linked to.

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
    /// Without any, all links are one.
    relations: usize,
}

impl BinnedSage {
    pub fn new(builder: &mut ParamsBuilder, edges: &BinEdges, relations: usize) -> Result<Self> {
        let encoding = PiecewiseLinear::new(edges, builder.params.device)?;
        let embedding = Linear::new(builder, "embedding", encoding.width, WIDTH)?;
        let relations = relations.max(1);
        Ok(Self { encoding, embedding, classifier: Mlp::new(builder, (1 + relations) * WIDTH)?, relations })
    }
}

impl Net for BinnedSage {
    fn footprints(&self) -> Vec<Footprint> {
        vec![
            Footprint { source: 2 * self.encoding.width, target: 2 * WIDTH, edge: 2, message: 0 },
            Footprint {
                source: 2 * WIDTH,
                target: (10 + 4 * self.relations) * WIDTH,
                edge: 5 * self.relations,
                message: 4 * WIDTH * self.relations,
            },
        ]
    }

    fn prepare(&self, x: Tensor, _: &Block, _: &mut Pass) -> Result<Tensor> {
        self.encoding.forward(&x)
    }

    fn layer(&self, index: usize, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        if index == 0 {
            return Ok(self.embedding.forward(x)?.f_relu_()?);
        }
        // Each relation is a head of one aggregation, with a copy of the embedding.
        let around = aggregate(&x.f_repeat([1, self.relations as i64])?, block.values()?, block, pass)?;
        self.classifier.classify(&Tensor::f_cat(&[block.own_rows(x)?, around], 1)?, pass)
    }
}
