//! Li et al.'s classical baselines, from linfa. They see a node's own features and no graph.

use linfa_bayes::{GaussianNb, NaiveBayes};
use linfa_svm::Svm;
use ndarray::{ArrayView1, Axis};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scaling::Scaling;
use crate::features::Inputs;
use crate::graph::Node;
use crate::progress::Progress;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    pub(super) scaling: Scaling,
    pub(super) classifier: Classifier,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Classifier {
    Svm(Svm<f64, bool>),
    Bayes(GaussianNb<f64, usize>),
}

impl Baseline {
    fn scaled(&self, inputs: &Inputs, node: Node) -> Vec<f64> {
        let mut row = vec![0.0; self.scaling.width()];
        self.scaling.apply(inputs.row(node), &mut row);
        row.into_iter().map(f64::from).collect()
    }

    fn logit(&self, scaled: &[f64]) -> f32 {
        let row = ArrayView1::from(scaled);
        match &self.classifier {
            Classifier::Svm(svm) => (svm.weighted_sum(&row) - svm.rho) as f32,
            Classifier::Bayes(bayes) => {
                let likelihoods = bayes.joint_log_likelihood(row.insert_axis(Axis(0)));
                let of = |class: usize| likelihoods.get(&class).map_or(0.0, |values| values[0]);
                // Its odds are absurdly sure, and would all round to 0 or 1.
                (of(1) - of(0)).asinh() as f32
            }
        }
    }

    pub fn logits(&self, inputs: &Inputs, nodes: &[Node], progress: &Progress) -> Vec<f32> {
        let chunks = nodes.par_chunks(256).inspect(|chunk| progress.advance(chunk.len() as u64));
        chunks
            .flat_map_iter(|chunk| chunk.iter().map(|&node| self.logit(&self.scaled(inputs, node))))
            .collect()
    }

    /// For each feature, its Shapley value against the usual row, estimated along a few orders and their reverses.
    pub fn effects(&self, inputs: &Inputs, node: Node) -> Vec<f32> {
        const ORDERS: usize = 4;
        let row = self.scaled(inputs, node);
        let mut order = Vec::from_iter(0..row.len());
        let mut effects = vec![0.0; row.len()];
        let mut random: rand_pcg::Pcg64Mcg = rand::SeedableRng::seed_from_u64(0);
        for round in 0..2 * ORDERS {
            if round % 2 == 0 {
                order.shuffle(&mut random)
            } else {
                order.reverse()
            }
            let mut partial = vec![0.0; row.len()];
            let mut before = self.logit(&partial);
            for &feature in &order {
                partial[feature] = row[feature];
                let after = self.logit(&partial);
                effects[feature] += (after - std::mem::replace(&mut before, after)) / (2 * ORDERS) as f32;
            }
        }
        effects
    }
}
