//! The reasons for a score, and the score without some links.

use ratatui::text::{Line, Span};

use super::{WIDE, heading, neighbour, remark};
use crate::investigate::why::{Explanation, Reason};
use crate::text::{number, pad, score_text};
use crate::tui::app::App;
use crate::tui::queue::details::Entry;
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::widgets::{bar, wrap};

fn effect_spans(app: &App, found: &Explanation, effect: f32, width: usize) -> Vec<Span<'static>> {
    let strongest = found
        .reasons
        .first()
        .map_or(0.0, |reason| reason.effect.abs())
        .max(found.neighbours.first().map_or(0.0, |first| first.1.abs()));
    let style = if effect > 0.0 { app.launch.look.fraud() } else { app.launch.look.honest() };
    let cells = if width >= WIDE { 8 } else { 3 };
    vec![Span::styled(format!("{effect:+.2} {} ", bar(effect.abs() / strongest, cells)), style)]
}

pub fn reason_line(app: &App, found: &Explanation, reason: &Reason, width: usize) -> Line<'static> {
    let mut spans = effect_spans(app, found, reason.effect, width);
    let value =
        if reason.value.is_nan() { ": none".to_owned() } else { format!(" {}", number(reason.value.into())) };
    let comparison =
        if width >= WIDE { pad(&format!(" {}", reason.comparison()), 21) } else { String::new() };
    let room = width.saturating_sub(spans[0].width() + comparison.len());
    let short = [("neighbours", "nbrs"), ("known fraud", "fraud"), (" among", " in"), (" mean ", " ")];
    let shorten = |name: String, (long, short)| {
        if name.len() + value.len() > room { name.replace(long, short) } else { name }
    };
    let name = crate::text::cut_middle(
        &short.into_iter().fold(reason.name.clone(), shorten),
        room.saturating_sub(value.len()),
    );
    let value = pad(&value, room.saturating_sub(Span::raw(&name).width()));
    spans.extend([Span::raw(name), Span::styled(value, STRONG), Span::styled(comparison, FAINT)]);
    Line::from(spans)
}

pub fn why(app: &App, width: usize) -> Vec<Entry> {
    let found = match app.explanation.result() {
        None => return remark("Working it out…", width),
        Some(Err(error)) => return remark(&format!("{error:#}"), width),
        Some(Ok(found)) => found,
    };
    let mut entries = vec![heading("What moved the score, in log-odds")];
    for reason in found.reasons.iter().take(if width >= WIDE { 20 } else { 7 }) {
        if width >= WIDE {
            entries.push(reason_line(app, found, reason, width).into());
        } else {
            entries.extend(wrap(&reason.statement(), width).into_iter().map(|line| Line::raw(line).into()));
            let comparison = Span::styled(reason.comparison(), FAINT);
            entries.push(
                Line::from([effect_spans(app, found, reason.effect, width), vec![comparison]].concat())
                    .into(),
            );
        }
    }
    if !found.neighbours.is_empty() {
        entries.extend([Line::default().into(), heading("Who brings it; H hides one")]);
    }
    for &(other, effect) in found.neighbours.iter().take(20) {
        let attention = found.attention_on(other);
        entries.push(neighbour(
            app,
            (other, app.subject),
            width,
            effect_spans(app, found, effect, width),
            attention.unwrap_or_else(|| app.desk.standing(other)),
        ));
    }
    entries
}

pub fn what_if_line(app: &App) -> Option<Line<'static>> {
    let scoring = app.desk.scoring();
    let score = |score: f32| {
        Span::styled(score_text(score, 3), app.launch.look.heat(scoring.level(score)).patch(STRONG))
    };
    let now = match app.what_if.result() {
        None => Span::styled("…", FAINT),
        Some(Ok(new)) => score(*new),
        Some(Err(error)) => Span::styled(error.to_string(), WARNING),
    };
    let lead = Span::styled(format!("What if, {} hidden: ", app.hidden.len()), WARNING);
    (!app.hidden.is_empty()).then(|| {
        Line::from(vec![
            lead,
            score(scoring.score(app.subject)),
            Span::raw(" → "),
            now,
            Span::styled("  esc resets", FAINT),
        ])
    })
}
