//! Everything that an investigation looks at. Clones are cheap, so background work takes its own.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;

use super::alerts::Alerts;
use super::casebook::Casebook;
use super::rings::Rings;
use super::scoring::Scoring;
use super::why::{Explanation, Hidden};
use crate::data::{AccountId, Clock, Dataset, Label};
use crate::features::Inputs;
use crate::features::sentences::Vocabulary;
use crate::graph::Node;
use crate::graph::subscores::Subscores;
use crate::model::Compute;
use crate::progress::Progress;
use crate::workspace::Opened;
use crate::workspace::inbox::Alert;
use crate::workspace::record::Flagging;
use crate::workspace::verdicts::{Entry, Verdict};

#[derive(Clone)]
pub struct Desk {
    pub opened: Arc<Opened>,
    pub compute: Compute,
    scoring: Scoring,
    pub casebook: Arc<Casebook>,
    pub alerts: Arc<Alerts>,
    /// Whether the queue also holds the alerts that were raised earlier. It does for the model in use.
    pub keeps_alerts: bool,
    /// The last alert that had been raised when this analyst left, if they have been here before.
    pub last_seen_alert: Option<i64>,
    /// Goes up whenever the data changes otherwise than by gaining transfers. Nodes mean the same within one.
    pub generation: u32,
    /// The time of the latest transfer that is being scored, which may be ahead of `opened`. Scoring waits while a
    /// verdict is written under this lock, so the verdict is known to just the transfers that come later.
    pub scored_until: Arc<Mutex<Option<f64>>>,
    is_fully_labelled: bool,
    subscores: Arc<OnceLock<Subscores>>,
    rings: Arc<OnceLock<Rings>>,
}

impl Desk {
    pub fn new(opened: Arc<Opened>, scoring: Scoring, casebook: Arc<Casebook>, compute: Compute) -> Self {
        Self {
            is_fully_labelled: opened.data.labels.iter().rev().all(|label| label.is_known()),
            scored_until: Arc::new(Mutex::new(opened.latest_time)),
            opened,
            compute,
            scoring,
            casebook,
            alerts: Arc::default(),
            keeps_alerts: false,
            last_seen_alert: None,
            generation: 0,
            subscores: Arc::default(),
            rings: Arc::default(),
        }
    }

    pub fn data(&self) -> &Dataset {
        &self.opened.data
    }

    pub fn scoring(&self) -> &Scoring {
        &self.scoring
    }

    pub fn set_scoring(&mut self, scoring: Scoring) {
        self.scoring = scoring;
        self.rings = Arc::default();
    }

    pub fn set_threshold(&mut self, threshold: f32) {
        self.scoring.threshold = threshold;
        self.rings = Arc::default();
    }

    /// The label, unless a verdict overrules it.
    pub fn known(&self, node: Node) -> Label {
        Some(self.casebook.verdict(node).label())
            .filter(|label| label.is_known())
            .unwrap_or(self.data().label(node))
    }

    /// `fraud`, or `fraud (verdict)`.
    pub fn standing(&self, node: Node) -> String {
        match self.casebook.verdict(node) {
            Verdict::None => self.data().label_name(self.data().label(node)).to_owned(),
            verdict => format!("{} (verdict)", verdict.name()),
        }
    }

    pub fn history_of(&self, node: Node) -> impl DoubleEndedIterator<Item = &Entry> {
        self.casebook.history.iter().filter(move |entry| entry.node == Some(node))
    }

    /// In seconds since 1970. A ledger with dates has its own: that of its latest transfer.
    pub fn now(&self) -> f64 {
        let ledger = self.data().any_ledger().filter(|ledger| ledger.clock() == Clock::Calendar);
        let latest = ledger.and_then(|ledger| ledger.time_range()).map(|(_, latest)| latest);
        latest.unwrap_or_else(|| chrono::Utc::now().timestamp() as f64)
    }

    /// Where every row has a label, the queue holds those that the model has not learned from.
    pub fn is_fully_labelled(&self) -> bool {
        self.is_fully_labelled
    }

    /// Whether it is flagged or has a kept alert, and waits for a verdict.
    #[inline]
    pub fn is_open(&self, node: Node) -> bool {
        let is_flagged = self.scoring.is_flagged(node);
        if !is_flagged && !self.has_kept_alert(node) {
            return false;
        }
        let has_no_label = match self.is_fully_labelled {
            true => self.scoring.is_held_out(node),
            false => !self.data().label(node).is_known(),
        };
        let has_no_verdict = self.casebook.verdict(node) == Verdict::None || self.cleared_at(node).is_some();
        let is_raised = is_flagged || self.alert(node).is_some();
        has_no_label && has_no_verdict && is_raised && self.snoozed_until(node).is_none()
    }

