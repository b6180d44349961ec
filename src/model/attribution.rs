//! What moved one node's score: SHAP values for trees, integrated gradients and attention for networks.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::trees::Shap;
use super::{Compute, MemberDesign, Model};
use crate::data::{Label, Matrix};
use crate::features::neighbours::{self, ColumnKind, GraphFeatures};
use crate::features::{Inputs, structure};
use crate::graph::Node;
use crate::progress::Progress;
use crate::statistics::median;

/// Effects are in log-odds, and positive towards fraud.
pub struct Attribution {
    /// For each column of [`Explainer::table`].
    pub features: Vec<f32>,
    /// The part of those effects that each other node brings.
    pub neighbours: BTreeMap<Node, f32>,
    /// The share of the last attention layer's weight on each sender, if the model has one.
    pub attention: BTreeMap<Node, f32>,
}

/// It serves any inputs of its model, such as those of a ledger that has grown since.
pub struct Explainer {
    pub model: Arc<Model>,
    pub compute: Compute,
    pub columns: Vec<(String, ColumnKind)>,
    /// For each member that is made of trees.
    shap: Vec<Option<Shap>>,
    /// The median of each of the node's own features.
    usual: Vec<f32>,
}

impl Explainer {
    pub fn new(model: Arc<Model>, inputs: &Inputs, compute: Compute) -> Result<Self> {
        let shap = model.members.iter().map(|member| match &member.design {
            MemberDesign::Trees(design) => Shap::new(design, &member.weights).map(Some),
            _ => Ok(None),
        });
        let sample = inputs.data.nodes().step_by(inputs.data.node_count().div_ceil(2000));
        let usual = |column: usize| median(sample.clone().map(|node| inputs.row(node)[column])) as f32;
        let usual = (0..inputs.own.width().min(inputs.spec.aggregated)).map(usual).collect();
        Ok(Self {
            shap: shap.collect::<Result<_>>()?,
            columns: neighbours::columns(inputs),
            usual,
            model,
            // A hub's neighbourhood cannot be split, and the CPU's kernels need far less memory for it.
            compute: compute.on_cpu(),
        })
    }

    /// Every value that a reason can name. The node's own features come first.
    pub fn table(&self, inputs: &Inputs, nodes: &[Node]) -> Matrix {
        let names = self.columns.iter().map(|(name, _)| name.clone()).collect();
        let inputs = inputs.holding(nodes, &Progress::hidden());
        Matrix { names, values: GraphFeatures::new(&inputs, nodes).rows(nodes).into() }
    }

    pub fn attribute(&self, inputs: &Inputs, node: Node) -> Result<Attribution> {
        let row = self.table(inputs, &[node]).values;
        let mut all = Attribution {
            features: vec![0.0; row.len()],
            neighbours: BTreeMap::new(),
            attention: BTreeMap::new(),
        };
        for ((member, shap), &weight) in
            self.model.members.iter().zip(&self.shap).zip(&self.model.calibration.weights)
        {
            if !member.scores(inputs, node) {
                continue;
            }
            let mut add = |effects: &[f32], first_column: usize| {
                all.features[first_column..]
                    .iter_mut()
                    .zip(effects)
                    .for_each(|(sum, effect)| *sum += weight * effect);
            };
            match (&member.design, shap) {
                (_, Some(shap)) => {
                    let effects = shap.effects(&row);
                    add(&effects, 0);
                    for (column, &effect) in
                        effects.iter().enumerate().filter(|(_, effect)| effect.abs() > 1e-4)
                    {
                        self.share_out(
                            inputs,
                            node,
                            self.columns[column].1,
                            row[column],
                            weight * effect,
                            &mut all.neighbours,
                        );
                    }
                }
                (MemberDesign::Net(design), _) => {
                    let networks = &member.predictor.networks;
                    let found = networks.lend(design, &member.weights, inputs, self.compute, |network| {
                        network.integrate_gradients(node)
                    })?;
                    let mut rows = found.effects.chunks(found.effects.len() / found.nodes.len());
                    add(rows.next().unwrap_or_default(), 0);
                    let own = inputs.own.width();
                    let means =
                        self.columns.iter().position(|(_, kind)| matches!(kind, ColumnKind::Mean { .. }));
                    let aggregated = self
                        .columns
                        .iter()
                        .filter(|(_, kind)| matches!(kind, ColumnKind::SecondHop { .. }))
                        .count();
                    for (&other, effects) in found.nodes[1..].iter().zip(rows) {
                        add(&effects[..own.min(aggregated)], means.unwrap_or_default());
                        *all.neighbours.entry(other).or_default() += weight * effects.iter().sum::<f32>();
                    }
                    all.attention.extend(found.attention);
                }
                (MemberDesign::Baseline(baseline), _) => add(&baseline.effects(inputs, node), 0),
                (MemberDesign::Rarity(rarity), _) => add(&rarity.effects(inputs, node), 0),
                (MemberDesign::Trees(_), None) => {}
            }
        }
        Ok(all)
    }

    /// Divides an aggregate's effect among the neighbours that pull it the way it went.
    fn share_out(
        &self,
        inputs: &Inputs,
        node: Node,
        kind: ColumnKind,
        value: f32,
        effect: f32,
        shares: &mut BTreeMap<Node, f32>,
    ) {
        let pull = |other: Node| match kind {
            ColumnKind::Mean { feature, .. } => {
                (inputs.row(other)[feature] - self.usual[feature]) * (value - self.usual[feature]).signum()
            }
            ColumnKind::Spread { feature, .. } => (inputs.row(other)[feature] - self.usual[feature]).abs(),
            _ => f32::from(
                inputs.known[other.index()] == if effect > 0.0 { Label::FRAUD } else { Label::HONEST },
            ),
        };
        let side = match kind {
            ColumnKind::Mean { side, .. } | ColumnKind::Spread { side, .. } => side,
            ColumnKind::Labels => 0,
            _ => return,
        };
        let others = structure::sides(&inputs.data.graph)[side].1.of(node);
        let pulls = others.iter().map(|&other| (other, pull(other))).filter(|(_, pull)| *pull > 0.0);
        let total: f32 = pulls.clone().map(|(_, pull)| pull).sum();
        pulls.for_each(|(other, pull)| *shares.entry(other).or_default() += effect * pull / total);
    }
}
