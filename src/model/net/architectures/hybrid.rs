//! Li et al.'s hybrid: GCN layers, then GAT layers, then a dense layer and a softmax over two classes.
//!
//! Each graph layer also passes the node's own row through a projection. Without that, a fraudster with a
//! hundred honest neighbours is averaged away.

use anyhow::Result;
use tch::Tensor;

use crate::model::net::layers::{GatConv, GcnConv, Linear};
use crate::model::net::params::ParamsBuilder;
use crate::model::net::{Block, Footprint, Net, Pass};

const WIDTH: usize = 64;
const HEADS: usize = 4;
const DROPOUT: f64 = 0.1;

pub struct Hybrid {
    convolutions: Vec<GcnConv>,
    attentions: Vec<GatConv>,
    /// One for each graph layer.
    own: Vec<Linear>,
    classes: Linear,
    footprint: Footprint,
}

impl Hybrid {
    pub fn new(
        builder: &mut ParamsBuilder,
        features: usize,
        edge_attributes: usize,
        depth: usize,
    ) -> Result<Self> {
        let inputs = |layer: usize| if layer == 0 { features } else { WIDTH };
        let shape = [HEADS, WIDTH / HEADS];
        Ok(Self {
            convolutions: (0..depth)
                .map(|layer| GcnConv::new(builder, &format!("gcn{layer}"), inputs(layer), WIDTH))
                .collect::<Result<_>>()?,
            attentions: (0..depth)
                .map(|layer| {
                    GatConv::new(builder, &format!("gat{layer}"), WIDTH, shape, edge_attributes, DROPOUT)
                })
                .collect::<Result<_>>()?,
            own: (0..2 * depth)
                .map(|layer| Linear::new(builder, &format!("own{layer}"), inputs(layer), WIDTH))
                .collect::<Result<_>>()?,
            classes: Linear::new(builder, "classes", WIDTH, 2)?,
            footprint: Footprint {
                source: features + 6 * WIDTH,
                target: 8 * WIDTH,
                edge: 14 * HEADS + 2 * edge_attributes,
                message: 4 * WIDTH,
            },
        })
    }
}

impl Net for Hybrid {
    fn footprints(&self) -> Vec<Footprint> {
        vec![self.footprint; self.own.len()]
    }

    fn layer(&self, index: usize, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        let heard = match index.checked_sub(self.convolutions.len()) {
            None => self.convolutions[index].forward(x, block, pass)?,
            Some(attention) => self.attentions[attention].forward(x, block, pass)?,
        };
        let hidden = heard.f_add(&self.own[index].forward(&block.own_rows(x)?)?)?.f_relu()?;
        if index + 1 < self.own.len() {
            return Ok(hidden);
        }
        // The softmax of two classes is the sigmoid of their difference.
        let classes = self.classes.forward(&pass.dropout(DROPOUT).apply(&hidden)?)?;
        Ok(classes.f_select(1, 1)?.f_sub(&classes.f_select(1, 0)?)?)
    }
}
