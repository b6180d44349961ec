//! The networks.
//!
//! An [`Architecture`] names one, and says which neighbours each of its layers hears ([`MessageSources`]) and what it needs to
//! know of each edge ([`EdgeValues`]). Each network has a file that builds it from `layers`; `recipes` holds the two
//! of Lee, Shan and Ju.

mod binned_sage;
mod er_gnn;
mod hybrid;
mod mlp;
mod recipes;
mod sage;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::params::ParamsBuilder;
use super::{Net, NetworkDesign};
use crate::features::Inputs;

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
pub enum MessageSources {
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
    /// The same for each relation apart.
    RelationMeans,
    /// A 0 or 1 for each relation, then the scaled attributes.
    Attributes,
}

impl Architecture {
    pub fn name(self) -> &'static str {
        ["gcn", "gat", "hybrid", "er-gnn", "mlp", "sage", "sage"][self as usize]
    }

    pub(super) fn wiring(self, layer: usize, depth: usize) -> (MessageSources, EdgeValues) {
        match self {
            Self::Gcn => (MessageSources::Senders, EdgeValues::Symmetric),
            Self::Gat => (MessageSources::Senders, EdgeValues::None),
            Self::Hybrid if layer < depth => (MessageSources::Senders, EdgeValues::Symmetric),
            Self::Hybrid => (MessageSources::Senders, EdgeValues::Attributes),
            Self::ErGnn => (MessageSources::Neighbours, EdgeValues::Attributes),
            Self::Mlp => (MessageSources::Nobody, EdgeValues::None),
            Self::BinnedSage if layer == 0 => (MessageSources::Nobody, EdgeValues::None),
            Self::BinnedSage => (MessageSources::Neighbours, EdgeValues::RelationMeans),
            Self::Sage => (MessageSources::Neighbours, EdgeValues::Mean),
        }
    }
}

impl NetworkDesign {
    /// How many of its layers hear neighbours.
    pub fn hops(&self) -> usize {
        match self.architecture {
            Architecture::Mlp => 0,
            Architecture::ErGnn | Architecture::BinnedSage => 1,
            Architecture::Gcn | Architecture::Gat | Architecture::Sage => 2,
            Architecture::Hybrid => 2 * self.depth,
        }
    }

    pub(super) fn build(&self, inputs: &Inputs, builder: &mut ParamsBuilder) -> Result<Box<dyn Net>> {
        let features = self.features.width();
        let relations = inputs.relations.len();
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
            Architecture::BinnedSage => {
                Box::new(binned_sage::BinnedSage::new(builder, &self.bins, relations)?)
            }
            Architecture::Sage => Box::new(sage::Sage::new(builder, &inputs.structure().features, features)?),
        })
    }
}
