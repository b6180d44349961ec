//! Chooses the score from which rows are flagged.
//!
//! A fit takes its threshold [`from_validation`], and may have it [`raised_for_unlabelled`] rows. Once all rows are
//! scored, [`from_all_scores`] has the last word. Nothing here scores, logs or saves.

use super::metrics::{Ranking, threshold_for_top};
use super::split::Split;
use super::unlike::{self, LEAST_LABELS, MOST_PLAUSIBLE_FRAUD};
use crate::data::Dataset;
use crate::graph::Node;
use crate::text::count;
use crate::workspace::run_files::{Flagging, Job, SplitRole};

/// With fewer frauds in validation, scores cannot be calibrated.
pub const LEAST_FRAUDS_FOR_PROBABILITIES: usize = 5;
/// The share of the rows that is flagged while labels say nothing about how much fraud there is.
pub const SHARE_WITHOUT_LABELS: f64 = 0.01;
/// Fewer flags than this can be worked, whatever their share.
const FLOOD: usize = 1000;

/// A threshold, and what the user should know about it.
pub struct Choice {
    pub threshold: f32,
    pub notice: Option<String>,
}

impl Choice {
    fn plain(threshold: f32) -> Self {
        Self { threshold, notice: None }
    }

    fn explained(threshold: f32, notice: impl Into<String>) -> Self {
        Self { threshold, notice: Some(notice.into()) }
    }
}

/// An alert budget needs the scores of all rows, so it is left to [`from_all_scores`].
pub fn from_validation(
    flagging: Flagging,
    validation: &Ranking,
    split: &Split,
    with_unlabelled: bool,
) -> Choice {
    match flagging {
        // Unlabelled rows count as false alarms here, though they are where new fraud is found.
        Flagging::BestF1 if with_unlabelled => Choice::plain(validation.lowest_with_best_f1()),
        // The best F1 on so few frauds is an accident, and may leave the queue empty.
        Flagging::BestF1 if validation.frauds < LEAST_FRAUDS_FOR_PROBABILITIES => {
            let frauds = split.frauds_among(&split.train);
            let usual_share = frauds as f64 / split.train.len() as f64;
            Choice::plain(with_best_f1(validation).min(validation.for_share(usual_share)))
        }
        Flagging::BestF1 | Flagging::Top(_) => Choice::plain(with_best_f1(validation)),
        Flagging::Threshold(threshold) => Choice::plain(threshold),
        Flagging::Precision(wanted) => for_precision(validation, wanted),
    }
}

/// Flags as many open rows as the ranking without labels did, beside the known frauds.
pub fn with_few_labels(validation: &Ranking) -> Choice {
    Choice::plain(
        validation.for_share(SHARE_WITHOUT_LABELS + validation.frauds as f64 / validation.rows as f64),
    )
}

pub fn with_best_f1(validation: &Ranking) -> f32 {
    validation.best_f1().0
}

fn for_precision(validation: &Ranking, wanted: f64) -> Choice {
    let (threshold, reached) = validation.for_precision(wanted);
    let notice = (reached < wanted).then(|| {
        format!(
            "no threshold has precision {wanted} on validation, so the one with the highest precision, {reached:.2}, is used"
        )
    });
    Choice { threshold, notice }
}

/// A threshold that the user has asked for stays as it is, and so does that of a paper's model.
pub fn may_be_raised(job: &Job) -> bool {
    job.flagging == Flagging::BestF1 && unlike::corrects_label_bias(job.recipe.model)
}

/// A threshold that suits the labelled rows may still flag an implausible share of the rest. It is then set
/// for the rows that will be worked, with the unlabelled ones counted as honest. `rows` are of both kinds.
pub fn raised_for_unlabelled(
    threshold: f32,
    data: &Dataset,
    split: &Split,
    rows: &[Node],
    scores: &[f32],
) -> Choice {
    let scored = || rows.iter().copied().zip(scores.iter().copied());
    let unlabelled: Vec<f32> =
        scored().filter(|&(node, _)| !data.label(node).is_known()).map(|(_, score)| score).collect();
    if !is_flood(&unlabelled, threshold) {
        return Choice::plain(threshold);
    }
    let ranking = Ranking::new(scored().map(|(node, score)| (score, split.is_fraud(node))));
    Choice::explained(
        threshold.max(ranking.lowest_with_best_f1()),
        "the best threshold for the labelled rows would flag over a quarter of the rest, so it is set with the unlabelled rows counted as honest; --threshold or --top chooses another",
    )
}

