//! `sage` on a graph, after GraphSAGE (Hamilton et al., 2017): two layers that keep a node's own row apart
//! from the mean of its neighbours', then a perceptron.
//!
//! The labels near a node enter only at the perceptron. Passed between nodes, they would carry a node's
//! own label back to it.

use anyhow::Result;
use tch::Tensor;

use super::mlp::Mlp;
use crate::features::StructureFeature;
use crate::model::net::layers::{Linear, aggregate};
use crate::model::net::params::ParamsBuilder;
use crate::model::net::{Block, Footprint, Net, Pass, products};

const WIDTH: usize = 64;
const DROPOUT: f64 = 0.4;
/// The share of nodes that train without the labels near them, as on data that has none.
const BLINDED: f64 = 0.15;

pub struct Sage {
    first: Linear,
    classifier: Mlp,
    /// An input row is so many columns that may be passed on, then so many of labels.
    shared: i64,
    labels: i64,
}

impl Sage {
    pub fn new(builder: &mut ParamsBuilder, structure: &[StructureFeature], features: usize) -> Result<Self> {
        let labels = structure.iter().filter(|feature| feature.reads_labels()).count();
        let shared = features + structure.len() - labels;
        let first = Linear::new(builder, "first", 2 * shared, WIDTH)?;
        Ok(Self {
            first,
            classifier: Mlp::new(builder, 2 * WIDTH + labels)?,
            shared: shared as i64,
            labels: labels as i64,
        })
    }
}

impl Net for Sage {
    fn footprints(&self) -> Vec<Footprint> {
        let columns = (self.shared + self.labels) as usize;
        vec![
            Footprint { source: 2 * columns, target: 3 * columns + 4 * WIDTH, edge: 3, message: 2 * columns },
            Footprint { source: 4 * WIDTH, target: 16 * WIDTH, edge: 5, message: 4 * WIDTH },
        ]
    }

    fn prepare(&self, x: Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        let around = aggregate(&x.f_narrow(1, 0, self.shared)?, block.values()?, block, pass)?;
        Ok(Tensor::f_cat(&[around, block.own_rows(&x)?], 1)?)
    }

    fn layer(&self, index: usize, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        let width = x.size2()?.1 - self.labels;
        let passed_on = |x: &Tensor| x.f_narrow(1, 0, width);
        let labels = |x: &Tensor| x.f_narrow(1, width, self.labels);
        if index == 0 {
            // Weights of zero leave the labels out without copying all other columns.
            let weight = self.first.weight.f_constant_pad_nd([0, self.labels])?;
            let hidden = products::linear(x, &weight, Some(&self.first.bias))?.f_relu()?;
            return Ok(Tensor::f_cat(&[hidden, labels(x)?], 1)?);
        }
        let own = block.own_rows(x)?;
        let around = aggregate(&passed_on(x)?, block.values()?, block, pass)?;
        let heard = pass.dropout(DROPOUT).apply(&Tensor::f_cat(&[passed_on(&own)?, around], 1)?)?;
        let sighted = pass.dropout(BLINDED).apply(&own.f_narrow(1, 0, 1)?.f_ones_like()?)?.f_sign()?;
        self.classifier.classify(&Tensor::f_cat(&[heard, labels(&own)?.f_mul(&sighted)?], 1)?, pass)
    }
}
