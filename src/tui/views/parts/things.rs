//! How the nodes of the graph look: accounts, devices, cards and the rest.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::entry::PaneLine;
use crate::data::Dataset;
use crate::investigate::around::{Branch, Content, DrawnKind, GraphFilter, Summary, Thing};
use crate::text::{count, counted, printable};
use crate::tui::context::Context;
use crate::tui::message::Message;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::workspace::verdicts::Verdict;

const KIND_GLYPHS: [&str; 6] = ["▣", "▤", "◈", "◐", "▥", "◎"];
const ACCOUNT_GLYPH: &str = "●";
const SHOP_GLYPH: &str = "◇";
/// ` .97`.
const SCORE_WIDTH: usize = 4;

/// With its space. A row with a score has the glyph of its label, and anything else that of its kind.
pub fn glyph(cx: &Context, summary: &Summary) -> Span<'static> {
    let symbol = match (summary.thing.node(cx.data()), summary.thing) {
        (Some(node), _) => return cx.node_spans(node, 0).swap_remove(0),
        (None, Thing::Value { kind, .. }) => KIND_GLYPHS[kind % KIND_GLYPHS.len()],
        _ if summary.noun == "account" || summary.noun == summary.user_noun => ACCOUNT_GLYPH,
        _ => SHOP_GLYPH,
    };
    let style = match (summary.tally.verdict, summary.tally) {
        (Verdict::None, tally) if tally.is_crowd => FAINT,
        (Verdict::None, tally) if tally.frauds > 0 => cx.theme.fraud(),
        (Verdict::None, tally) if tally.open_alerts > 0 => WARNING,
        (Verdict::None, _) => ACCENT,
        (verdict, _) => cx.theme.verdict(verdict),
    };
    Span::styled(format!("{symbol} "), style)
}

/// The size of a crowd; or else its known frauds and its open alerts. Each is empty where it does not apply.
fn counts(summary: &Summary) -> [String; 3] {
    let tally = summary.tally;
    let shown = |mark: &str, number: usize| {
        if number > 0 { format!(" {mark}{}", count(number)) } else { String::new() }
    };
    match tally.is_crowd {
        true => [shown("+", tally.users), String::new(), String::new()],
        false => [String::new(), shown("▲", tally.frauds), shown("!", tally.open_alerts)],
    }
}

fn verdict_text(summary: &Summary) -> String {
    match summary.tally.verdict {
        Verdict::None => String::new(),
        verdict => format!(" {}", verdict.name().to_uppercase()),
    }
}

fn verdict_span(cx: &Context, summary: &Summary) -> Span<'static> {
    Span::styled(verdict_text(summary), cx.theme.verdict(summary.tally.verdict))
}

/// Its score or else its counts, and its verdict.
pub fn badges(cx: &Context, summary: &Summary) -> Vec<Span<'static>> {
    let mut spans = match summary.thing.node(cx.data()) {
        Some(node) => vec![cx.score_span(node)],
        None => counts(summary)
            .into_iter()
            .zip([FAINT, cx.theme.fraud(), WARNING])
            .map(|(text, style)| Span::styled(text, style))
            .collect(),
    };
    spans.push(verdict_span(cx, summary));
    spans
}

pub fn name_style(summary: &Summary, marks: &[Thing]) -> Style {
    match () {
        _ if marks.contains(&summary.thing) => WARNING.patch(STRONG).underlined(),
        _ if summary.tally.is_crowd => FAINT,
        _ => PLAIN,
    }
}

fn fold_texts(links: usize, suspects: usize) -> [String; 2] {
    [
        format!("+{} more", count(links)),
        if suspects > 0 { format!(" !{}", count(suspects)) } else { String::new() },
    ]
}

fn onward(branch: &Branch) -> &'static str {
    if branch.has_more_to_tell { " ›" } else { "" }
}

/// `▣ 7f3a ▲9 !3`, or `+11 more`.
pub fn label(cx: &Context, branch: &Branch, name_width: usize, marks: &[Thing]) -> Vec<Span<'static>> {
    match &branch.content {
        &Content::Fold { links, suspects } => fold_texts(links, suspects)
            .into_iter()
            .zip([ACCENT, WARNING])
            .map(|(text, style)| Span::styled(text, style))
            .collect(),
        Content::Thing(summary) => {
            let name = Span::styled(cx.ids.short(&summary.name, name_width), name_style(summary, marks));
            [vec![glyph(cx, summary), name], badges(cx, summary), vec![Span::styled(onward(branch), ACCENT)]]
                .concat()
        }
    }
}

