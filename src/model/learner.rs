//! The one interface through which every model is trained.

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::net::{self, Architecture};
use super::{Compute, Member, ModelKind, Recipe, baselines, trees};
use crate::data::Label;
use crate::features::{FeatureSpec, Inputs};
use crate::graph::Node;

/// All that a learner may know.
#[derive(Clone, Copy)]
pub struct TrainingSet<'a> {
    pub inputs: &'a Inputs,
    /// What to learn for each node of `train`. All other nodes are unknown here.
    pub targets: &'a [Label],
    pub recipe: &'a Recipe,
    pub train: &'a [Node],
    /// Whether `train` also holds unlabelled rows, to be learned as honest.
    pub with_unlabelled: bool,
    /// To be scored after each step. Their labels stay with the caller.
    pub val: &'a [Node],
    /// The nodes, labelled or not, whose features may set the scaling.
    pub population: &'a [Node],
    pub compute: Compute,
}

impl TrainingSet<'_> {
    pub(super) fn is_fraud(&self, node: Node) -> bool {
        self.targets[node.index()].is_fraud()
    }

    /// Both fits of a run get the same answer, since the second takes the first one's number of steps.
    pub(super) fn is_large_graph(&self) -> bool {
        self.inputs.data.node_count() > 100_000
    }

    /// A class's weight in the loss, such that the two average 1.
    pub(super) fn class_weight(&self, fraud: bool, usual_honest_weight: f64) -> f32 {
        let honest = self.recipe.honest_weight.unwrap_or(usual_honest_weight);
        2.0 * if fraud { 1.0 - honest } else { honest } as f32
    }

    /// At most so many of the training nodes, drawn at random. Fraud may take up to half of them.
    pub(super) fn sample(&self, stage: Stage, most: usize) -> Vec<Node> {
        let mut nodes = self.train.to_vec();
        if nodes.len() <= most {
            return nodes;
        }
        nodes.shuffle(&mut self.random(stage, usize::MAX));
        let (fraud, honest): (Vec<Node>, Vec<Node>) = nodes.iter().partition(|&&node| self.is_fraud(node));
        fraud.into_iter().take(most / 2).chain(honest).take(most).collect()
    }

    /// Each step has random numbers of its own, so that a resumed run goes on exactly as it would have.
    pub(super) fn random(&self, stage: Stage, step: usize) -> Pcg64Mcg {
        Pcg64Mcg::seed_from_u64(
            self.recipe.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ stage.salt() ^ step as u64,
        )
    }
}

/// Which step's model is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum StopRule {
    /// The last, or the best by AUPRC if training is stopped before that.
    Last,
    BestAuprc,
    /// The lowest validation loss, and training ends after this many steps without a lower one.
    BestLoss {
        patience: usize,
    },
}

pub struct Plan {
    pub steps: usize,
    pub rule: StopRule,
    /// How it departs from the usual, to fit into memory.
    pub notice: Option<String>,
}

pub trait Learner {
    fn plan(&self) -> Plan;

    /// One epoch or boosting round. Returns the training loss.
    fn step(&mut self, index: usize) -> Result<f64>;

    /// Log-odds for the training set's validation nodes.
    fn validate(&mut self) -> Result<Vec<f32>>;

    /// The model as it is now.
    fn snapshot(&self) -> Result<Member>;

    /// The same, with all that is needed to go on training.
    fn checkpoint(&self) -> Result<Member> {
        self.snapshot()
    }
}

/// One member of a model, in the making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Boosting,
    Forest,
    Net(Architecture),
    Svm,
    Bayes,
}

impl Stage {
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

    fn salt(self) -> u64 {
        twox_hash::XxHash3_64::oneshot(self.name().as_bytes())
    }

    /// Starts afresh, or from a checkpoint.
    pub fn learner<'a>(self, set: TrainingSet<'a>, resume: Option<&Member>) -> Result<Box<dyn Learner + 'a>> {
        let weights = resume.map(|member| &member.weights);
        Ok(match self {
            Self::Boosting | Self::Forest => Box::new(trees::Grower::new(self, set, weights)?),
            Self::Net(architecture) => Box::new(net::Trainer::new(architecture, set, weights)?),
            Self::Svm | Self::Bayes => Box::new(baselines::Fitter::new(self, set)),
        })
    }
}
