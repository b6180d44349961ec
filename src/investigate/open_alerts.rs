//! Which rows are raised, and which of those wait for a verdict.

use std::sync::{Arc, LazyLock};

use super::Investigation;
use crate::data::AccountId;
use crate::graph::Node;
use crate::workspace::alerts::Alert;
use crate::workspace::causes::{Cause, CauseKind, Causes};
use crate::workspace::run_files::{Flagging, SplitRole};
use crate::workspace::screening::Decision;
use crate::workspace::verdicts::Verdict;

impl Investigation {
    /// Whether the scores raise it. They never raise a listed service, or a row that a rule allows.
    #[inline]
    pub(super) fn is_raised_by_score(&self, node: Node) -> bool {
        self.scoring().is_flagged(node)
            && !self.signals.meets_rule(node, Decision::Allow)
            && self.hit_of_node(node).is_none_or(|hit| !hit.is_service())
    }

    /// Whether the model, a list, a rule or a pattern raises it, or has done so with an alert that is kept.
    #[inline]
    pub fn is_raised(&self, node: Node) -> bool {
        self.is_raised_by_score(node) || self.signals.raises(node) || self.has_kept_alert(node)
    }

    /// What raises it now, or else what raised its alert.
    pub fn raised_by(&self, node: Node) -> &Causes {
        static MODEL: LazyLock<Causes> =
            LazyLock::new(|| Causes::new(vec![Cause::new(CauseKind::Model, "")]));
        static SUBSCORES: LazyLock<Causes> =
            LazyLock::new(|| Causes::new(vec![Cause::new(CauseKind::Subscores, "")]));
        static BEHAVIOUR: LazyLock<Causes> =
            LazyLock::new(|| Causes::new(vec![Cause::new(CauseKind::Behaviour, "")]));
        let by_score = self.is_raised_by_score(node);
        let by_model = by_score && self.scoring().has_model();
        match self.signals.raised_by(node, by_model) {
            Some(causes) => causes,
            None if by_model => &MODEL,
            None if by_score && self.scoring().is_by_behaviour() => &BEHAVIOUR,
            None if by_score => &SUBSCORES,
            None => self.alert(node).map_or(Causes::NONE, |alert| &alert.raised_by),
        }
    }

    /// An honest label that came with its row may be a column's default. It answers no alert, and prevents none until
    /// a model has been trained on it. So what is raised does not depend on how often the data is read.
    #[inline]
    pub fn is_settled_by_label(&self, node: Node) -> bool {
        let is_in_doubt = self.data().labels.is_provisional(node)
            && ([SplitRole::NONE, SplitRole::YOUNG].contains(&self.scoring().role(node))
                || !self.alerts.of(node).is_empty());
        self.data().has_final_label(node) && !is_in_doubt
    }

    /// Whether it is raised, and waits for a verdict.
    #[inline]
    pub fn is_open(&self, node: Node) -> bool {
        if !self.is_raised(node) {
            return false;
        }
        let label = self.data().label(node);
        let has_no_label = match self.is_settled_by_label(node) {
            // A label of honesty does not answer a sanction.
            _ if self.signals.is_listed(node) => !label.is_fraud(),
            true => self.is_fully_labelled() && self.scoring().is_held_out(node),
            false => true,
        };
        let has_no_verdict = self.standing_verdict(node) == Verdict::None || self.cleared_at(node).is_some();
        let is_raised_now =
            self.is_raised_by_score(node) || self.signals.raises(node) || self.alert(node).is_some();
        has_no_label && has_no_verdict && is_raised_now && self.snoozed_until(node).is_none()
    }

    /// All that can be open, ascending.
    pub fn flagged_or_raised(&self) -> Vec<Node> {
        let mut nodes = self.scoring().flagged();
        nodes.extend(
            self.alerts.nodes().filter(|&node| self.has_kept_alert(node)).chain(self.signals.raised()),
        );
        nodes.sort();
        nodes.dedup();
        nodes
    }

    /// A threshold, a cost or a budget that the user has set decides alone what is in the queue.
    #[inline]
    pub fn has_kept_alert(&self, node: Node) -> bool {
        let is_kept = |alert: &Arc<Alert>| {
            alert.is_kept
                && alert.time >= self.policy().stored.since
                && self
                    .scoring()
                    .run()
                    .is_none_or(|run| run.start.job.flagging == Flagging::BestF1 || alert.run == Some(run.id))
        };
        let stays = |alert: &Arc<Alert>| alert.is_sample() || (self.has_usual_policy() && is_kept(alert));
        self.keeps_alerts
            && self.alerts.of(node).iter().any(stays)
            && self.hit_of_node(node).is_none_or(|hit| !hit.is_service())
    }

    /// The alert that the row has now. One from before an account was cleared does not count once it has come back, and
    /// nor does one from before it was listed.
    pub fn alert(&self, node: Node) -> Option<&Alert> {
        let alerts = self.alerts.of(node);
        let found = match self.cleared_at(node) {
            _ if self.is_listed_since_verdict(node) => {
                alerts.last().filter(|alert| !self.is_from_before_listing(node, alert))
            }
            None if self.verdict_index.verdict(node) != Verdict::None => alerts.last(),
            cleared_at => {
                let is_current = |alert: &&Arc<Alert>| {
                    alert.cleared_at == cleared_at && !self.is_from_before_listing(node, alert)
                };
                alerts.iter().rfind(is_current)
            }
        };
        found.map(AsRef::as_ref)
    }

    pub fn is_from_before_listing(&self, node: Node, alert: &Alert) -> bool {
        alert.number <= self.signals.listed_since(node).alert
    }

    /// For an account that was cleared and has had a transfer since, the ledger's time at that verdict.
    pub fn cleared_at(&self, node: Node) -> Option<f64> {
        let ledger = self.data().account_ledger()?;
        let entry = self.verdict_index.entry(node).filter(|entry| entry.verdict == Verdict::Clear)?;
        let latest = ledger.moment(*ledger.all_transfers_of(AccountId::of_node(node)).last()?);
        self.opened.ledger_time_of(entry).filter(|&cleared_at| latest > cleared_at)
    }

    /// `None` once that time has come.
    pub fn snoozed_until(&self, node: Node) -> Option<f64> {
        self.verdict_index.entry(node)?.snoozed_until.filter(|&until| until > self.now())
    }

    /// Whether it is an open alert that has come since the analyst's last visit.
    pub fn is_new(&self, node: Node) -> bool {
        let is_later = |seen: i64| match self.alert(node) {
            Some(alert) => alert.number > seen,
            None => self.can_raise(node),
        };
        self.is_open(node) && self.last_seen_alert.is_some_and(is_later)
    }

    /// Labelled test rows appear in the queue, but raise no stored alert unless they are on a risk list.
    pub fn can_raise(&self, node: Node) -> bool {
        let scores_raise = self.scoring().is_final() || self.scoring().is_by_behaviour();
        let has_cause = self.signals.raises(node) || (scores_raise && self.is_raised_by_score(node));
        has_cause
            && (!self.is_settled_by_label(node) || self.signals.is_listed(node))
            && !self.is_too_old_to_raise(node)
    }
}
