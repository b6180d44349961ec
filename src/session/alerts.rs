//! Raises an alert for each open row that has none yet, and keeps it with its time, score and model.

use std::sync::Arc;

use anyhow::Result;

use crate::graph::Node;
use crate::investigate::Desk;
use crate::investigate::alerts::fingerprint;
use crate::workspace::inbox::Alert;

/// Takes in those that anyone has raised since the last call.
pub(super) fn load(desk: &mut Desk) -> Result<()> {
    let stored = desk.opened.workspace.alerts_after(desk.alerts.last_number)?;
    Arc::make_mut(&mut desk.alerts).take_in(&desk.opened.data, stored);
    Ok(())
}

pub(super) fn raise(desk: &mut Desk) -> Result<()> {
    load(desk)?;
    let lacks_alert =
        |desk: &Desk, node: Node| desk.is_open(node) && desk.can_raise(node) && desk.alert(node).is_none();
    let mut due = desk.flagged_or_raised();
    due.retain(|&node| lacks_alert(desk, node));
    if due.is_empty() {
        return Ok(());
    }
    let time = chrono::Utc::now().timestamp();
    let model = desk.scoring().name();
    let in_use = desk.opened.workspace.run_in_use()?.map(|run| run.id);
    let is_usual = desk.scoring().has_own_threshold() && desk.scoring().run_id() == in_use;
    let raised = desk.opened.workspace.inbox()?.raise(desk.alerts.last_number, |raised_by_others| {
        Arc::make_mut(&mut desk.alerts).take_in(&desk.opened.data, raised_by_others);
        due.retain(|&node| lacks_alert(desk, node));
        let alert = |&node: &Node| Alert {
            number: 0,
            id: desk.data().id(node).to_owned(),
            fingerprint: fingerprint(desk.data(), node),
            cleared_at: desk.cleared_at(node),
            time,
            score: desk.scoring().score(node),
            model: model.clone(),
            run: desk.scoring().run_id(),
            raised_by: desk.raised_by(node).to_owned(),
            is_kept: (is_usual && desk.scoring().is_final() && desk.scoring().is_flagged(node))
                || desk.signals.is_raised_by_pattern(node),
        };
        due.iter().map(alert).collect()
    })?;
    let alerts = Arc::make_mut(&mut desk.alerts);
    due.into_iter().zip(raised).for_each(|(node, alert)| alerts.insert(node, alert));
    Ok(())
}
