//! A node's verdicts and notes, and then its alerts, each with the latest first.

use ratatui::text::{Line, Span};

use crate::data::Clock;
use crate::investigate::why::{AsRaised, RuleInForce};
use crate::text::{fine_score, pad};
use crate::tui::context::Context;
use crate::tui::theme::WARNING;
use crate::tui::views::parts::entry::{PaneLine, remark};
use crate::tui::widgets::wrap;
use crate::workspace::verdicts::show_timestamp;

pub fn history(cx: &Context, width: usize) -> Vec<PaneLine> {
    let mut entries: Vec<PaneLine> = Vec::new();
    for entry in cx.investigation.history_of(cx.subject()).rev() {
        let verdict = Span::styled(pad(entry.verdict.name(), 8), cx.theme.verdict(entry.verdict));
        entries.push(Line::from(vec![verdict, Span::raw(show_timestamp(&entry.time, "%F %T UTC"))]).into());
        let facts = [
            Some(entry.by.to_string()),
            entry.run.map(|run| format!("run {run}")),
            entry.score.map(|score| format!("score {}", fine_score(score))),
            entry.snoozed_until.map(|until| format!("snoozed until {}", Clock::Calendar.show(until))),
        ];
        entries.extend(remark(&Vec::from_iter(facts.into_iter().flatten()).join(", "), width));
        entries.extend(
            wrap(&entry.note, width).into_iter().chain([String::new()]).map(|line| Line::raw(line).into()),
        );
    }
    if entries.is_empty() {
        entries = remark("No verdict yet. f is fraud, c is clear, x is unsure, and n writes a note.", width);
        entries.push(Line::default().into());
    }
    for alert in cx.investigation.alerts.of(cx.subject()).iter().rev() {
        let time = Span::raw(format!("{} UTC", Clock::Calendar.show(alert.time as f64)));
        entries.push(Line::from(vec![Span::styled("alert   ", WARNING), time]).into());
        entries.extend(remark(
            &format!(
                "raised by {}; score {} under {}",
                alert.raised_by.text(),
                fine_score(alert.score),
                alert.model
            ),
            width,
        ));
        entries.extend(
            cx.selection.as_raised(alert.number).into_iter().flat_map(|own| at_the_time(cx, own, width)),
        );
    }
    entries
}

/// Its rules, and those of its reasons that are not among today's.
fn at_the_time(cx: &Context, alert: &AsRaised, width: usize) -> Vec<PaneLine> {
    let is_current = |sentence: &String| {
        cx.explanation().is_some_and(|today| today.summary.iter().any(|own| own.sentence == *sentence))
    };
    let reasons = alert.grounds.iter().flat_map(|grounds| &grounds.summary);
    let reasons = reasons.filter(|ground| !is_current(&ground.sentence));
    let reasons = reasons.map(|ground| format!("Then, {}: {}", ground.weight(), ground.sentence));
    alert
        .rules
        .iter()
        .map(RuleInForce::sentence)
        .chain(reasons)
        .flat_map(|text| remark(&text, width))
        .collect()
}
