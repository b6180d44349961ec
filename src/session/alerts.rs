//! Raises an alert for each open row that has none yet, and keeps it with its time, score and model.

use std::sync::Arc;

use anyhow::Result;

use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::alerts::fingerprint;
use crate::workspace::inbox::Alert;

/// Takes in those that anyone has raised since the last call.
pub(super) fn load(investigation: &mut Investigation) -> Result<()> {
    let stored = investigation.opened.workspace.alerts_after(investigation.alerts.last_number)?;
    Arc::make_mut(&mut investigation.alerts).take_in(&investigation.opened.data, stored);
    Ok(())
}

pub(super) fn raise(investigation: &mut Investigation) -> Result<()> {
    load(investigation)?;
    let lacks_alert = |investigation: &Investigation, node: Node| {
        investigation.is_open(node) && investigation.can_raise(node) && investigation.alert(node).is_none()
    };
    let mut due = investigation.flagged_or_raised();
    due.retain(|&node| lacks_alert(investigation, node));
    if due.is_empty() {
        return Ok(());
    }
    let time = chrono::Utc::now().timestamp();
    let model = investigation.scoring().name();
    let in_use = investigation.opened.workspace.run_in_use()?.map(|run| run.id);
    let is_usual = investigation.scoring().has_own_threshold() && investigation.scoring().run_id() == in_use;
    let raised = investigation.opened.workspace.inbox()?.raise(
        investigation.alerts.last_number,
        |raised_by_others| {
            Arc::make_mut(&mut investigation.alerts).take_in(&investigation.opened.data, raised_by_others);
            due.retain(|&node| lacks_alert(investigation, node));
            let alert = |&node: &Node| Alert {
                number: 0,
                id: investigation.data().id(node).to_owned(),
                fingerprint: fingerprint(investigation.data(), node),
                cleared_at: investigation.cleared_at(node),
                time,
                score: investigation.scoring().score(node),
                model: model.clone(),
                run: investigation.scoring().run_id(),
                raised_by: investigation.raised_by(node).clone(),
                is_kept: (is_usual
                    && investigation.scoring().is_final()
                    && investigation.scoring().is_flagged(node))
                    || investigation.signals.is_raised_by_pattern(node),
            };
            due.iter().map(alert).collect()
        },
    )?;
    let alerts = Arc::make_mut(&mut investigation.alerts);
    due.into_iter().zip(raised).for_each(|(node, alert)| alerts.insert(node, alert));
    Ok(())
}
