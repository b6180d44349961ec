//! Why a node scored as it did, and what it would score without some of its links.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::data::{Dataset, Label, Matrix, RowKind, TransferId};
use crate::features::neighbours::ColumnKind;
use crate::features::sentences::{self, Vocabulary};
use crate::features::{Inputs, view_of_transfers};
use crate::graph::Node;
use crate::model::{Compute, Explainer, Model};
use crate::progress::Progress;
use crate::statistics::median;
use crate::text::number;

/// Honest nodes that values are set against.
const PEERS: usize = 1000;

/// Something to hide from the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ablation {
    /// The edges between two nodes, both ways.
    Link(Node, Node),
    /// All edges of a node.
    Node(Node),
}

impl Ablation {
    pub fn covers(self, from: Node, to: Node) -> bool {
        match self {
            Self::Link(a, b) => (a, b) == (from, to) || (b, a) == (from, to),
            Self::Node(node) => node == from || node == to,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Reason {
    /// The value in words.
    pub sentence: String,
    pub name: String,
    pub value: f32,
    /// In log-odds; positive is towards fraud.
    pub effect: f32,
    /// Whether it is one of the node's own features, rather than something about its neighbours.
    pub own: bool,
    pub honest_median: f32,
    /// The shares of honest nodes with a lower and with a higher value.
    pub honest_below: f32,
    pub honest_above: f32,
}

impl Reason {
    /// `fee_rate = 54.1`.
    pub fn statement(&self) -> String {
        if self.value.is_nan() {
            format!("no {}", self.name)
        } else {
            format!("{} = {}", self.name, number(self.value.into()))
        }
    }

    /// `fee_rate is 54.1, above 97% of honest rows`, for a column of which only the name is known.
    pub fn by_name(&self) -> String {
        if self.value.is_nan() {
            return self.statement();
        }
        format!("{} is {}, {} rows", self.name, number(self.value.into()), self.comparison())
    }

    /// `above 97% of honest`.
    pub fn comparison(&self) -> String {
        let percent = |share: f32| (100.0 * share).floor().min(99.0);
        match (self.honest_below, self.honest_above) {
            _ if self.value.is_nan() => String::new(),
            (below, above) if below >= 0.5 && below > above => format!("above {}% of honest", percent(below)),
            (_, above) if above >= 0.5 => format!("below {}% of honest", percent(above)),
            _ => "usual for honest".to_owned(),
        }
    }
}

pub struct Explanation {
    pub node: Node,
    /// Both with the strongest first.
    pub reasons: Vec<Reason>,
    pub neighbours: Vec<(Node, f32)>,
    /// Of the last attention layer, for the node itself and each sender; empty for a model without one.
    pub attention: std::collections::BTreeMap<Node, f32>,
}

impl Explanation {
    /// The reasons as people read them. Features that come to the same sentence are one, with their effects added.
    pub fn sentences(&self) -> Vec<(&str, f32)> {
        let mut sentences: Vec<(&str, f32)> = Vec::new();
        for reason in &self.reasons {
            match sentences.iter_mut().find(|(sentence, _)| *sentence == reason.sentence) {
                Some((_, effect)) => *effect += reason.effect,
                None => sentences.push((&reason.sentence, reason.effect)),
            }
        }
        sentences.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        sentences
    }

    /// `attention 12%`, for a sender of a model that has it.
    pub fn attention_on(&self, sender: Node) -> Option<String> {
        self.attention.get(&sender).map(|share| format!("attention {:.0}%", 100.0 * share))
    }
}

pub struct Reasoner {
    explainer: Explainer,
    peers: Matrix,
}

impl Reasoner {
    pub(super) fn new(model: Arc<Model>, inputs: &Inputs, compute: Compute) -> Result<Self> {
        let data = &inputs.data;
        // Without labels, nearly everyone is honest.
        let class = if data.count(Label::HONEST) > 0 { Label::HONEST } else { Label::UNKNOWN };
        let peers = data
            .nodes()
            .filter(|&node| data.label(node) == class)
            .step_by(data.count(class).div_ceil(PEERS).max(1));
        let explainer = Explainer::new(model, inputs, compute)?;
        Ok(Self { peers: explainer.table(inputs, &peers.collect::<Vec<_>>()), explainer })
    }

    pub fn explain(&self, inputs: &Inputs, node: Node, words: &Vocabulary) -> Result<Explanation> {
        let inputs = &*inputs.holding(&[node], &Progress::hidden());
        let found = self.explainer.attribute(inputs, node)?;
        let row = self.explainer.table(inputs, &[node]);
        let is_isolated = inputs.spec.aggregated > 0 && inputs.data.graph.either().of(node).is_empty();
        let features = if is_isolated {
            without_neighbours(&found.features, &self.explainer.columns)
        } else {
            found.features
        };
        let mut effects: Vec<(usize, f32)> =
            features.into_iter().enumerate().filter(|(_, effect)| effect.abs() >= 1e-3).collect();
        effects.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let reason = |(column, effect): (usize, f32)| {
            let value = row.values[column];
            let honest = Vec::from_iter(self.peers.column(column).filter(|value| !value.is_nan()));

            let share = |count: usize| count as f32 / honest.len().max(1) as f32;
            let reason = Reason {
                sentence: String::new(),
                name: row.names[column].clone(),
                value,
                effect,
                own: column < inputs.own.width(),
                honest_median: median(honest.iter().copied()) as f32,
                honest_below: share(honest.iter().filter(|&&other| other < value).count()),
                honest_above: share(honest.iter().filter(|&&other| other > value).count()),
            };
            let kind = self.explainer.columns[column].1;
            let sentence = sentences::of_column(inputs, column, kind, value.into(), words);
            Reason { sentence: sentence.unwrap_or_else(|| reason.by_name()), ..reason }
        };
        let mut neighbours: Vec<(Node, f32)> =
            found.neighbours.into_iter().filter(|(_, effect)| effect.abs() >= 1e-3).collect();
        neighbours.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        Ok(Explanation {
            node,
            reasons: effects.into_iter().take(100).map(reason).collect(),
            neighbours,
            attention: found.attention,
        })
    }

    pub fn score_without(&self, inputs: &Inputs, node: Node, hidden: &[Ablation]) -> Result<f32> {
        let Explainer { model, compute, .. } = &self.explainer;
        let quiet = Progress::hidden();
        if let Some(local) = inputs.without(node, &hidden_transfers(&inputs.data, node, hidden)) {
            return Ok(model.score(&local, &[node], *compute, &quiet)?[0]);
        }
        let (data, node) = without(&inputs.data, node, hidden);
        Ok(model.score(&Inputs::new(&data, &inputs.spec, &quiet)?, &[node], *compute, &quiet)?[0])
    }
}

/// The effects for a node that has no neighbours. Its mean over two hops is its own value, so that feature gets the credit.
/// All else about neighbours says only that there are none, which is what the first column of structure counts.
fn without_neighbours(effects: &[f32], columns: &[(String, ColumnKind)]) -> Vec<f32> {
    let count = columns.iter().position(|(_, kind)| *kind == ColumnKind::Structure);
    let mut credited = vec![0.0; effects.len()];
    for (column, (effect, (_, kind))) in effects.iter().zip(columns).enumerate() {
        let cause = match *kind {
            ColumnKind::Own => column,
            ColumnKind::SecondHop { feature } => feature,
            _ => count.unwrap_or(column),
        };
        credited[cause] += effect;
    }
    credited
}

/// The data without what is hidden, and the node's number there. A ledger loses the transfers in question.
fn without(data: &Dataset, node: Node, hidden: &[Ablation]) -> (Dataset, Node) {
    let hides = |from: Node, to: Node| hidden.iter().any(|hidden| hidden.covers(from, to));
    let Some(ledger) = data.ledger() else { return (data.retain_edges(|from, to| !hides(from, to)), node) };
    if data.row_kind() == RowKind::Account {
        let is_kept = |&transfer: &TransferId| {
            let (from, to) = ledger.ends(transfer);
            !hides(from, to)
        };
        return (view_of_transfers(data, ledger, &Vec::from_iter(ledger.transfers().filter(is_kept))), node);
    }
    let gone = hidden_transfers(data, node, hidden);
    let kept: Vec<TransferId> =
        ledger.transfers().filter(|transfer| !gone.contains(&transfer.node())).collect();
    let place = kept.partition_point(|transfer| transfer.node() < node);
    (view_of_transfers(data, ledger, &kept), Node::new(place))
}

/// Links between transfers are derived from the ledger, so hiding a link means removing one of its two transfers.
fn hidden_transfers(data: &Dataset, node: Node, hidden: &[Ablation]) -> Vec<Node> {
    let gone = |hidden: &Ablation| match *hidden {
        Ablation::Link(a, b) if a.min(b) == node => vec![a.max(b)],
        Ablation::Link(a, b) => vec![a.min(b)],
        Ablation::Node(own) if own == node => data.graph.either().of(node).to_vec(),
        Ablation::Node(other) => vec![other],
    };
    hidden.iter().flat_map(gone).collect()
}
