//! Layers, kernels and models. This is the only place that names tch.
//!
//! A [`Model`] is a calibrated blend of one or more [`Member`]s, each of which a [`Learner`] trains.

mod attribution;
mod baselines;
mod calibration;
pub mod cuda;
pub mod device;
mod file;
mod graph_features;
mod inputs;
mod learner;
mod net;
mod recipe;
mod scaling;
mod structure;
pub mod threads;
mod trees;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
pub use attribution::{Attribution, Explainer};
pub use calibration::{Calibration, log_loss, probability};
pub use device::Compute;
pub use file::Saved;
pub use inputs::{Inputs, Schema};
pub use learner::{Learner, Lesson, Plan, Stage, StopRule};
pub use recipe::{ModelKind, Recipe, SubscoreSet};
use serde::{Deserialize, Serialize};

use crate::data::Label;
use crate::graph::Node;
use crate::progress::Progress;

/// Named arrays of numbers, with their shapes.
pub type Weights = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

/// One trained predictor. It is plain data, so it can cross threads and devices.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub stage: Stage,
    design: Design,
    /// Stored as tensors beside the JSON.
    #[serde(skip)]
    weights: Weights,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Design {
    Net(net::Design),
    Trees(trees::Design),
    Baseline(std::sync::Arc<baselines::Baseline>),
}

impl Member {
    /// Log-odds of fraud, before calibration.
    pub fn logits(
        &self,
        inputs: &Inputs,
        nodes: &[Node],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        progress.stage(format!("Scoring with {}", self.stage.name()), nodes.len() as u64);
        let logits = match &self.design {
            Design::Net(design) => design.logits(&self.weights, inputs, nodes, compute, progress)?,
            Design::Trees(design) => design.logits(&self.weights, inputs, nodes, progress)?,
            Design::Baseline(baseline) => baseline.logits(inputs, nodes, progress),
        };
        ensure!(
            logits.iter().all(|logit| !logit.is_nan()),
            "{} gives scores that are not numbers",
            self.stage.name()
        );
        Ok(logits)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub recipe: Recipe,
    pub schema: Schema,
    pub members: Vec<Member>,
    pub calibration: Calibration,
    /// Scores from here up are flagged.
    pub threshold: f32,
    /// The digest of the data that it was trained on.
    pub trained_on: u64,
    /// For each row of that data, the label that the model may see on a neighbour: `.`, `h` or `f`.
    /// Empty if it looks at none.
    pub visible_labels: String,
}

impl Model {
    pub fn spell_labels(labels: &[Label]) -> String {
        labels.iter().map(|label| ['.', 'h', 'f'][label.index()]).collect()
    }

    /// The labels to score with. On its own data a model sees just what it saw then, so that test labels
    /// stay hidden; on other data it sees that data's.
    pub fn known_labels(&self, digest: u64, labels: &[Label]) -> Vec<Label> {
        let label = |letter| match letter {
            b'h' => Label::HONEST,
            b'f' => Label::FRAUD,
            _ => Label::UNKNOWN,
        };
        let own = digest == self.trained_on && self.visible_labels.len() == labels.len();
        if own { self.visible_labels.bytes().map(label).collect() } else { labels.to_vec() }
    }

    /// Calibrated probabilities of fraud.
    pub fn score(
        &self,
        inputs: &Inputs,
        nodes: &[Node],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let logits = self.members.iter().map(|member| member.logits(inputs, nodes, compute, progress));
        Ok(self.calibration.probabilities(&logits.collect::<Result<Vec<_>>>()?))
    }
}