    /// All that can be open, ascending.
    pub fn flagged_or_raised(&self) -> Vec<Node> {
        let threshold = self.scoring.threshold;
        let scores = Node::range(self.scoring.values.len()).zip(&*self.scoring.values);
        let mut nodes: Vec<Node> =
            scores.filter(|(_, score)| **score >= threshold).map(|(node, _)| node).collect();
        nodes.extend(self.alerts.nodes().filter(|&node| !self.scoring.is_flagged(node)));
        nodes.sort();
        nodes
    }

    /// A threshold or a budget that the user has set decides alone what is in the queue.
    #[inline]
    pub fn has_kept_alert(&self, node: Node) -> bool {
        let is_kept = |alert: &Arc<Alert>| {
            alert.is_kept
                && self
                    .scoring
                    .run()
                    .is_none_or(|run| run.start.job.flagging == Flagging::BestF1 || alert.run == Some(run.id))
        };
        self.keeps_alerts && self.scoring.has_own_threshold() && self.alerts.of(node).iter().any(is_kept)
    }

    /// The alert that the row has now. One from before an account was cleared does not count once it has come back.
    pub fn alert(&self, node: Node) -> Option<&Alert> {
        let alerts = self.alerts.of(node);
        let found = match self.cleared_at(node) {
            None if self.casebook.verdict(node) != Verdict::None => alerts.last(),
            cleared_at => alerts.iter().rfind(|alert| alert.cleared_at == cleared_at),
        };
        found.map(AsRef::as_ref)
    }

    /// For an account that was cleared and has had a transfer since, the ledger's time at that verdict.
    pub fn cleared_at(&self, node: Node) -> Option<f64> {
        let ledger = self.data().account_ledger()?;
        let entry = self.casebook.entry(node).filter(|entry| entry.verdict == Verdict::Clear)?;
        let latest = ledger.moment(*ledger.transfers_of(AccountId::of_node(node)).last()?);
        self.opened.ledger_time_of(entry).filter(|&cleared_at| latest > cleared_at)
    }

    /// `None` once that time has come.
    pub fn snoozed_until(&self, node: Node) -> Option<f64> {
        self.casebook.entry(node)?.snoozed_until.filter(|&until| until > self.now())
    }

    /// Whether it is an open alert that has come since the analyst's last visit.
    pub fn is_new(&self, node: Node) -> bool {
        let is_later = |seen: i64| match self.alert(node) {
            Some(alert) => alert.number > seen,
            None => self.can_raise(node),
        };
        self.is_open(node) && self.last_seen_alert.is_some_and(is_later)
    }

    /// The labelled rows that a run was measured on stand in for alerts, but nobody needs to be told of them.
    pub fn can_raise(&self, node: Node) -> bool {
        self.scoring.is_final() && !self.data().label(node).is_known()
    }

    /// Computed at first use, which may take a while and must not be on a thread of rayon's.
    pub fn subscores(&self) -> &Subscores {
        self.subscores_with(&Progress::hidden())
    }

    pub fn subscores_with(&self, progress: &Progress) -> &Subscores {
        self.subscores.get_or_init(|| self.opened.subscores(progress))
    }

    pub fn subscores_if_ready(&self) -> Option<&Subscores> {
        self.subscores.get()
    }

    /// Found at first use, which may take a moment.
    pub fn rings(&self) -> &Rings {
        self.rings.get_or_init(|| Rings::find(&self.data().graph, &self.scoring))
    }

    pub fn rings_if_ready(&self) -> Option<&Rings> {
        self.rings.get()
    }

    /// What the model sees, made at first use.
    pub fn inputs(&self) -> Result<&Inputs> {
        self.scoring.inputs(&self.opened, &self.casebook.history)
    }

    pub fn vocabulary(&self) -> Vocabulary {
        Vocabulary::new(self.data(), &self.opened.options.schema, None)
    }

    /// By the fit that gave this node its score.
    pub fn explain(&self, node: Node) -> Result<Explanation> {
        let inputs = self.inputs()?;
        let words = Vocabulary::new(self.data(), &self.opened.options.schema, Some(&inputs.spec));
        self.scoring.reasoner(inputs, node, self.compute)?.explain(inputs, node, &words)
    }

    /// Runs the model again. With nothing hidden, this is the stored score.
    pub fn score_without(&self, node: Node, hidden: &[Hidden]) -> Result<f32> {
        let inputs = self.inputs()?;
        self.scoring.reasoner(inputs, node, self.compute)?.score_without(inputs, node, hidden)
    }
}
