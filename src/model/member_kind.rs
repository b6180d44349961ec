//! The kinds of member that a model can have.

use serde::{Deserialize, Serialize};

use super::ModelKind;
use super::net::Architecture;
use crate::features::{FeatureSpec, Neighbourhood};

const FRAUDS_FOR_DEEP_TREES: usize = 200;

/// One member of a model, in the making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    Boosting,
    DeepBoosting,
    ShallowBoosting,
    Forest,
    Net(Architecture),
    Svm,
    Bayes,
    /// It needs no labels.
    Rarity,
}

impl MemberKind {
    /// `frauds` are those of the training rows.
    pub fn all_of(model: ModelKind, spec: &FeatureSpec, with_unlabelled: bool, frauds: usize) -> Vec<Self> {
        let sage =
            Self::Net(if spec.reads_histories() { Architecture::BinnedSage } else { Architecture::Sage });
        match model {
            ModelKind::Auto | ModelKind::Trees if !spec.signs.is_empty() => {
                vec![Self::Rarity, Self::Boosting]
            }
            // Beside boosted trees on histories, a forest and a network take most of the time and seldom add anything.
            ModelKind::Auto if spec.neighbourhood == Neighbourhood::Earlier => {
                let other_depth =
                    if frauds >= FRAUDS_FOR_DEEP_TREES { Self::DeepBoosting } else { Self::ShallowBoosting };
                let has_entities = !spec.entities.is_empty() && !with_unlabelled;
                [Self::Boosting].into_iter().chain(has_entities.then_some(other_depth)).collect()
            }
            // With unlabelled rows the network would hear the whole graph in every epoch, and take most of the time.
            ModelKind::Auto if with_unlabelled => vec![Self::Boosting, Self::Forest],
            ModelKind::Auto => vec![Self::Boosting, Self::Forest, sage],
            ModelKind::Sage => vec![sage],
            ModelKind::Trees => vec![Self::Boosting],
            ModelKind::Gcn => vec![Self::Net(Architecture::Gcn)],
            ModelKind::Gat => vec![Self::Net(Architecture::Gat)],
            ModelKind::Hybrid => vec![Self::Net(Architecture::Hybrid)],
            ModelKind::ErGnn => vec![Self::Net(Architecture::ErGnn)],
            ModelKind::Mlp => vec![Self::Net(Architecture::Mlp)],
            ModelKind::Svm => vec![Self::Svm],
            ModelKind::Bayes => vec![Self::Bayes],
        }
    }

    pub fn is_boosting(self) -> bool {
        matches!(self, Self::Boosting | Self::DeepBoosting | Self::ShallowBoosting)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Boosting => "boosted trees",
            Self::DeepBoosting => "deeper ensemble",
            Self::ShallowBoosting => "shallower ensemble",
            Self::Forest => "forest",
            Self::Net(architecture) => architecture.name(),
            Self::Svm => "svm",
            Self::Bayes => "bayes",
            Self::Rarity => "ranking by unusual behaviour",
        }
    }

    /// For its random numbers, so a new name gives a member other results at the same seed.
    pub(super) fn salt(self) -> u64 {
        twox_hash::XxHash3_64::oneshot(self.name().as_bytes())
    }
}
