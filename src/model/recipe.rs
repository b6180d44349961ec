//! What to train.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::features::SubscoreSet;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum ModelKind {
    /// A blend of boosted trees and, on graphs, a forest and a network
    #[default]
    Auto,
    /// Boosted trees on history or graph features
    Trees,
    /// A network after GraphSAGE, which keeps a row apart from its neighbours
    Sage,
    /// Two graph convolutions (Lee et al.)
    Gcn,
    /// Two GATv2 attention layers (Lee et al.)
    Gat,
    /// Convolution, then attention (Li et al.)
    Hybrid,
    /// Learned neighbour filtering per relation (Li et al.)
    ErGnn,
    /// A perceptron, on node features alone
    Mlp,
    /// A support vector machine, on node features alone
    Svm,
    /// Naive Bayes, on node features alone
    Bayes,
}

impl ModelKind {
    pub fn may_have_network(self) -> bool {
        !matches!(self, Self::Trees | Self::Svm | Self::Bayes)
    }

    /// Whether it is one of our own, which may depart from a published recipe: by sampling honest rows, learning
    /// from unlabelled ones, and fitting again on the newest labels.
    pub fn is_own(self) -> bool {
        matches!(self, Self::Auto | Self::Trees | Self::Sage)
    }
}

macro_rules! display_as_value {
    ($($type:ty),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.pad(self.into())
            }
        }
    )*};
}
display_as_value!(ModelKind, SubscoreSet, super::device::DeviceChoice);

/// A setting that is `None` takes the model's own default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub model: ModelKind,
    pub subscores: SubscoreSet,
    pub seed: u64,
    /// Exactly this many, with no early stop.
    pub epochs: Option<usize>,
    pub learning_rate: Option<f64>,
    pub batch_size: Option<usize>,
    /// The honest class's weight in the loss; fraud has the rest of 1.
    pub honest_weight: Option<f64>,
    /// Layers of each kind in `hybrid`.
    pub depth: Option<usize>,
}

impl Recipe {
    /// `hybrid w=0.5`.
    pub fn name_with_settings(&self) -> String {
        let counts = [("e", self.epochs), ("b", self.batch_size), ("d", self.depth)]
            .map(|(key, count)| (key, count.map(|count| count as f64)));
        let settings = [("w", self.honest_weight), ("lr", self.learning_rate)].into_iter().chain(counts);
        self.name()
            + &settings.filter_map(|(key, value)| Some(format!(" {key}={}", value?))).collect::<String>()
    }

    /// `gat+branch`.
    pub fn name(&self) -> String {
        match self.subscores {
            SubscoreSet::None => self.model.to_string(),
            subscores => format!("{}+{subscores}", self.model),
        }
    }
}
