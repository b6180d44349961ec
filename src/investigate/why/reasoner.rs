//! Asks a model what moved a node's score, and what that would be without some of its links.

use std::sync::Arc;

use anyhow::Result;

use super::earlier::Earlier;
use super::peers::Peers;
use super::statement::Narrator;
use super::summary::{self, Contribution};
use super::{Explanation, Reason};
use crate::data::{Dataset, Label, RowKind, TransferId};
use crate::features::neighbours::ColumnKind;
use crate::features::sentences::Vocabulary;
use crate::features::{Inputs, view_of_transfers};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::model::{Compute, Explainer, Model};
use crate::progress::Progress;
use crate::statistics::median;
use crate::workspace::causes::CauseKind;
use crate::workspace::grounds::Input;

/// Weaker effects are left out, and so are the features after so many.
const LEAST_EFFECT: f32 = 1e-3;
const MOST_REASONS: usize = 100;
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

pub struct Reasoner {
    explainer: Explainer,
    peers: Peers,
}

impl Reasoner {
    /// `rows` is what the nodes are called.
    pub fn new(model: Arc<Model>, inputs: &Inputs, compute: Compute, rows: &str) -> Result<Self> {
        let data = &inputs.data;
        // Without labels, nearly everyone is honest.
        let class = if data.count(Label::HONEST) > 0 { Label::HONEST } else { Label::UNKNOWN };
        let step = data.count(class).div_ceil(PEERS).max(1);
        let nodes = Vec::from_iter(data.nodes().filter(|&node| data.label(node) == class).step_by(step));
        let explainer = Explainer::new(model, inputs, compute)?;
        let name = format!("{} {rows}s", if class == Label::HONEST { "honest" } else { "other" });
        Ok(Self { peers: Peers::new(explainer.table(inputs, &nodes), name, step > 1), explainer })
    }

    pub fn explain(&self, investigation: &Investigation, inputs: &Inputs, node: Node) -> Result<Explanation> {
        let inputs = &*inputs.holding(&[node], &Progress::hidden());
        let found = self.explainer.attribute(inputs, node)?;
        let columns = &self.explainer.columns;
        let is_isolated = inputs.spec.aggregated > 0 && inputs.data.graph.either().of(node).is_empty();
        let features =
            if is_isolated { without_neighbours(&found.features, columns) } else { found.features };
        let effects = strongest_first(features.into_iter().enumerate());

        let opened = &investigation.opened;
        let words = Vocabulary::new(&opened.data, &opened.options.mapping, Some(&inputs.spec));
        let whole_ledger = inputs.data.timed_rows().filter(|_| opened.origin.cluster_results().is_none());
        let narrator = Narrator {
            investigation,
            inputs,
            words: &words,
            node,
            columns,
            row: &self.explainer.table(inputs, &[node]).values,
            peers: &self.peers,
            earlier: whole_ledger.map(|ledger| Earlier::new(ledger, TransferId::of_node(node), words.day)),
        };
        let contribution = |&(column, effect): &(usize, f32)| Contribution {
            feature: columns[column].0.clone(),
            effect,
            statement: narrator.statement(column),
        };
        let contributions = Vec::from_iter(effects.iter().map(contribution));
        let reason = |(&(column, effect), contribution): (&(usize, f32), &Contribution)| {
            let value = narrator.row[column];
            let honest = self.peers.values(column);
            let share = |count: usize| count as f32 / honest.len().max(1) as f32;
            Reason {
                sentence: contribution.statement.clause(),
                name: contribution.feature.clone(),
                value,
                effect,
                own: column < inputs.own.width(),
                honest_median: median(honest.iter().copied()) as f32,
                honest_below: share(honest.iter().filter(|&&other| other < value).count()),
                honest_above: share(honest.iter().filter(|&&other| other > value).count()),
            }
        };
        let of_neighbourhood =
            effects.iter().map(|&(column, _)| column).filter(|&column| column >= inputs.own.width());
        let input = |column: usize| Input {
            name: columns[column].0.clone(),
            value: Some(narrator.row[column]).filter(|value| value.is_finite()),
        };
        let scoring = investigation.scoring();
        let source = if scoring.is_by_behaviour() { CauseKind::Behaviour } else { CauseKind::Model };
        Ok(Explanation {
            node,
            summary: summary::grounds(&contributions, source, scoring.is_flagged(node)),
            reasons: effects.iter().zip(&contributions).take(MOST_REASONS).map(reason).collect(),
            neighbours: strongest_first(found.neighbours),
            inputs: (0..inputs.own.width().min(columns.len())).chain(of_neighbourhood).map(input).collect(),
            attention: found.attention,
            unexplained: None,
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

fn strongest_first<T>(effects: impl IntoIterator<Item = (T, f32)>) -> Vec<(T, f32)> {
    let mut effects = Vec::from_iter(effects.into_iter().filter(|(_, effect)| effect.abs() >= LEAST_EFFECT));
    effects.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    effects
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
