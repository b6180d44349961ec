//! The one interface through which every model is trained.

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::{Compute, Member, MemberKind, Recipe};
use crate::data::Label;
use crate::features::Inputs;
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
    pub(super) fn sample(&self, kind: MemberKind, most: usize) -> Vec<Node> {
        let mut nodes = self.train.to_vec();
        if nodes.len() <= most {
            return nodes;
        }
        nodes.shuffle(&mut self.random(kind, usize::MAX));
        let (fraud, honest): (Vec<Node>, Vec<Node>) = nodes.iter().partition(|&&node| self.is_fraud(node));
        fraud.into_iter().take(most / 2).chain(honest).take(most).collect()
    }

    /// Each step has random numbers of its own, so that a resumed run goes on exactly as it would have.
    pub(super) fn random(&self, kind: MemberKind, step: usize) -> Pcg64Mcg {
        Pcg64Mcg::seed_from_u64(
            self.recipe.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ kind.salt() ^ step as u64,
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

pub struct TrainingPlan {
    pub steps: usize,
    pub rule: StopRule,
    /// How it departs from the usual, to fit into memory.
    pub notice: Option<String>,
}

pub trait Learner {
    fn plan(&self) -> TrainingPlan;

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
