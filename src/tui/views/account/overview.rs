//! The top of a sheet: who it is, its money in and out, and its timeline.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::data::{AccountId, EntityValue, Ledger, TransferId};
use crate::investigate::Investigation;
use crate::investigate::account::Activity;
use crate::investigate::entities::Profile;
use crate::investigate::signals::looks_like_service;
use crate::text::{count, counted, cut, fine_score, fitted_amount};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, STRONG, WARNING};
use crate::tui::views::parts::money::side_line;
use crate::tui::widgets::Canvas;
use crate::tui::widgets::activity::{MoneyDirection, draw_axis, draw_bars};
use crate::workspace::verdicts::Verdict;

/// Left of the bars: the way, and the size of its tallest bar.
const SCALE_WIDTH: u16 = 12;

fn has_facts(cx: &Context, ledger: &Ledger) -> bool {
    cx.data().account_ledger().is_some() || !ledger.account_attributes.texts.is_empty()
}

/// With its borders.
pub fn height(cx: &Context, ledger: &Ledger, entity: &EntityValue, room: u16) -> u16 {
    let bars = if room >= 40 { 8 } else { 4 };
    5 + u16::from(entity.kind.is_party() && has_facts(cx, ledger)) + bars
}

pub fn bins(inner: Rect) -> usize {
    inner.width.saturating_sub(SCALE_WIDTH).into()
}

pub fn title(cx: &Context, entity: &EntityValue, account: Option<AccountId>, width: usize) -> Line<'static> {
    let noun = cx.investigation.vocabulary().noun(&entity.kind);
    let kind = (!entity.kind.is_party()).then(|| Span::styled(cut(&noun, 24) + " ", FAINT));
    let room = width.saturating_sub(4 + kind.as_ref().map_or(0, Span::width));
    let id = Span::styled(cx.ids.short(&entity.value, room), STRONG);
    let name = account
        .and_then(|own| cx.investigation.holder_name(own))
        .map(|name| Span::styled(format!(" · {}", cut(name, 40)), ACCENT));
    let verdict = Some(cx.investigation.entity_verdict(entity))
        .filter(|&verdict| verdict != Verdict::None)
        .map(|verdict| {
            Span::styled(format!(" · {}", verdict.name().to_uppercase()), cx.theme.verdict(verdict))
        });
    Line::from_iter(kind.into_iter().chain([id]).chain(name).chain(verdict))
}

/// The note on it, with its author.
pub fn note(cx: &Context, entity: &EntityValue) -> Option<String> {
    let entry = cx.investigation.verdict_index.latest_on_entity(&entity.kind, &entity.value)?;
    (!entry.note.is_empty()).then(|| format!("{}: {}", entry.by.author, entry.note))
}

/// `14 customers · 9 known frauds · 3 open alerts`.
fn tallies(cx: &Context, profile: &Profile) -> Line<'static> {
    let senders = counted(profile.counterparties.len(), &cx.investigation.vocabulary().sender);
    let others = [
        (profile.frauds, counted(profile.frauds, "known fraud"), cx.theme.fraud()),
        (profile.open_alerts, counted(profile.open_alerts, "open alert"), WARNING),
        (profile.failed, format!("{} failed", count(profile.failed)), FAINT),
    ];
    let others = others.into_iter().filter(|(number, ..)| *number > 0);
    let others = others.flat_map(|(_, text, style)| [Span::styled(" · ", FAINT), Span::styled(text, style)]);
    Line::from_iter(
        [Span::styled("Used by ", FAINT), Span::styled(cut(&senders, 40), STRONG)].into_iter().chain(others),
    )
}

