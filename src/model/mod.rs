//! Layers, kernels and models. This is the only place that names tch.
//!
//! A [`Model`] is a calibrated blend of one or more [`Member`]s, such as boosted trees and a network, together with
//! the spec of its features. A [`MemberKind`] names a kind of member, and gives the [`Learner`] that trains one step by
//! step on a [`TrainingSet`]. [`Compute`] says on which device and in how much memory that happens. An [`Explainer`]
//! divides one row's score among its features and neighbours.

mod attribution;
mod baseline_learner;
mod baselines;
mod calibration;
pub mod cuda;
pub mod device;
mod file;
mod learners;
mod member_kind;

mod learner;
mod migration;
mod net;
mod own_labels;
mod predictor;
mod rarity;
mod recipe;
mod scaling;

pub mod threads;
mod trees;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use self::predictor::Predictor;
use crate::features::{FeatureSpec, Inputs, Profile};
use crate::graph::Node;
use crate::progress::Progress;
use crate::read::{Mapping, ReadOptions};

pub use attribution::Explainer;
pub use calibration::{Calibration, log_loss, probability};
pub use device::Compute;
pub use file::ModelContainer;
pub use learner::{Learner, StopRule, TrainingPlan, TrainingSet};
pub use member_kind::MemberKind;
pub use own_labels::OwnLabels;
pub use rarity::Rarity;
pub use recipe::{ModelKind, Recipe};
pub use trees::importance;

/// Named arrays of numbers, with their shapes.
pub type Weights = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

/// Unlabelled rows are learned from in this many folds.
pub const UNLABELLED_FOLDS: u8 = 2;

/// By id, so that a row stays in its fold whatever else is in the data.
pub fn fold_of(id: &str) -> u8 {
    (XxHash3_64::oneshot(id.as_bytes()) % u64::from(UNLABELLED_FOLDS)) as u8
}

/// One trained part of a model. It can cross threads and devices.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    #[serde(rename = "stage")]
    pub kind: MemberKind,
    /// Where it learned from unlabelled rows: the fold that it scores, whose unlabelled rows it never saw.
    #[serde(default)]
    pub fold: Option<u8>,
    /// The epochs or rounds that it was trained for.
    #[serde(default)]
    pub steps: usize,
    design: MemberDesign,
    /// Stored as tensors beside the JSON.
    #[serde(skip)]
    weights: Weights,
    /// Clones share it, since weights never change once a member is made or loaded.
    #[serde(skip)]
    predictor: Arc<Predictor>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MemberDesign {
    Net(net::NetworkDesign),
    Trees(trees::TreeEnsemble),
    Baseline(Arc<baselines::Baseline>),
    Rarity(Rarity),
}

impl Member {
    fn new(kind: MemberKind, design: MemberDesign, weights: Weights) -> Self {
        Self { kind, fold: None, steps: 0, design, weights, predictor: Arc::default() }
    }

    fn scores(&self, inputs: &Inputs, node: Node) -> bool {
        self.fold.is_none_or(|fold| fold == fold_of(inputs.data.id(node)))
    }

    /// Log-odds of fraud, before calibration; 0 for the nodes of another fold.
    pub fn logits(
        &self,
        inputs: &Inputs,
        all: &[Node],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let nodes: &Vec<Node> = &all.iter().copied().filter(|&node| self.scores(inputs, node)).collect();
        progress.stage(format!("Scoring with {}", self.kind.name()), nodes.len() as u64);
        let logits = match &self.design {
            MemberDesign::Net(design) => {
                let logits =
                    self.predictor.networks.lend(design, &self.weights, inputs, compute, |network| {
                        network.logits(nodes, compute.memory_for_scoring(), progress)
                    });
                logits.map_err(cuda::explained)?
            }
            MemberDesign::Trees(design) => {
                design.logits(self.predictor.trees(&self.weights)?, inputs, nodes, progress)?
            }
            MemberDesign::Baseline(baseline) => baseline.logits(inputs, nodes, progress),
            MemberDesign::Rarity(rarity) => rarity.logits(inputs, nodes),
        };
        ensure!(
            logits.iter().all(|logit| !logit.is_nan()),
            "{} gives scores that are not numbers",
            self.kind.name()
        );
        let mut logits = logits.into_iter();
        Ok(all
            .iter()
            .map(|&node| self.scores(inputs, node).then(|| logits.next()).flatten().unwrap_or(0.0))
            .collect())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub recipe: Recipe,
    pub spec: FeatureSpec,
    pub members: Vec<Member>,
    pub calibration: Calibration,
    /// Scores from here up are flagged.
    pub threshold: f32,
    /// Whether too few labels were at hand for its scores to be probabilities.
    pub only_ranks: bool,
    /// What it may see of the labels of the data that it was trained on, if not all.
    pub own_labels: Option<OwnLabels>,
    /// How its data was read, by which another file of that kind is read too.
    pub mapping: Mapping,
    /// What its features and scores were like in training.
    #[serde(default)]
    pub profile: Option<Profile>,
}

impl Model {
    /// Has other data read as this model's own was.
    pub fn lend_mapping(&self, options: &mut ReadOptions) {
        options.mapping.borrow_from(self.mapping.clone());
        options.transient.needed_columns = self.spec.columns();
        if self.mapping.tables.is_empty() {
            options.transient.learned_columns = self.spec.columns();
        }
    }

    pub fn member_kinds(&self) -> impl Iterator<Item = MemberKind> {
        self.members.iter().map(|member| member.kind)
    }

    /// A score rests on the features and the structure of the nodes within so many hops.
    pub fn hops(&self) -> usize {
        let hops =
            |member: &Member| if let MemberDesign::Net(design) = &member.design { design.hops() } else { 0 };
        self.members.iter().map(hops).max().unwrap_or(0)
    }

    /// Calibrated probabilities of fraud. Where the inputs are streamed, the nodes must ascend.
    pub fn score(
        &self,
        inputs: &Inputs,
        nodes: &[Node],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let mut scores = Vec::with_capacity(nodes.len());
        inputs.in_parts(nodes.iter().copied(), progress, |inputs, nodes, progress| {
            let logits = self.members.iter().map(|member| member.logits(inputs, nodes, compute, progress));
            scores.extend(self.calibration.probabilities(&logits.collect::<Result<Vec<_>>>()?));
            Ok(())
        })?;
        Ok(scores)
    }
}
