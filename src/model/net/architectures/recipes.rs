//! The two networks of Lee, Shan and Ju.

use anyhow::Result;
use tch::Tensor;

use crate::model::net::layers::{BatchNorm, GatV2Conv, GcnConv, HeadMerge, InputNorm};
use crate::model::net::params::ParamsBuilder;
use crate::model::net::{Block, Footprint, Net, Pass};

pub const HIDDEN: usize = 125;
pub const HEADS: usize = 8;

/// Batch norm, GCN, ReLU, batch norm, GCN.
pub struct Gcn {
    norm1: InputNorm,
    conv1: GcnConv,
    norm2: BatchNorm,
    conv2: GcnConv,
    footprints: [Footprint; 2],
}

impl Gcn {
    pub fn new(builder: &mut ParamsBuilder, features: usize, hidden: usize) -> Result<Self> {
        Ok(Self {
            norm1: InputNorm::new(builder, "norm1", features)?,
            conv1: GcnConv::new(builder, "conv1", features, hidden)?,
            norm2: BatchNorm::new(builder, "norm2", hidden, 1.0)?,
            conv2: GcnConv::new(builder, "conv2", hidden, 1)?,
            footprints: [
                Footprint {
                    source: 2 * features,
                    target: 2 * (features + hidden),
                    edge: 3,
                    message: 2 * features,
                },
                Footprint { source: 3 * hidden, target: 4, edge: 5, message: 8 },
            ],
        })
    }
}

impl Net for Gcn {
    fn footprints(&self) -> Vec<Footprint> {
        self.footprints.into()
    }

    fn prepare(&self, x: Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        GcnConv::presum(&x, block, pass)
    }

    fn layer(&self, index: usize, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        match index {
            0 => self.conv1.forward_presummed(x, &self.norm1),
            _ => self.conv2.forward_rectified(&self.norm2, x, block, pass),
        }
    }
}

/// Batch norm, GATv2 with its heads concatenated, batch norm, leaky ReLU, GATv2 with its heads averaged.
pub struct Gat {
    norm1: InputNorm,
    conv1: GatV2Conv,
    norm2: BatchNorm,
    conv2: GatV2Conv,
    footprints: [Footprint; 2],
}

impl Gat {
    pub fn new(builder: &mut ParamsBuilder, features: usize, [heads, channels]: [usize; 2]) -> Result<Self> {
        let wide = heads * channels;
        Ok(Self {
            norm1: InputNorm::new(builder, "norm1", features)?,
            conv1: GatV2Conv::new(
                builder,
                "conv1",
                features,
                [heads, channels],
                HeadMerge::Concatenated,
                0.3,
            )?,
            norm2: BatchNorm::new(builder, "norm2", wide, 0.01)?,
            conv2: GatV2Conv::new(builder, "conv2", wide, [heads, 1], HeadMerge::Averaged, 0.6)?,
            footprints: [
                Footprint {
                    source: features + 2 * wide,
                    target: 3 * wide,
                    edge: heads + 1,
                    message: 9 * wide,
                },
                Footprint { source: 2 * wide, target: 4 * heads, edge: heads + 1, message: 12 * heads },
            ],
        })
    }
}

impl Net for Gat {
    fn footprints(&self) -> Vec<Footprint> {
        self.footprints.into()
    }

    fn layer(&self, index: usize, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        match index {
            0 => self.conv1.forward_after(&self.norm1, x, block, pass),
            _ => self.conv2.forward(&self.norm2.forward(x, pass)?, block, pass),
        }
    }
}
