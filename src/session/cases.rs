//! Changes cases.

use anyhow::{Result, ensure};
use hashbrown::HashSet;

use crate::investigate::Investigation;
use crate::investigate::cases::Cases;
use crate::investigate::report::CaseFacts;
use crate::workspace::cases::{CaseChange, CaseStatus, Evidence};

/// Changes a case, or a new one. Gives its number, and a sentence that says what was saved.
pub fn change_case(
    investigation: &Investigation,
    case: Option<u32>,
    changes: &[CaseChange],
) -> Result<(u32, String)> {
    let titles = || {
        changes
            .iter()
            .filter_map(|change| if let CaseChange::Title(title) = change { Some(title) } else { None })
    };
    ensure!(
        titles().all(|title| !title.trim().is_empty()) && (case.is_some() || titles().next().is_some()),
        "a case needs a title"
    );
    let held = case.and_then(|case| investigation.cases.get(case).ok()).map_or(&[][..], |case| &case.items);
    let mut held: HashSet<Evidence> = held.iter().map(|own| own.item.clone()).collect();
    let mut changes = changes.to_vec();
    for change in &mut changes {
        // The history says what was new, unless nothing was.
        if let CaseChange::Add(items) = change
            && !items.iter().all(|item| held.contains(item))
        {
            items.retain(|item| held.insert(item.clone()));
        }
    }
    let latest =
        investigation.data().any_ledger().and_then(|ledger| ledger.period()).map(|(_, latest)| latest);
    let number = investigation.opened.workspace.change_case(case, &changes, latest)?;
    if changes.contains(&CaseChange::Status(CaseStatus::Closed)) {
        let cases = Cases::read(&investigation.opened)?;
        if let Some(facts) = CaseFacts::new(investigation, cases.get(number)?) {
            investigation.opened.workspace.save_figures_at_closing(number, &facts.figures())?;
        }
    }
    Ok((
        number,
        format!(
            "Saved case {number}: {}",
            Vec::from_iter(changes.iter().map(CaseChange::describe)).join("; ")
        ),
    ))
}
