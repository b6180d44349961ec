//! Fits the SVM and naive Bayes, each in one step.

use super::baselines::{Baseline, Classifier};
use super::scaling::Scaling;
use super::{Learner, Member, MemberDesign, MemberKind, StopRule, TrainingPlan, TrainingSet, Weights};
use crate::graph::Node;
use crate::progress::Progress;
use crate::text::count;
use anyhow::{Context, Result, ensure};
use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_bayes::GaussianNb;
use linfa_svm::Svm;
use ndarray::{Array1, Array2};
use std::sync::Arc;

/// The SVM's kernel matrix is quadratic in its rows.
const MOST_SVM_ROWS: usize = 5_000;

pub struct BaselineLearner<'a> {
    kind: MemberKind,
    set: TrainingSet<'a>,
    fitted: Option<Arc<Baseline>>,
}

impl<'a> BaselineLearner<'a> {
    pub fn new(kind: MemberKind, set: TrainingSet<'a>) -> Self {
        Self { kind, set, fitted: None }
    }

    fn fitted(&self) -> Result<&Arc<Baseline>> {
        self.fitted.as_ref().context("training was stopped before a model was ready")
    }

    fn rows(&self) -> Vec<Node> {
        self.set.sample(self.kind, if self.kind == MemberKind::Svm { MOST_SVM_ROWS } else { usize::MAX })
    }
}

impl Learner for BaselineLearner<'_> {
    fn plan(&self) -> TrainingPlan {
        let sampled = self.kind == MemberKind::Svm && self.set.train.len() > MOST_SVM_ROWS;
        let notice = sampled
            .then(|| format!("the SVM learns from a sample of {} training rows", count(MOST_SVM_ROWS)));
        TrainingPlan { steps: 1, rule: StopRule::Last, notice }
    }

    fn step(&mut self, _: usize) -> Result<f64> {
        let TrainingSet { inputs, population, .. } = self.set;
        let rows = self.rows();
        let scaling = Scaling::robust(&inputs.own, population);
        let records =
            Array2::from_shape_vec((rows.len(), scaling.width()), scaling.rows(&inputs.own, &rows))?
                .mapv(f64::from);
        ensure!(
            records.rows().into_iter().any(|row| row != records.row(0)),
            "all training rows have the same features, so there is nothing to learn"
        );
        let fraud: Array1<bool> = rows.iter().map(|&node| self.set.is_fraud(node)).collect();
        let classifier = if self.kind == MemberKind::Svm {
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
        Ok(Member::new(self.kind, MemberDesign::Baseline(self.fitted()?.clone()), Weights::new()))
    }
}
