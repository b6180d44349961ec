//! Which learner trains which kind of member.

use anyhow::Result;

use super::baseline_learner::BaselineLearner;
use super::rarity::RarityLearner;
use super::{Learner, Member, MemberKind, TrainingSet, cuda, net, trees};

impl MemberKind {
    /// Starts afresh, or from a checkpoint.
    pub fn learner<'a>(self, set: TrainingSet<'a>, resume: Option<&Member>) -> Result<Box<dyn Learner + 'a>> {
        let weights = resume.map(|member| &member.weights);
        Ok(match self {
            Self::Boosting | Self::DeepBoosting | Self::ShallowBoosting | Self::Forest => {
                Box::new(trees::TreeLearner::new(self, set, weights)?)
            }
            Self::Net(architecture) => {
                Box::new(net::Trainer::new(architecture, set, weights).map_err(cuda::explained)?)
            }
            Self::Rarity => Box::new(RarityLearner::new(set)),
            Self::Svm | Self::Bayes => Box::new(BaselineLearner::new(self, set)),
        })
    }
}