/// A line each for its lists, its findings, and what it shares with other accounts.
pub fn remarks(investigation: &Investigation, ledger: &Ledger, account: AccountId) -> Vec<String> {
    let patterns = &investigation.signals.patterns;
    let findings = patterns
        .places_of_account(account)
        .iter()
        .take(3)
        .map(|&place| &patterns.findings.all[place as usize])
        .map(|finding| match finding.centre {
            centre if centre == account => finding.summary(),
            centre => {
                format!("part of {}'s {}", investigation.account_name(ledger, centre), finding.kind.name())
            }
        });
    let shared = investigation.shared_values().of(account).take(3).map(|shared| {
        let others = shared
            .accounts
            .iter()
            .filter(|&&other| other != account)
            .map(|&other| investigation.account_name(ledger, other));
        format!("shares the {} {} with {}", shared.column, shared.value, Vec::from_iter(others).join(", "))
    });
    let lists = investigation.hit_of(account).map(|hit| format!("on the list {}", hit.lists_shown));
    let like_service =
        looks_like_service(investigation, ledger, account).then(|| "behaves like a service".to_owned());
    let lines = [Vec::from_iter(lists.into_iter().chain(like_service).chain(findings)), shared.collect()];
    lines.into_iter().filter(|parts| !parts.is_empty()).map(|parts| parts.join(" · ")).collect()
}

fn facts(cx: &Context, ledger: &Ledger, account: AccountId) -> Line<'static> {
    let mut spans = Vec::new();
    if cx.data().account_ledger().is_some() {
        let node = account.node();
        let scoring = cx.investigation.scoring();
        let known = cx.investigation.known(node);
        let score = scoring.score(node);
        spans.push(Span::styled(fine_score(score), cx.theme.heat(scoring.level(score)).patch(STRONG)));
        spans.extend(
            scoring.is_flagged(node).then(|| Span::styled(" flagged", cx.theme.fraud().patch(STRONG))),
        );
        spans.push(Span::styled(
            format!("  {} {}  ", known.glyph(), cx.investigation.standing(node)),
            cx.theme.label(known),
        ));
    }
    for text in &ledger.account_attributes.texts {
        spans.push(Span::styled(format!("{} ", cut(&text.name, 20)), FAINT));
        spans.push(Span::raw(format!("{}  ", cut(text.values.get(account.index()), 40))));
    }
    Line::from(spans)
}

pub fn draw(
    cx: &Context,
    canvas: &mut Canvas,
    area: Rect,
    profile: &Profile,
    activity: Option<&Activity>,
    marked: Option<TransferId>,
) {
    let Some(ledger) = cx.data().any_ledger() else { return };
    let lines = match profile.account {
        Some(account) => {
            let facts = has_facts(cx, ledger).then(|| facts(cx, ledger, account));
            let sides = [("In ", &profile.received), ("Out", &profile.sent)];
            facts.into_iter().chain(sides.map(|(name, side)| side_line(cx, ledger, name, side))).collect()
        }
        None => vec![tallies(cx, profile), side_line(cx, ledger, "Paid", &profile.sent)],
    };
    let below = canvas.lines(area, lines);
    let Some(activity) = activity else { return };

    // A card only pays and a shop only receives, so that way gets all the room.
    let mut ways = vec![
        ("in", MoneyDirection::In),
        (if profile.account.is_some() { "out" } else { "paid" }, MoneyDirection::Out),
    ];
    ways.retain(|(_, way)| way.tallest(activity) > 0.0);
    let [plots, axis] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(below);
    let beside_scale = Layout::horizontal([Constraint::Length(SCALE_WIDTH), Constraint::Fill(1)]);
    let places = Layout::vertical(ways.iter().map(|_| Constraint::Fill(1))).split(plots);
    for ((name, way), &place) in ways.into_iter().zip(places.iter()) {
        let [scale, bars] = beside_scale.areas(place);
        // Money that no rate converts has bars of the least height, and no scale.
        let tallest = Some(way.tallest(activity)).filter(|&size| size > f64::MIN_POSITIVE);
        let limit = tallest.map(|size| format!(" ≤{}", fitted_amount(size, 6))).unwrap_or_default();
        canvas.line(scale, Line::styled(format!("{name}{limit}"), FAINT));
        draw_bars(canvas, bars, activity, way);
    }
    let [_, axis] = beside_scale.areas(axis);
    draw_axis(canvas, axis, activity, ledger.clock(), marked.map(|transfer| ledger.moment(transfer)));
}
