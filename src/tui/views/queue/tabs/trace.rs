//! The paths to known fraud, and to one node that the user has named.

use ratatui::text::Line;

use crate::graph::{Direction, Node};
use crate::investigate::around::{Branch, Summary};
use crate::investigate::trace::{self, TracePath, path_between};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::with;
use crate::tui::views::parts::entry::{PaneLine, heading, remark};
use crate::tui::views::parts::things;
use crate::tui::views::parts::trace::{path_entries, paths_to_fraud, shapes_line};

const MOST_ENTITIES: usize = 12;

#[derive(Default)]
pub struct TraceTab {
    pub goal: Option<Node>,
    path: Derived<(Node, Node), Option<(Direction, TracePath)>>,
}

impl TraceTab {
    pub fn update(&mut self, cx: &Context, jobs: &Jobs) {
        let start = cx.subject();
        if let Some(goal) = self.goal {
            self.path.want((start, goal), jobs, || {
                with(cx.investigation, move |investigation| {
                    Ok(path_between(investigation, start, goal, &trace::BOTH_WAYS))
                })
            });
        }
    }

    pub fn entries(&self, cx: &Context, width: usize) -> Vec<PaneLine> {
        let mut entries = Vec::new();
        if let Some(goal) = self.goal {
            entries.push(heading(format!("Path to {}", cx.id(goal, width.saturating_sub(8)))));
            entries.extend(match self.path.latest_if(|&ends| ends == (cx.subject(), goal)) {
                None => remark("Searching…", width),
                Some(None) => remark(trace::NO_PATH, width),
                Some(Some((direction, path))) => path_entries(cx, *direction, path, width),
            });
            entries.push(Line::default().into());
        }
        let Some(trace) = cx.selection.trace() else {
            return [entries, remark("Tracing…", width)].concat();
        };
        if cx.data().transfer_ledger().is_some() {
            entries.extend(fraud_through_entities(cx, width));
        }
        for side in &trace.sides {
            entries.extend(paths_to_fraud(cx, side, width));
            entries.push(Line::default().into());
        }
        entries.push(shapes_line(cx).into());
        entries
    }
}

/// The entities near a transfer that have known fraud on other transfers, the nearest first. A crowd has some by chance.
fn fraud_through_entities(cx: &Context, width: usize) -> Vec<PaneLine> {
    let around = cx.selection.around();
    let own_fraud = usize::from(cx.investigation.is_risk(cx.subject()));
    let has_fraud = |(branch, summary): &(&Branch, &Summary)| {
        !summary.tally.is_crowd && summary.tally.frauds > own_fraud * usize::from(branch.depth == 1)
    };
    let found =
        around.iter().skip(1).filter_map(|branch| Some((branch, branch.summary()?))).filter(has_fraud);
    let mut entries = vec![heading("Known fraud through its entities")];
    for (branch, summary) in found.take(MOST_ENTITIES) {
        entries.push(things::entry(cx, summary, width));
        let through = around[branch.parent].summary().filter(|_| branch.depth > 1);
        entries.extend(
            through
                .into_iter()
                .flat_map(|parent| remark(&format!("  through {} {}", parent.noun, parent.name), width)),
        );
    }
    if entries.len() == 1 {
        entries.extend(remark(
            if around.is_empty() { "Searching…" } else { "none among the most telling within three links" },
            width,
        ));
    }
    entries.push(Line::default().into());
    entries
}