/// The cells that [`label`] takes.
pub fn label_width(data: &Dataset, branch: &Branch, name_width: usize) -> usize {
    match &branch.content {
        &Content::Fold { links, suspects } => fold_texts(links, suspects).concat().width(),
        Content::Thing(summary) => {
            let badges = if summary.thing.node(data).is_some() {
                SCORE_WIDTH
            } else {
                counts(summary).concat().width()
            };
            2 + printable(&summary.name).width().min(name_width)
                + badges
                + verdict_text(summary).len()
                + onward(branch).width()
        }
    }
}

/// Empty until the first neighbourhood has been found.
pub fn drawn_kinds<'a>(cx: &Context<'a>) -> &'a [DrawnKind] {
    cx.investigation.kinds.index.outline_if_ready().map_or(&[], |outline| &outline.kinds)
}

/// What the glyphs stand for.
pub fn legend(cx: &Context, filter: &GraphFilter) -> String {
    let words = cx.investigation.vocabulary();
    let has_shops =
        cx.investigation.kinds.index.outline_if_ready().is_some_and(|outline| !outline.money_moves_on);
    let mut parts = vec![match cx.data().transfer_ledger() {
        Some(_) if has_shops => format!("{ACCOUNT_GLYPH} {}  {SHOP_GLYPH} {}", words.sender, words.receiver),
        Some(_) => format!("{ACCOUNT_GLYPH} account"),
        None => "▲ fraud  ■ honest  ○ unknown".to_owned(),
    }];
    let kinds = drawn_kinds(cx).iter().enumerate();
    let shown = kinds.filter(|(place, kind)| filter.shows_kind(*place, kind));
    parts.extend(
        shown.map(|(place, kind)| format!("{} {}", KIND_GLYPHS[place % KIND_GLYPHS.len()], kind.noun)),
    );
    parts.extend(cx.data().transfer_ledger().map(|_| "▲ fraud  ! alert".to_owned()));
    printable(&parts.join("  ")).into_owned()
}

/// Two lines: all that is known of a branch, and its link to its parent.
pub fn caption(cx: &Context, branches: &[Branch], place: usize) -> Vec<Line<'static>> {
    let Some(branch) = branches.get(place) else { return Vec::new() };
    let summary = match &branch.content {
        Content::Thing(summary) => summary,
        &Content::Fold { links, suspects } => {
            let text = format!(
                "{}, {} of them under suspicion. Enter shows the next.",
                counted(links, "more link"),
                count(suspects)
            );
            return vec![Line::styled(text, FAINT)];
        }
    };
    let plain = |text: String| printable(&text).into_owned();
    let mut first =
        vec![glyph(cx, summary), Span::styled(plain(format!("{} {}", summary.noun, summary.name)), STRONG)];
    first.extend(summary.thing.node(cx.data()).is_none().then(|| verdict_span(cx, summary)));
    first.push(Span::raw(plain(format!(" · {}", summary.facts))));
    let attention = summary.thing.node(cx.data()).and_then(|node| cx.explanation()?.attention_on(node));
    first.extend(attention.map(|text| Span::styled(format!(" · {text}"), WARNING)));
    let link =
        branch.link.as_ref().filter(|link| !link.sentence.is_empty()).zip(branches[branch.parent].summary());
    let second = link.map(|(link, parent)| {
        plain(format!("  With {} {}: {}", parent.noun, cx.ids.short(&parent.name, 16), link.sentence))
    });
    [Line::from(first)].into_iter().chain(second.map(|text| Line::styled(text, FAINT))).collect()
}

/// Opens an entity's sheet, or selects a row.
pub fn opening(cx: &Context, summary: &Summary) -> Option<Message> {
    match (summary.thing.node(cx.data()), summary.thing) {
        (Some(node), _) => Some(Message::Visit(node)),
        (None, Thing::Account(account)) => Some(Message::OpenAccount(account, None)),
        _ => summary.entity.clone().map(Message::OpenEntity),
    }
}

/// A line of a list, which opens it.
pub fn entry(cx: &Context, summary: &Summary, width: usize) -> PaneLine {
    let name = cx.ids.short(&summary.name, (width / 3).max(8));
    let line = Line::from(vec![
        glyph(cx, summary),
        Span::styled(printable(&format!("{} ", summary.noun)).into_owned(), FAINT),
        Span::raw(name),
        Span::styled(printable(&format!("  {}", summary.facts)).into_owned(), FAINT),
    ]);
    PaneLine { on_open: opening(cx, summary), ..line.into() }
}