/// The threshold for use. `fitted` is the one that the fit has chosen.
pub fn from_all_scores(
    fitted: f32,
    job: &Job,
    data: &Dataset,
    scores: &[f32],
    roles: &[SplitRole],
) -> Choice {
    match job.flagging {
        Flagging::Top(budget) => {
            Choice::plain(threshold_for_budget(scores, roles, |node| data.labels.is_stated(node), budget))
        }
        Flagging::BestF1 => {
            let unlabelled = data.nodes().filter(|&node| !data.label(node).is_known());
            let unlabelled: Vec<f32> = unlabelled.map(|node| scores[node.index()]).collect();
            without_flood(fitted, job, &unlabelled)
        }
        Flagging::Threshold(_) | Flagging::Precision(_) => Choice::plain(fitted),
    }
}

/// A threshold from a handful of labels may flag half of all rows, the more so after a second fit.
fn without_flood(threshold: f32, job: &Job, unlabelled: &[f32]) -> Choice {
    let flagged = flagged_count(unlabelled, threshold);
    if flagged <= FLOOD || !is_flood(unlabelled, threshold) {
        return Choice::plain(threshold);
    }
    let flagged = count(flagged);
    if !may_be_raised(job) {
        let cause = "the labelled ones probably hold far more fraud than the rest";
        return Choice::explained(
            threshold,
            format!("{flagged} unlabelled rows are flagged, as {cause}; --top N sets a budget"),
        );
    }
    Choice::explained(
        threshold_for_top(unlabelled, unlabelled.len() / 10),
        format!(
            "the threshold from validation would flag {flagged} unlabelled rows, so it is raised to flag a tenth of all such rows; --top N sets another budget"
        ),
    )
}

/// Whether `threshold` flags more of the unlabelled rows, which have these scores, than could be fraud.
fn is_flood(scores: &[f32], threshold: f32) -> bool {
    let flagged = flagged_count(scores, threshold);
    scores.len() >= LEAST_LABELS && flagged as f64 > MOST_PLAUSIBLE_FRAUD * scores.len() as f64
}

fn flagged_count(scores: &[f32], threshold: f32) -> usize {
    scores.iter().filter(|&&score| score >= threshold).count()
}

/// The threshold that flags at most `budget` of the rows which `is_settled` leaves to be worked. Where those are
/// fewer, the test rows share the budget, or else all do. `roles` may be empty.
pub fn threshold_for_budget(
    scores: &[f32],
    roles: &[SplitRole],
    is_settled: impl Fn(Node) -> bool,
    budget: usize,
) -> f32 {
    let among = |picks: &dyn Fn(Node) -> bool| {
        let picked: Vec<f32> =
            Node::range(scores.len()).filter(|&node| picks(node)).map(|node| scores[node.index()]).collect();
        (picked.len() >= budget).then_some(picked)
    };
    let is_test = |node: Node| roles.get(node.index()) == Some(&SplitRole::TEST);
    let pool = among(&|node| !is_settled(node)).or_else(|| among(&|node| !is_settled(node) || is_test(node)));
    threshold_for_top(pool.as_deref().unwrap_or(scores), budget)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ModelKind, Recipe};

    #[test]
    fn a_flood_is_cut_to_a_tenth_except_for_a_papers_model() {
        let scores: Vec<f32> = (0..4000).map(|row| row as f32 / 4000.0).collect();
        let outcome = |model, threshold| {
            let job = Job { recipe: Recipe { model, ..Recipe::default() }, ..Job::default() };
            let choice = without_flood(threshold, &job, &scores);
            (flagged_count(&scores, choice.threshold), choice.notice.is_some())
        };
        assert_eq!(outcome(ModelKind::Auto, 0.5), (400, true));
        assert_eq!(outcome(ModelKind::Gcn, 0.5), (2000, true));
        assert_eq!(outcome(ModelKind::Auto, 0.875), (500, false));
    }
}
