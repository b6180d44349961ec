//! `sage` on a ledger's transfers: each row's features are binned and embedded, and a perceptron sees a
//! transfer's own embedding beside the mean of those of the earlier transfers that it is linked to. The transfers
//! that name the same entity send a short message instead, which is averaged for each kind apart.

use anyhow::Result;
use tch::Tensor;

use super::mlp::Mlp;
use crate::model::net::layers::{BinEdges, Linear, PiecewiseLinear, aggregate};
use crate::model::net::params::ParamsBuilder;
use crate::model::net::{Block, Footprint, Net, Pass};

const WIDTH: usize = 64;
/// With a whole embedding for each kind of entity, the perceptron overfits the few frauds.
const MESSAGE_WIDTH: usize = 8;

pub struct BinnedSage {
    encoding: PiecewiseLinear,
    embedding: Linear,
    /// `None` if no kind of entity links transfers.
    message: Option<Linear>,
    classifier: Mlp,
    kinds: usize,
}

impl BinnedSage {
    /// Of the relations, the last is that of the parties, and each other is a kind of entity.
    pub fn new(builder: &mut ParamsBuilder, edges: &BinEdges, relations: usize) -> Result<Self> {
        let encoding = PiecewiseLinear::new(edges, builder.params.device)?;
        let embedding = Linear::new(builder, "embedding", encoding.width, WIDTH)?;
        let kinds = relations.saturating_sub(1);
        let classifier = Mlp::new(builder, 2 * WIDTH + kinds * MESSAGE_WIDTH)?;
        let message =
            (kinds > 0).then(|| Linear::new(builder, "message", WIDTH, MESSAGE_WIDTH)).transpose()?;
        Ok(Self { encoding, embedding, message, classifier, kinds })
    }
}

impl Net for BinnedSage {
    fn footprints(&self) -> Vec<Footprint> {
        let messages = self.kinds * MESSAGE_WIDTH;
        vec![
            Footprint { source: 2 * self.encoding.width, target: 2 * WIDTH, edge: 2, message: 0 },
            Footprint {
                source: 2 * (WIDTH + messages),
                target: 14 * WIDTH + 4 * messages,
                edge: 5 * (1 + self.kinds),
                message: 4 * (WIDTH + messages),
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
        let (weights, kinds) = (block.values()?, self.kinds as i64);
        let mut heard = vec![block.own_rows(x)?, aggregate(x, &weights.f_narrow(1, kinds, 1)?, block, pass)?];
        if let Some(message) = &self.message {
            // Each kind is a head of one aggregation, with a copy of the message.
            let copies = message.forward(x)?.f_repeat([1, kinds])?;
            heard.push(aggregate(&copies, &weights.f_narrow(1, 0, kinds)?, block, pass)?);
        }
        self.classifier.classify(&Tensor::f_cat(&heard, 1)?, pass)
    }
}
