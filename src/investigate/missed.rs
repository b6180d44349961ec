//! What the alerts miss, by the verdicts on a random sample of the other rows.
//!
//! Verdicts on alerts say how many of those are fraud, and nothing about the rest. So they give no recall.

use rayon::prelude::*;
use serde::Serialize;

use super::investigation::Investigation;
use crate::graph::Node;
use crate::statistics::wilson_interval;
use crate::text::{count, counted, share};
use crate::workspace::verdicts::Verdict;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Missed {
    /// The rows that have been drawn, those of them that are now known as fraud or honest, and the frauds.
    pub sampled: usize,
    pub judged: usize,
    pub frauds: usize,
    /// The rows that the sample stands for: nothing raises them, and nothing is known of them.
    pub unreviewed: usize,
    /// The known frauds that nothing has raised, those of the sample included.
    pub known_missed: usize,
    /// All frauds that nothing has raised, with a 95% interval. `None` until a sampled row has been judged.
    pub missed: Option<f64>,
    pub missed_interval: Option<[f64; 2]>,
    /// It also allows for the alerts that are still open, of which all or none may be fraud.
    pub recall_interval: Option<[f64; 2]>,
}

/// The rows that a sample is drawn from, ascending.
pub fn unreviewed(investigation: &Investigation) -> Vec<Node> {
    let is_unreviewed = |&node: &Node| {
        !investigation.data().has_final_label(node)
            && !investigation.scoring().score(node).is_nan()
            && !investigation.scoring().is_flagged(node)
            && !investigation.is_raised(node)
            && !investigation.is_service_node(node)
            && investigation.verdict_index.verdict(node) == Verdict::None
    };
    investigation.data().par_nodes().filter(is_unreviewed).collect()
}

impl Missed {
    /// `None` if no sample has been drawn.
    pub fn estimate(investigation: &Investigation) -> Option<Self> {
        let alerts = &investigation.alerts;
        let is_sampled = |node: Node| alerts.of(node).iter().any(|alert| alert.is_sample());
        let sample = Vec::from_iter(alerts.nodes().filter(|&node| is_sampled(node)));
        if sample.is_empty() {
            return None;
        }
        let tally = |nodes: &[Node]| {
            let labels = || nodes.iter().map(|&node| investigation.known(node));
            (
                labels().filter(|label| label.is_known()).count(),
                labels().filter(|label| label.is_fraud()).count(),
            )
        };
        let (judged, frauds) = tally(&sample);
        let unreviewed = unreviewed(investigation).len() + sample.len() - judged;
        let counts = Self { sampled: sample.len(), judged, frauds, unreviewed, ..Self::default() };
        // The rows that the data has labelled since are known in and outside the sample, and would count twice.
        let unlabelled =
            Vec::from_iter(sample.into_iter().filter(|&node| !investigation.data().has_final_label(node)));
        let (judged, frauds) = tally(&unlabelled);
        if judged == 0 {
            return Some(counts);
        }

        let mut raised = investigation.flagged_or_raised();
        raised.retain(|&node| !is_sampled(node));
        let caught = raised.iter().filter(|&&node| investigation.known(node).is_fraud()).count() as f64;
        let open = raised.iter().filter(|&&node| !investigation.known(node).is_known()).count() as f64;
        let known =
            investigation.data().par_nodes().filter(|&node| investigation.known(node).is_fraud()).count()
                as f64;
        let missed_at = |rate: f64| known - caught + rate * unreviewed as f64;
        let rate = frauds as f64 / judged as f64;
        let [fewest, most] = wilson_interval(rate, judged).map(missed_at);
        let recall = |caught: f64, missed: f64| caught / (caught + missed).max(1.0);
        Some(Self {
            known_missed: (known - caught) as usize,
            missed: Some(missed_at(rate)),
            missed_interval: Some([fewest, most]),
            recall_interval: Some([recall(caught, most), recall(caught + open, fewest)]),
            ..counts
        })
    }

    pub fn sentences(&self) -> Vec<String> {
        let Self { sampled, judged, frauds, unreviewed, .. } = *self;
        let mut sentences = vec![format!(
            "The random sample has {}: {} judged, with {}.",
            counted(sampled, "row"),
            count(judged),
            counted(frauds, "fraud")
        )];
        if let Some(((missed, interval), [least, most])) =
            self.missed.zip(self.missed_interval).zip(self.recall_interval)
        {
            let [missed, fewest, highest] =
                [missed, interval[0], interval[1]].map(|frauds| count(frauds.round() as usize));
            sentences.push(format!(
                "They stand for {} without an alert, so about {missed} frauds are missed (95% interval {fewest} to {highest}), of which {} already known, and the recall lies between {} and {}.",
                counted(unreviewed, "row"),
                count(self.known_missed) + if self.known_missed == 1 { " is" } else { " are" },
                share(least),
                share(most)
            ));
        }
        // The queue has their highest scores first.
        sentences
            .extend((judged < sampled).then(|| "The estimate is fair only once all are judged.".to_owned()));
        sentences
    }
}
