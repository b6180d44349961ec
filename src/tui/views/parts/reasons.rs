//! The reasons for a score, as sentences or as raw values, and the score without some links.

use ratatui::text::{Line, Span};

use super::entry::{PaneLine, WIDE, heading, neighbour, remark};
use crate::investigate::why::{Explanation, Reason};
use crate::text::{cut_middle, fine_score, number, pad};
use crate::tui::context::Context;
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::widgets::{bar, paragraph, wrap};

const MOST_REASONS: usize = 20;

/// How reasons are put.
#[derive(Clone, Copy, PartialEq)]
pub enum Wording {
    Sentences,
    RawValues,
}

/// A bar for an effect, beside the strongest. Raw values get its figure too.
fn effect_span(cx: &Context, effect: f32, strongest: f32, width: usize, wording: Wording) -> Span<'static> {
    let bar = bar(effect.abs() / strongest, if width >= WIDE { 6 } else { 3 });
    let text = match wording {
        Wording::RawValues => format!("{effect:+.2} {bar} "),
        Wording::Sentences => format!("{}{bar} ", if effect > 0.0 { "+" } else { "−" }),
    };
    Span::styled(text, if effect > 0.0 { cx.theme.fraud() } else { cx.theme.honest() })
}

fn raw_line(effect: Span<'static>, reason: &Reason, width: usize) -> Line<'static> {
    let value =
        if reason.value.is_nan() { ": none".to_owned() } else { format!(" {}", number(reason.value.into())) };
    let comparison =
        if width >= WIDE { pad(&format!(" {}", reason.comparison()), 21) } else { String::new() };
    let room = width.saturating_sub(effect.width() + comparison.len());
    let short = [("neighbours", "nbrs"), ("known fraud", "fraud"), (" among", " in"), (" mean ", " ")];
    let shorten = |name: String, (long, short)| {
        if name.len() + value.len() > room { name.replace(long, short) } else { name }
    };
    let name =
        cut_middle(&short.into_iter().fold(reason.name.clone(), shorten), room.saturating_sub(value.len()));
    let value = pad(&value, room.saturating_sub(Span::raw(&name).width()));
    Line::from(vec![effect, Span::raw(name), Span::styled(value, STRONG), Span::styled(comparison, FAINT)])
}

/// A sentence that is too long goes on in the next line. What is no part of a model has a mark in place of a bar.
pub fn reason_lines(cx: &Context, found: &Explanation, width: usize, wording: Wording) -> Vec<Line<'static>> {
    let is_raw = wording == Wording::RawValues;
    let mut lines = Vec::new();
    for ground in found.summary.iter().filter(|ground| !is_raw || ground.effect.is_none()) {
        let bar =
            effect_span(cx, ground.effect.unwrap_or_default(), found.strongest(), width, Wording::Sentences);
        let indent = Span::raw(" ".repeat(bar.width()));
        let mut lead = match ground.effect {
            Some(_) => bar,
            None => Span::styled(pad("!", bar.width()), WARNING.patch(STRONG)),
        };
        for text in wrap(&ground.sentence, width.saturating_sub(indent.width())) {
            lines.push(Line::from(vec![std::mem::replace(&mut lead, indent.clone()), Span::raw(text)]));
        }
    }
    if is_raw {
        let strongest = found.reasons.first().map_or(0.0, |reason| reason.effect.abs());
        let line = |reason: &Reason| {
            raw_line(effect_span(cx, reason.effect, strongest, width, wording), reason, width)
        };
        lines.extend(found.reasons.iter().take(MOST_REASONS).map(line));
    }
    lines.extend(found.unexplained.iter().flat_map(|cause| paragraph(cause, width, FAINT)));
    lines
}

pub fn why(cx: &Context, width: usize, wording: Wording) -> Vec<PaneLine> {
    let found = match cx.selection.explanation() {
        None => return remark("Computing the reasons…", width),
        Some(Err(error)) => return remark(&format!("{error:#}"), width),
        Some(Ok(found)) => found,
    };
    let mut entries = vec![heading(match wording {
        _ if found.reasons.is_empty() => "The reasons",
        Wording::Sentences => "The main reasons; r shows all raw values",
        Wording::RawValues => "What moved the score, in log-odds",
    })];
    entries.extend(reason_lines(cx, found, width, wording).into_iter().map(PaneLine::from));
    let Some(&(_, strongest)) = found.neighbours.first() else { return entries };
    entries.extend([Line::default().into(), heading("Neighbours behind this score; H hides one")]);
    for &(other, effect) in found.neighbours.iter().take(MOST_REASONS) {
        let effect = effect_span(cx, effect, strongest.abs(), width, Wording::RawValues);
        let after = found.attention_on(other).unwrap_or_else(|| cx.investigation.standing(other));
        entries.push(neighbour(cx, (other, cx.subject()), width, vec![effect], after));
    }
    entries
}

pub fn what_if_line(cx: &Context) -> Option<Line<'static>> {
    let hidden = Some(cx.selection.hidden().len()).filter(|&hidden| hidden > 0)?;
    let scoring = cx.investigation.scoring();
    let score =
        |score: f32| Span::styled(fine_score(score), cx.theme.heat(scoring.level(score)).patch(STRONG));
    let now = match cx.selection.what_if() {
        None => Span::styled("…", FAINT),
        Some(Ok(new)) => score(*new),
        Some(Err(error)) => Span::styled(error.to_string(), WARNING),
    };
    Some(Line::from(vec![
        Span::styled(format!("What if, {hidden} hidden: "), WARNING),
        score(scoring.score(cx.subject())),
        Span::raw(" → "),
        now,
        Span::styled("  esc resets", FAINT),
    ]))
}
