//! Li et al.'s classical baselines, from linfa. They see a node's own features and no graph.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_bayes::{GaussianNb, NaiveBayes};
use linfa_svm::Svm;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scaling::Scaling;
use super::{Design, Learner, Member, Plan, Stage, StopRule, TrainingSet, Weights};
use crate::features::Inputs;
use crate::graph::Node;
use crate::progress::Progress;
use crate::text::count;

/// The SVM's kernel matrix is quadratic in its rows.
const MOST_SVM_ROWS: usize = 5_000;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    scaling: Scaling,
    classifier: Classifier,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Classifier {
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
        let (mut order, mut effects): (Vec<usize>, _) = ((0..row.len()).collect(), vec![0.0; row.len()]);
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

pub struct Fitter<'a> {
    stage: Stage,
    set: TrainingSet<'a>,
    fitted: Option<Arc<Baseline>>,
}

impl<'a> Fitter<'a> {
    pub fn new(stage: Stage, set: TrainingSet<'a>) -> Self {
        Self { stage, set, fitted: None }
    }

    fn fitted(&self) -> Result<&Arc<Baseline>> {
        self.fitted.as_ref().context("training was stopped before it had a model")
    }

    fn rows(&self) -> Vec<Node> {
        self.set.sample(self.stage, if self.stage == Stage::Svm { MOST_SVM_ROWS } else { usize::MAX })
    }
}

impl Learner for Fitter<'_> {
    fn plan(&self) -> Plan {
        let sampled = self.stage == Stage::Svm && self.set.train.len() > MOST_SVM_ROWS;
        let notice = sampled
            .then(|| format!("the SVM learns from a sample of {} training rows", count(MOST_SVM_ROWS)));
        Plan { steps: 1, rule: StopRule::Last, notice }
    }

    fn step(&mut self, _: usize) -> Result<f64> {
        let (TrainingSet { inputs, population, .. }, rows) = (self.set, self.rows());
        let scaling = Scaling::robust(&inputs.own, population);
        let records =
            Array2::from_shape_vec((rows.len(), scaling.width()), scaling.rows(&inputs.own, &rows))?
                .mapv(f64::from);
        ensure!(
            records.rows().into_iter().any(|row| row != records.row(0)),
            "all training rows have the same features, so there is nothing to learn"
        );
        let fraud: Array1<bool> = rows.iter().map(|&node| self.set.is_fraud(node)).collect();
        let classifier = if self.stage == Stage::Svm {
            let [honest_cost, fraud_cost] =
                [false, true].map(|fraud| self.set.class_weight(fraud, 0.5).into());
            let settings = Svm::<f64, bool>::params().gaussian_kernel(scaling.width() as f64).eps(1e-3);
            Classifier::Svm(
                settings
                    .pos_neg_weights(fraud_cost, honest_cost)
                    .fit(&DatasetBase::new(records, fraud.clone()))?,
            )
        } else {
            Classifier::Bayes(
                GaussianNb::params()
                    .var_smoothing(1e-3)
                    .fit(&DatasetBase::new(records, fraud.mapv(usize::from)))?,
            )
        };
        let baseline = self.fitted.insert(Arc::new(Baseline { scaling, classifier }));
        Ok(super::log_loss(&baseline.logits(inputs, &rows, &Progress::hidden()), &fraud.to_vec()))
    }

    fn validate(&mut self) -> Result<Vec<f32>> {
        Ok(self.fitted()?.logits(self.set.inputs, self.set.val, &Progress::hidden()))
    }

    fn snapshot(&self) -> Result<Member> {
        Ok(Member::new(self.stage, Design::Baseline(self.fitted()?.clone()), Weights::new()))
    }
}
