//! A report is made from today's data, lists and verdicts. This tells its reader where a closed case's figures were others.

use std::collections::BTreeSet;

use anyhow::Result;

use super::case_facts::CaseFacts;
use crate::text::count;
use crate::workspace::cases::{CaseFigures, CaseStatus};

pub(super) const CHANGED: &str = "Changed since the case was closed";
const MOST_SHOWN: usize = 6;

impl CaseFacts<'_> {
    pub fn figures(&self) -> CaseFigures {
        let mut figures = CaseFigures::from([
            ("Paid in".to_owned(), self.sum(&self.paid_in)),
            ("Accounts on lists of risks".to_owned(), count(self.listed.len())),
        ]);
        let mut add = |name: &str, amount: String| {
            let sum = figures.entry(name.to_owned()).or_default();
            *sum = if sum.is_empty() { amount } else { format!("{sum} + {amount}") };
        };
        for trace in &self.traces {
            add("Total", trace.money(trace.funds.total));
            for destination in &trace.destinations {
                let service = destination.service.as_ref().map(|service| service.name.as_str());
                add(service.unwrap_or(self.id(destination.account())), trace.money(destination.amount));
            }
        }
        figures
    }

    /// A line for each figure that has changed, or for that of one service. Empty unless the case is closed.
    pub(super) fn changes_since_closing(&self, only: Option<&str>) -> Result<String> {
        let workspace = &self.investigation.opened.workspace;
        let stored = workspace.figures_at_closing(self.case.number)?;
        let Some(then) = stored.filter(|_| self.case.status == CaseStatus::Closed) else {
            return Ok(String::new());
        };
        let now = self.figures();
        let mut names = BTreeSet::from_iter(then.keys().chain(now.keys()));
        names.retain(|&name| then.get(name) != now.get(name) && only.is_none_or(|only| only == name));
        let line = |&name: &&String| {
            let [then, now] =
                [&then, &now].map(|figures| figures.get(name).map_or("nothing", String::as_str));
            format!("{name}: {then} then, and {now} now")
        };
        let mut lines = Vec::from_iter(names.iter().take(MOST_SHOWN).map(line));
        lines.extend(
            (names.len() > MOST_SHOWN).then(|| format!("and {} more", count(names.len() - MOST_SHOWN))),
        );
        Ok(lines.join("\n"))
    }
}
