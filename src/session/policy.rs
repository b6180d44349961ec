//! Changes the stored policy.

use anyhow::Result;

use crate::data::TimeSpan;
use crate::investigate::Investigation;
use crate::investigate::policy::{PolicyInForce, PolicyOverrides, check_span};
use crate::workspace::Opened;
use crate::workspace::changes::ChangeSubject;
use crate::workspace::policy::{KeptThreshold, Policy};

/// `None` leaves a setting as it is, and `Some(None)` removes it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct PolicyChange {
    pub threshold: Option<Option<KeptThreshold>>,
    pub review_cost: Option<Option<f64>>,
    pub alert_within: Option<Option<TimeSpan>>,
    pub requires_reason: Option<bool>,
}

/// Gives the policy as it then is.
pub fn change_policy(opened: &Opened, change: PolicyChange) -> Result<Policy> {
    check_span(opened, change.alert_within.flatten())?;
    let old = opened.workspace.policy()?;
    let mut policy = Policy {
        threshold: change.threshold.unwrap_or(old.threshold),
        review_cost: change.review_cost.unwrap_or(old.review_cost),
        alert_within: change.alert_within.unwrap_or(old.alert_within),
        requires_reason: change.requires_reason.unwrap_or(old.requires_reason),
        since: old.since,
    };
    if (policy.threshold, policy.review_cost) != (old.threshold, old.review_cost) {
        policy.since = chrono::Utc::now().timestamp();
    }
    if policy != old {
        opened.save_policy(&policy)?;
    }
    Ok(policy)
}

/// Has this investigation go by what one command was told.
pub fn override_policy(investigation: &mut Investigation, overrides: PolicyOverrides) -> Result<()> {
    if overrides != investigation.policy().overrides {
        investigation.set_policy(PolicyInForce::read(&investigation.opened, overrides)?);
        super::signals::apply_rules(investigation)?;
    }
    Ok(())
}

/// Logs the flags by which a command decides in place of the stored policy, if it last started with others.
pub fn log_overrides(investigation: &Investigation, command: &str, threshold: Option<f32>) -> Result<()> {
    let PolicyOverrides { review_cost, alert_within, block_from, .. } = investigation.policy().overrides;
    let scoring = investigation.scoring();
    let flags = [
        (!investigation.keeps_alerts).then(|| scoring.name()),
        threshold.map(|score| format!("threshold {score}")),
        review_cost.map(|cost| format!("review cost {cost}")),
        alert_within.map(|span| format!("alerts within {span}")),
        block_from.map(|score| format!("blocks from {score}")),
    ];
    let flags = Vec::from_iter(flags.into_iter().flatten()).join(", ");
    let workspace = &investigation.opened.workspace;
    let changes = workspace.changes()?;
    let last =
        changes.iter().rfind(|change| change.subject == ChangeSubject::Policy && change.name == command);
    workspace.log_change(ChangeSubject::Policy, command, last.map_or("", |last| &last.to), &flags)
}
