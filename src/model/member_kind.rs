//! The kinds of member that a model can have.

use serde::{Deserialize, Serialize};

use super::ModelKind;
use super::net::Architecture;
use crate::features::FeatureSpec;

/// One member of a model, in the making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    Boosting,
    Forest,
    Net(Architecture),
    Svm,
    Bayes,
}

impl MemberKind {
    pub fn all_of(model: ModelKind, spec: &FeatureSpec, with_unlabelled: bool) -> Vec<Self> {
        let sage =
            Self::Net(if spec.links.is_some() { Architecture::BinnedSage } else { Architecture::Sage });
        match model {
            // With unlabelled rows the network would hear the whole graph in every epoch, and take most of the time.
            ModelKind::Auto if with_unlabelled || spec.is_local => vec![Self::Boosting, Self::Forest],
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

    pub fn name(self) -> &'static str {
        match self {
            Self::Boosting => "boosted trees",
            Self::Forest => "forest",
            Self::Net(architecture) => architecture.name(),
            Self::Svm => "svm",
            Self::Bayes => "bayes",
        }
    }

    /// For its random numbers, so a new name gives a member other results at the same seed.
    pub(super) fn salt(self) -> u64 {
        twox_hash::XxHash3_64::oneshot(self.name().as_bytes())
    }
}
