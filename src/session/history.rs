//! All changes that a workspace has seen, those to its cases included.

use std::collections::HashMap;

use anyhow::Result;

use crate::workspace::Workspace;
use crate::workspace::cases::{CaseChange, CaseEvent, CaseStatus, Evidence};
use crate::workspace::changes::{ChangeSubject, LoggedChange};

/// Oldest first.
pub fn history(workspace: &Workspace) -> Result<Vec<LoggedChange>> {
    let mut changes = workspace.changes()?;
    let mut latest = HashMap::new();
    for CaseEvent { case, time, by, change, .. } in workspace.case_history()? {
        let mut replace = |part: &'static str, first: &str, now: String| {
            (part, latest.insert((case, part), now.clone()).unwrap_or_else(|| first.to_owned()), now)
        };
        let (part, from, to) = match change {
            CaseChange::Title(title) => replace("title", "", title),
            CaseChange::Status(status) => {
                replace("status", CaseStatus::default().name(), status.name().to_owned())
            }
            CaseChange::Assignee(assignee) => replace("assignee", "", assignee),
            CaseChange::Period(period) => {
                replace("period", "", period.map(|own| own.to_string()).unwrap_or_default())
            }
            CaseChange::Narrative(text) => replace("narrative", "", text),
            CaseChange::Note(note) => ("note", String::new(), note),
            CaseChange::Add(items) => ("evidence", String::new(), listed(&items)),
            CaseChange::Remove(items) => ("evidence", listed(&items), String::new()),
        };
        let name = format!("{case} {part}");
        changes.push(LoggedChange { time, by, subject: ChangeSubject::Case, name, from, to });
    }
    changes.sort_by(|a, b| a.time.cmp(&b.time));
    Ok(changes)
}

fn listed(items: &[Evidence]) -> String {
    Vec::from_iter(items.iter().map(|item| format!("{} {}", item.kind(), item.label()))).join("; ")
}
