//! Applies a team's policy: which scores flag a transfer, which flags are too old for an alert, and what to do with a payment.

use anyhow::Result;

use super::investigation::Investigation;
use crate::data::{TimeSpan, TransferId};
use crate::graph::Node;
use crate::workspace::Opened;
use crate::workspace::policy::{LastChange, Policy};
use crate::workspace::screening::Decision;

/// A new model or rule raises alerts on at least so many days.
const LEAST_DAYS_ALERTED: f64 = 7.0;

/// What one command has been told, in place of the stored policy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PolicyOverrides {
    pub review_cost: Option<f64>,
    pub alert_within: Option<TimeSpan>,
    pub block_from: Option<f32>,
    /// Whether they are acted on, as by the server. Otherwise they are on trial, and their alerts are not kept.
    pub are_binding: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PolicyInForce {
    pub stored: Policy,
    pub overrides: PolicyOverrides,
    last_change: Option<LastChange>,
}

impl PolicyInForce {
    pub fn read(opened: &Opened, overrides: PolicyOverrides) -> Result<Self> {
        check_span(opened, overrides.alert_within)?;
        Ok(Self {
            stored: opened.workspace.policy()?,
            overrides,
            last_change: opened.workspace.last_change()?,
        })
    }

    pub fn review_cost(&self) -> Option<f64> {
        self.overrides.review_cost.or(self.stored.review_cost)
    }

    pub(super) fn is_on_trial(&self) -> bool {
        !self.overrides.are_binding && self.review_cost() != self.stored.review_cost
    }
}

/// Refuses days for a ledger that counts ticks, and the other way round.
pub fn check_span(opened: &Opened, span: Option<TimeSpan>) -> Result<()> {
    let Some((span, ledger)) = span.zip(opened.data.transfer_ledger()) else { return Ok(()) };
    span.check_clock(ledger.clock(), "--alert-within")
}

impl Investigation {
    /// How far back a new model or rule raises alerts. `None` unless transfers with times are scored.
    pub fn alert_within(&self) -> Option<TimeSpan> {
        let ledger = self.data().transfer_ledger().filter(|ledger| ledger.times.is_some())?;
        let delay = self.data().label_delay;
        let usual = || {
            let least = LEAST_DAYS_ALERTED * ledger.day_length(delay);
            TimeSpan { clock: ledger.clock(), length: delay.map_or(least, |delay| delay.length.max(least)) }
        };
        let policy = self.policy();
        Some(policy.overrides.alert_within.or(policy.stored.alert_within).unwrap_or_else(usual))
    }

    /// Whether it has no alert and is to get none, since it was old already when the model or a rule last changed.
    pub fn is_too_old_to_raise(&self, node: Node) -> bool {
        let Some((change, ledger)) = self.policy().last_change.zip(self.data().transfer_ledger()) else {
            return false;
        };
        let transfer = TransferId::of_node(node);
        let is_old = |within: TimeSpan| ledger.moment(transfer) < change.present - within.length;
        self.alert_within().is_some_and(is_old)
            && change.came_after(ledger.key(transfer))
            && !self.signals.is_listed(node)
            && self.alerts.of(node).is_empty()
    }

    /// Whether the threshold and the cost are those that everyone works with.
    pub fn has_usual_policy(&self) -> bool {
        self.scoring().has_own_threshold() && !self.policy().is_on_trial()
    }

    /// A rule that blocks goes before all else, and one that allows before all but that and a list.
    pub fn decision(&self, node: Node) -> Decision {
        let is_too_high = |least: f32| self.scoring().score(node) >= least;
        let is_blocked_by_score = self.policy().overrides.block_from.is_some_and(is_too_high);
        if self.signals.meets_rule(node, Decision::Block)
            || (is_blocked_by_score && self.is_raised_by_score(node))
        {
            Decision::Block
        } else if self.is_raised_by_score(node) || self.signals.raises(node) {
            Decision::Review
        } else {
            Decision::Allow
        }
    }
}
