//! Which rows a fit learns from, and as what.

use super::split::{Split, is_learnable};
use crate::data::Dataset;
use crate::graph::Node;
use crate::model::{Recipe, UNLABELLED_FOLDS};
use crate::statistics::lottery;

/// Our own models learn from about so many of the honest training rows, however many there are.
const MOST_HONEST: usize = 60_000;
const MOST_HONEST_IN_TRIAL: usize = 15_000;
/// The same for frauds, of which only a very large ledger has more.
const MOST_FRAUDS: usize = 30_000;
/// The validation rows that set the probabilities and the threshold.
const MOST_CALIBRATING: usize = 400_000;
/// The most unlabelled rows that each fold learns from.
const MOST_UNLABELLED: usize = 50_000;
/// The unlabelled rows that stand beside the validation rows when the threshold is set.
const MOST_UNLABELLED_IN_VALIDATION: usize = 200_000;

/// Each list ascends.
#[derive(Clone, Default)]
pub struct TrainingRows {
    pub train: Vec<Node>,
    /// Unlabelled rows to learn as honest. A member takes those that are not in the fold that it scores.
    pub unlabelled: Vec<Node>,
    /// The validation rows that say when to stop, sampled as the training rows are.
    pub stopping: Vec<Node>,
    /// How many honest validation rows each of those in `stopping` stands for.
    pub honest_weight: f64,
    /// The validation rows that set the probabilities and the threshold.
    pub calibration: Vec<Node>,
}

/// Draws rows by their ids, at rates that the first fit sets and a second one keeps. So both see fraud equally
/// often, and one calibration serves both.
pub struct Sampler<'a> {
    data: &'a Dataset,
    seed: u64,
    honest_rate: f64,
    fraud_rate: f64,
    /// 0 where unlabelled rows are not learned from.
    unlabelled_rate: f64,
}

fn sorted(nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut nodes: Vec<Node> = nodes.collect();
    nodes.sort_unstable();
    nodes
}

/// The rows without a label or a verdict, up to the period of the latest of `labelled`.
pub fn unlabelled_beside(data: &Dataset, split: &Split, labelled: &[&[Node]]) -> Vec<Node> {
    let is_unlabelled = |&node: &Node| !data.label(node).is_known() && is_learnable(data, node);
    let mut nodes = split.up_to_latest(labelled.iter().copied().flatten());
    nodes.retain(is_unlabelled);
    nodes
}

impl<'a> Sampler<'a> {
    pub fn new(data: &'a Dataset, split: &Split, recipe: &Recipe, with_unlabelled: bool) -> Self {
        let rate = |most: usize, rows: usize| (most as f64 / rows.max(1) as f64).min(1.0);
        let honest = split.train.iter().filter(|&&node| !split.is_fraud(node)).count();
        let unlabelled = || unlabelled_beside(data, split, &[&split.train, &split.val]).len();
        Self {
            data,
            seed: recipe.seed,
            honest_rate: if recipe.model.is_own() { rate(MOST_HONEST, honest) } else { 1.0 },
            fraud_rate: if recipe.model.is_own() {
                rate(MOST_FRAUDS, split.train.len() - honest)
            } else {
                1.0
            },
            unlabelled_rate: if with_unlabelled {
                rate(MOST_UNLABELLED * usize::from(UNLABELLED_FOLDS), unlabelled())
            } else {
                0.0
            },
        }
    }

    /// For a quick fit that only compares features.
    pub fn for_trial(data: &'a Dataset, split: &Split, seed: u64) -> Self {
        let full = Self::new(data, split, &Recipe { seed, ..Recipe::default() }, false);
        let honest_rate =
            (MOST_HONEST_IN_TRIAL as f64 / split.train.len().max(1) as f64).min(full.honest_rate);
        let fraud_rate = if full.fraud_rate < 1.0 { full.fraud_rate / 4.0 } else { 1.0 };
        Self { honest_rate, fraud_rate, ..full }
    }

    fn draws(&self, node: Node, rate: f64, salt: u64) -> bool {
        rate >= 1.0 || lottery(self.data.id(node), self.seed.wrapping_mul(4) + salt) < rate
    }

    fn labelled(&self, split: &Split, nodes: &[Node]) -> Vec<Node> {
        sorted(nodes.iter().copied().filter(|&node| {
            self.draws(node, if split.is_fraud(node) { self.fraud_rate } else { self.honest_rate }, 1)
        }))
    }

    fn unlabelled(&self, split: &Split, labelled: &[&[Node]]) -> Vec<Node> {
        if self.unlabelled_rate > 0.0 { unlabelled_beside(self.data, split, labelled) } else { Vec::new() }
    }

    /// For a fit that is validated.
    pub fn first_fit(&self, split: &Split) -> TrainingRows {
        let unlabelled = self.unlabelled(split, &[&split.train, &split.val]);
        let val_share = (split.val.len() as f64 / (split.train.len() + split.val.len()) as f64)
            .min(MOST_UNLABELLED_IN_VALIDATION as f64 / unlabelled.len() as f64);
        let (beside_val, mut beside_train): (Vec<Node>, Vec<Node>) =
            unlabelled.iter().partition(|&&node| self.draws(node, val_share, 2));
        beside_train.retain(|&node| self.draws(node, self.unlabelled_rate, 3));
        let rate_in_fold = self.unlabelled_rate / f64::from(UNLABELLED_FOLDS);
        let sampled = beside_val.iter().copied().filter(|&node| self.draws(node, rate_in_fold, 3));
        let stopping = sorted(self.labelled(split, &split.val).into_iter().chain(sampled));
        let frauds_in_val = split.frauds_among(&split.val);
        // Both classes are thinned alike, so only where there is fraud to spare.
        let stride = (split.val.len() / MOST_CALIBRATING).min(frauds_in_val / 2000).max(1);
        let calibration = sorted(split.val.iter().copied().chain(beside_val).step_by(stride));
        let honest_per_fraud = |nodes: &[Node]| {
            let frauds = split.frauds_among(nodes);
            (nodes.len() - frauds).max(1) as f64 / frauds.max(1) as f64
        };
        TrainingRows {
            train: self.labelled(split, &split.train),
            unlabelled: beside_train,
            honest_weight: honest_per_fraud(&calibration) / honest_per_fraud(&stopping),
            stopping,
            calibration,
        }
    }

    /// For a fit to all of `labelled`, with nothing held out.
    pub fn second_fit(&self, split: &Split, labelled: &[Node]) -> TrainingRows {
        let mut unlabelled = self.unlabelled(split, &[labelled]);
        unlabelled.retain(|&node| self.draws(node, self.unlabelled_rate, 3));
        TrainingRows { train: self.labelled(split, labelled), unlabelled, ..TrainingRows::default() }
    }
}

impl TrainingRows {
    pub fn all(&self) -> Vec<Node> {
        let mut all = sorted(
            [&self.train[..], &self.unlabelled, &self.stopping, &self.calibration].concat().into_iter(),
        );
        all.dedup();
        all
    }
}
