//! Stores each alert's inputs and reasons. Finding them takes milliseconds for each, so it follows the raising.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{ScoreFallback, ScoreRequest, alerts, investigate};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::model::Compute;
use crate::progress::Progress;
use crate::workspace::Opened;
use crate::workspace::alerts::Alert;
use crate::workspace::causes::CauseKind;
use crate::workspace::grounds::AlertGrounds;
use crate::workspace::verdicts::{Subject, timestamp};

/// For work that something else is waiting for.
pub const BRIEFLY: Duration = Duration::from_millis(40);

/// Notes the grounds of the alerts that the present scores have raised on these rows, the latest first, for about so
/// long. Only the alerts after the number `after` are looked at. True if none is left.
pub(super) fn keep(
    investigation: &Investigation,
    nodes: impl Iterator<Item = Node>,
    after: i64,
    limit: Duration,
    progress: &Progress,
) -> Result<bool> {
    let began = Instant::now();
    let workspace = &investigation.opened.workspace;
    let model = investigation.scoring().name();
    let on_row = |node: Node| investigation.alerts.of(node).iter().map(move |alert| (alert, node));
    let mut due =
        Vec::from_iter(nodes.flat_map(on_row).filter(|(own, _)| own.number > after && own.model == model));
    if due.is_empty() {
        return Ok(true);
    }
    let lacking = workspace.alerts_without_grounds(after)?;
    due.retain(|(alert, _)| lacking.contains(&(alert.number, alert.run)));
    due.sort_by_key(|(alert, _)| alert.number);
    progress.stage("Noting the alerts' reasons", due.len() as u64);
    let mut noted = Vec::new();
    while let Some((alert, node)) = due.pop_if(|_| noted.is_empty() || began.elapsed() < limit) {
        noted.push((alert.number, grounds(investigation, alert, node)?));
        progress.advance(1);
    }
    if !noted.is_empty() {
        workspace.save_grounds(&noted)?;
    }
    Ok(due.is_empty())
}

fn grounds(investigation: &Investigation, alert: &Alert, node: Node) -> Result<AlertGrounds> {
    let mut explanation = investigation.explain_if_possible(node)?;
    // What has only begun to raise the row since was no ground for its alert.
    let has_same_rules = investigation.rules_raising(node) == alert.rules;
    explanation.summary.retain(|ground| match ground.source {
        CauseKind::Rule => has_same_rules,
        CauseKind::List | CauseKind::Pattern => {
            alert.raised_by.iter().any(|cause| cause.kind == ground.source)
        }
        _ => true,
    });
    Ok(AlertGrounds {
        noted: timestamp(),
        about: Subject::of(investigation.data(), node).description,
        summary: explanation.summary,
        inputs: explanation.inputs,
    })
}

/// Notes what is still lacking of the grounds of one run's alerts, which only that run can give.
pub fn keep_grounds_of_run(opened: Opened, run: u32, compute: Compute, progress: &Progress) -> Result<()> {
    let (mut investigation, _) =
        investigate(opened, &ScoreRequest::Run(run), ScoreFallback::Rank, compute, progress)?;
    alerts::load(&mut investigation)?;
    keep(&investigation, investigation.alerts.nodes(), 0, Duration::MAX, progress).map(drop)
}
