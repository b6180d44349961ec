//! The rows, alerts and verdicts of a ledger's latest period.

use anyhow::{Context, Result, ensure};

use crate::data::{AccountId, Label, Ledger, TimeSpan, TransferId};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::stake::total_at_stake;
use crate::train::split::{reports_fraud, settled_labels};
use crate::workspace::causes::Causes;
use crate::workspace::verdicts::{Verdict, VerdictEntry, current};

pub struct PeriodFacts<'a> {
    pub investigation: &'a Investigation,
    pub ledger: &'a Ledger,
    /// The period lies after this time, up to the present.
    pub start: f64,
    pub present: f64,
    /// A day's length on the ledger's clock.
    pub day: f64,
    /// Each list ascends.
    pub rows: Vec<Node>,
    pub alerts: Vec<Node>,
    /// The open alerts of all periods.
    pub backlog: Vec<Node>,
    pub snoozed: usize,
    /// Those that are in the queue, but were old already when a model or rule first flagged them.
    pub old_flags: usize,
    settled_labels: Vec<Label>,
}

/// What has become of some alerts.
pub struct AlertTally {
    pub fraud: Vec<Node>,
    pub honest: usize,
    pub open: usize,
    /// Those with a verdict or a settled label. A young row's report decides none, since its honest peers have no such thing.
    pub decided: usize,
}

impl AlertTally {
    pub fn precision(&self) -> Option<f64> {
        (self.decided > 0).then(|| (self.decided - self.honest) as f64 / self.decided as f64)
    }
}

impl<'a> PeriodFacts<'a> {
    pub fn new(investigation: &'a Investigation, span: TimeSpan) -> Result<Self> {
        let data = investigation.data();
        let ledger = data.ledger().filter(|ledger| ledger.times.is_some());
        let ledger = ledger
            .with_context(|| format!("--period needs a ledger with times, and {} is not one", data.name))?;
        span.check_clock(ledger.clock(), "--period")?;
        ensure!(span.length > 0.0, "--period {span}: a period must have some length");
        let (first, present) = ledger.period().context("no transfer has a time")?;
        let mut facts = Self {
            investigation,
            ledger,
            start: (present - span.length).max(first.next_down()),
            present,
            day: ledger.day_length(data.label_delay),
            rows: Vec::new(),
            alerts: Vec::new(),
            backlog: Vec::new(),
            snoozed: 0,
            old_flags: 0,
            settled_labels: settled_labels(data, &data.labels),
        };
        facts.rows = data.nodes().filter(|&node| facts.holds(facts.time(node))).collect();
        facts.alerts = facts.rows.iter().copied().filter(|&node| facts.has_alert(node)).collect();
        for node in investigation.flagged_or_raised() {
            match investigation.is_open(node) {
                true if investigation.is_too_old_to_raise(node) => facts.old_flags += 1,
                true if facts.is_decided(node) => {}
                true => facts.backlog.push(node),
                false => facts.snoozed += usize::from(investigation.snoozed_until(node).is_some()),
            }
        }
        Ok(facts)
    }

    fn holds(&self, time: f64) -> bool {
        self.start < time && time <= self.present
    }

    /// That of the transfer, or of the account's latest; NaN without one.
    pub fn time(&self, node: Node) -> f64 {
        let transfer = match self.investigation.data().account_ledger() {
            Some(ledger) => ledger.all_transfers_of(AccountId::of_node(node)).last().copied(),
            None => Some(TransferId::of_node(node)),
        };
        transfer.map_or(f64::NAN, |transfer| self.ledger.moment(transfer))
    }

    /// Alerts are stored only while something follows the data, so a team that works from `flagged` has none stored.
    /// A random sample is no alert here, since it would lower the precision.
    fn has_alert(&self, node: Node) -> bool {
        let investigation = self.investigation;
        let is_open = || investigation.is_open(node) && !investigation.is_too_old_to_raise(node);
        let was_worked =
            || investigation.verdict_index.entry(node).is_some() && investigation.is_raised(node);
        let is_sampled = investigation.alerts.of(node).last().is_some_and(|alert| alert.is_sample());
        !is_sampled && (!investigation.alerts.of(node).is_empty() || was_worked() || is_open())
    }

    /// What raised it at the time, and what raises it now where that was not stored.
    pub fn causes(&self, node: Node) -> &Causes {
        let stored = self.investigation.alerts.of(node).last();
        stored.map_or_else(|| self.investigation.raised_by(node), |alert| &alert.raised_by)
    }

    /// What counts towards precision. A label of honesty answers no list hit, and a verdict no alert that came after it.
    fn decision(&self, node: Node) -> Option<Label> {
        let investigation = self.investigation;
        let verdict = investigation.verdict_index.verdict(node).label();
        let waits =
            investigation.is_open(node) && (verdict.is_known() || investigation.signals.is_listed(node));
        [verdict, self.settled_labels[node.index()]].into_iter().find(|label| label.is_known() && !waits)
    }

    fn is_decided(&self, node: Node) -> bool {
        self.decision(node).is_some() || self.investigation.known(node).is_fraud()
    }

    pub fn tally(&self, alerts: &[Node]) -> AlertTally {
        let investigation = self.investigation;
        let decisions = || alerts.iter().filter_map(|&node| self.decision(node));
        AlertTally {
            fraud: alerts.iter().copied().filter(|&node| investigation.known(node).is_fraud()).collect(),
            honest: decisions().filter(|&label| label == Label::HONEST).count(),
            open: alerts.iter().filter(|node| self.backlog.binary_search(node).is_ok()).count(),
            decided: decisions().count(),
        }
    }

    /// By the data's own labels. `None` if it has no fraud among them, and so cannot tell.
    pub fn reported_without_alert(&self) -> Option<Vec<Node>> {
        let data = self.investigation.data();
        let is_missed =
            |node: &Node| data.labels.own(*node).is_fraud() && self.alerts.binary_search(node).is_err();
        reports_fraud(data).then(|| self.rows.iter().copied().filter(is_missed).collect())
    }

    /// Those that still stand.
    pub fn verdicts(&self) -> Vec<&VerdictEntry> {
        let opened = &self.investigation.opened;
        let mut entries = current(&self.investigation.verdict_index.history);
        entries.retain(|entry| {
            entry.verdict != Verdict::None
                && opened.ledger_time_of(entry).is_some_and(|time| self.holds(time))
        });
        entries
    }

    /// `None` without amounts.
    pub fn money(&self, nodes: &[Node]) -> Option<String> {
        total_at_stake(self.investigation, nodes).map(|total| total.rounded_to_cents().to_string())
    }
}
