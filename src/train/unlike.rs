//! Notices where the labelled rows are unlike the rest, as when they come from a list of known scams and as many
//! known services. A model that has seen only those takes every ordinary row for one or the other.

use super::metrics::Ranking;
use super::rows;
use super::split::Split;
use crate::data::{Dataset, Label};
use crate::features::Inputs;
use crate::graph::Node;
use crate::model::{Compute, MemberKind, ModelKind, Recipe, TrainingSet};

/// No real population holds more fraud than this.
pub const MOST_PLAUSIBLE_FRAUD: f64 = 0.25;
/// The AUROC from which labelled rows count as distinguishable from the rest.
const DISTINCT: f64 = 0.65;
/// With fewer labels nothing can be tried, so their share of fraud alone decides.
pub const LEAST_LABELS: usize = 40;
const MOST_FRAUDS_OF_FEW: usize = 1000;
const UNLABELLED_TO_FEW: usize = 5;
const PROBE_ROWS: usize = 2_000;
const PROBE_ROUNDS: usize = 30;

/// The papers' models keep their recipes, and a network learns too slowly from so many more rows.
pub fn corrects_label_bias(model: ModelKind) -> bool {
    matches!(model, ModelKind::Auto | ModelKind::Trees)
}

fn spread_sample(nodes: &[Node]) -> Vec<Node> {
    nodes.iter().copied().step_by(nodes.len().div_ceil(PROBE_ROWS).max(1)).collect()
}

/// The labelled rows and the unlabelled ones to compare, if most rows are unlabelled.
pub fn samples(data: &Dataset, split: &Split) -> Option<[Vec<Node>; 2]> {
    let unlabelled = rows::unlabelled_beside(data, split, &[&split.train, &split.val]);
    (unlabelled.len() > split.train.len() + split.val.len())
        .then(|| [spread_sample(&split.train), spread_sample(&unlabelled)])
}

/// Whether the labels would make an implausible share of the rest fraud, and the two can be told apart.
/// `labels` has one for each node of `inputs`.
pub fn are_unlike(
    inputs: &Inputs,
    [labelled, unlabelled]: &[Vec<Node>; 2],
    labels: &[Label],
    compute: Compute,
) -> bool {
    let probe = |train: &[Node], targets: &[Label], judged: &[Node]| {
        let recipe = &Recipe { learning_rate: Some(0.2), ..Recipe::default() };
        let set = TrainingSet {
            inputs,
            targets,
            recipe,
            train,
            with_unlabelled: false,
            val: judged,
            population: train,
            compute,
        };
        let mut learner = MemberKind::Boosting.learner(set, None).ok()?;
        (0..PROBE_ROUNDS).try_for_each(|round| learner.step(round).map(drop)).ok()?;
        learner.validate().ok()
    };
    let frauds = labelled.iter().filter(|&&node| labels[node.index()].is_fraud()).count();
    let is_rich_in_fraud = frauds as f64 >= MOST_PLAUSIBLE_FRAUD * labelled.len() as f64;
    if labelled.len() < LEAST_LABELS {
        return is_rich_in_fraud;
    }
    let logits = probe(labelled, labels, unlabelled).unwrap_or_default();
    let flagged = logits.iter().filter(|&&logit| logit > 0.0).count() as f64 / unlabelled.len() as f64;
    // Labels from the top of a queue are rich in fraud too, but flag few others, and then the rest would only mislead.
    let most_flagged = if is_rich_in_fraud { MOST_PLAUSIBLE_FRAUD / 2.0 } else { MOST_PLAUSIBLE_FRAUD };
    if flagged < most_flagged {
        return false;
    }

    // Here "fraud" stands for "labelled".
    let mut origins = vec![Label::HONEST; labels.len()];
    labelled.iter().for_each(|&node| origins[node.index()] = Label::FRAUD);
    let half = |first: usize| -> Vec<Node> {
        [labelled, unlabelled]
            .into_iter()
            .flat_map(|nodes| nodes.iter().copied().skip(first).step_by(2))
            .collect()
    };
    let judged = half(1);
    let logits = probe(&half(0), &origins, &judged).unwrap_or_default();
    let ranking =
        Ranking::new(logits.into_iter().zip(judged.iter().map(|&node| origins[node.index()].is_fraud())));
    ranking.auroc().is_some_and(|auroc| auroc > DISTINCT)
}

/// Whether the labels are so few, and cover so little of the data, that what needs none knows more than they do.
pub fn has_few_labels(data: &Dataset, split: &Split) -> bool {
    let labelled = || split.train.iter().chain(&split.val);
    let frauds = labelled().filter(|&&node| split.is_fraud(node)).count();
    frauds < MOST_FRAUDS_OF_FEW && data.count(Label::UNKNOWN) > UNLABELLED_TO_FEW * labelled().count()
}
