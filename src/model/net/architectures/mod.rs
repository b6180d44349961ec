//! The networks, and how each is wired to the graph and trained.

mod binned_sage;
mod er_gnn;
mod hybrid;
mod mlp;
mod recipes;
mod sage;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::params::Builder;
use super::{Design, Net};
use crate::features::Inputs;
use crate::model::{StopRule, TrainingSet};

pub(super) use recipes::{Gat, Gcn};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Architecture {
    Gcn,
    Gat,
    Hybrid,
    ErGnn,
    Mlp,
    Sage,
    /// What `sage` is on a ledger's transfers.
    BinnedSage,
}

/// Whose messages a layer hears.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Nobody,
    Senders,
    Neighbours,
}

/// What a layer wants in its block's `values`.
#[derive(Clone, Copy, PartialEq)]
pub enum EdgeValues {
    None,
    /// One over the root of the product of both ends' degrees.
    Symmetric,
    /// One over the number of neighbours, and nothing on the self-loop.
    Mean,
    /// A 0 or 1 for each relation, then the scaled attributes.
    Attributes,
}

/// How an architecture trains unless the user says otherwise.
pub struct Regime {
    pub epochs: usize,
    pub rule: StopRule,
    pub rate: f64,
    pub decay: f64,
    /// `None` for the full batch.
    pub batch: Option<usize>,
    /// Neighbours drawn for each node when training in mini-batches.
    pub fan_out: usize,
    pub honest_weight: f64,
    /// Each epoch takes as many honest nodes as there are fraudulent ones.
    pub balanced: bool,
}

impl Architecture {
    pub fn name(self) -> &'static str {
        ["gcn", "gat", "hybrid", "er-gnn", "mlp", "sage", "sage"][self as usize]
    }

    pub(super) fn wiring(self, layer: usize, depth: usize) -> (Reach, EdgeValues) {
        match self {
            Self::Gcn => (Reach::Senders, EdgeValues::Symmetric),
            Self::Gat => (Reach::Senders, EdgeValues::None),
            Self::Hybrid if layer < depth => (Reach::Senders, EdgeValues::Symmetric),
            Self::Hybrid => (Reach::Senders, EdgeValues::Attributes),
            Self::ErGnn => (Reach::Neighbours, EdgeValues::Attributes),
            Self::Mlp => (Reach::Nobody, EdgeValues::None),
            Self::BinnedSage if layer == 0 => (Reach::Nobody, EdgeValues::None),
            Self::Sage | Self::BinnedSage => (Reach::Neighbours, EdgeValues::Mean),
        }
    }

    pub(super) fn regime(self, set: &TrainingSet) -> Regime {
        let lee = Regime {
            epochs: 300,
            rule: StopRule::Last,
            rate: 0.005,
            decay: 1e-4,
            batch: None,
            fan_out: 15,
            honest_weight: 0.5,
            balanced: false,
        };
        // Li et al. use the larger setting on YelpChi and the smaller on Amazon.
        let (batch, rate) = if set.train.len() >= 10_000 { (1024, 0.01) } else { (256, 0.005) };
        let li = Regime { epochs: 50, rule: StopRule::BestAuprc, rate, batch: Some(batch), ..lee };
        match self {
            Self::Gcn => lee,
            // With a thousand channels it overfits small data long before its last epoch.
            Self::Gat => Regime { rule: StopRule::BestAuprc, ..lee },
            Self::Hybrid => Regime { honest_weight: 0.35, ..li },
            Self::ErGnn => Regime { balanced: true, fan_out: 1000, ..li },
            Self::Mlp => li,
            Self::BinnedSage => Regime {
                epochs: 30,
                rule: StopRule::BestLoss { patience: 4 },
                rate: 0.001,
                batch: Some(256),
                ..lee
            },
            Self::Sage if set.is_large_graph() => Regime {
                epochs: 80,
                rule: StopRule::BestLoss { patience: 15 },
                rate: 0.015,
                decay: 3e-3,
                ..lee
            },
            Self::Sage => Regime { rule: StopRule::BestLoss { patience: 50 }, decay: 3e-3, ..lee },
        }
    }
}

impl Design {
    pub(super) fn build(&self, inputs: &Inputs, builder: &mut Builder) -> Result<Box<dyn Net>> {
        let (features, relations) = (self.features.width(), inputs.relations.len());
        Ok(match self.architecture {
            Architecture::Gcn => Box::new(Gcn::new(builder, features, recipes::HIDDEN)?),
            Architecture::Gat => Box::new(Gat::new(builder, features, [recipes::HEADS, recipes::HIDDEN])?),
            Architecture::Hybrid => Box::new(hybrid::Hybrid::new(
                builder,
                features,
                relations + self.edge_attributes.width(),
                self.depth,
            )?),
            Architecture::ErGnn => Box::new(er_gnn::ErGnn::new(builder, features, relations)?),
            Architecture::Mlp => Box::new(mlp::Mlp::new(builder, features)?),
            Architecture::BinnedSage => Box::new(binned_sage::BinnedSage::new(builder, &self.bins)?),
            Architecture::Sage => Box::new(sage::Sage::new(builder, &inputs.structure().names, features)?),
        })
    }
}
