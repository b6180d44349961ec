//! What the sheet's tables have in common, and those of its counterparties and of the entities that go with it.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::data::{AccountId, Ledger};
use crate::graph::Node;
use crate::investigate::entities::Profile;
use crate::text::{count, counted, cut, fitted_amount, pad};
use crate::tui::action::Scope;
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::Canvas;
use crate::workspace::verdicts::Verdict;

const SUM_WIDTH: usize = 10;

/// In the order in which Tab goes through them.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pane {
    #[default]
    Statement,
    Counterparties,
    Associates,
    Overview,
}

impl Pane {
    pub const ALL: [Self; 4] = [Self::Statement, Self::Counterparties, Self::Associates, Self::Overview];

    /// The name by which a click tells it from the others.
    pub fn scope(self) -> Scope {
        [Scope::Account, Scope::Details, Scope::Rows, Scope::Tree][self as usize]
    }
}

pub struct Table<'a> {
    pub ledger: &'a Ledger,
    pub profile: &'a Profile,
    /// By pane.
    pub cursors: &'a [Cursor; 4],
    pub focus: Pane,
}

/// ` .97 ▲ fraud`.
pub fn standing(cx: &Context, node: Node) -> Vec<Span<'static>> {
    let known = cx.investigation.known(node);
    let (word, style) = match cx.investigation.verdict_index.verdict(node) {
        Verdict::None if cx.investigation.is_open(node) && !known.is_known() => ("alert".to_owned(), WARNING),
        Verdict::None if known.is_fraud() => (cx.data().label_name(known).to_owned(), cx.theme.fraud()),
        Verdict::None => (String::new(), PLAIN),
        verdict => (verdict.name().to_uppercase(), cx.theme.verdict(verdict)),
    };
    vec![
        cx.score_span(node),
        Span::styled(format!(" {} ", known.glyph()), cx.theme.label(known)),
        Span::styled(pad(&word, 8), style),
    ]
}

/// The verdict on an entity, and how many of the transfers at hand are known as fraud.
fn judged(cx: &Context, verdict: Verdict, frauds: usize) -> impl Iterator<Item = Span<'static>> {
    let verdict = (verdict != Verdict::None)
        .then(|| Span::styled(format!(" {}", verdict.name().to_uppercase()), cx.theme.verdict(verdict)));
    let frauds = (frauds > 0).then(|| Span::styled(format!("  ▲ {} fraud", count(frauds)), cx.theme.fraud()));
    verdict.into_iter().chain(frauds)
}

impl Table<'_> {
    pub(super) fn party(&self, cx: &Context, id: AccountId, width: usize) -> Span<'static> {
        Span::raw(pad(&cx.account(self.ledger, id, width), width))
    }

    pub(super) fn frame(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        pane: Pane,
        title: Line,
        length: usize,
    ) -> Rect {
        let inner = canvas.panel(area, title, Some(pane.scope()), self.focus == pane);
        let place = length.min(self.cursors[pane as usize].at + 1);
        canvas.footnote(area, Line::styled(format!("{}/{}", count(place), count(length)), FAINT));
        inner
    }

    pub(super) fn list(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        pane: Pane,
        length: usize,
        line: impl Fn(usize) -> Line<'static>,
    ) {
        canvas.list(area, pane.scope(), &self.cursors[pane as usize], length, self.focus == pane, line);
    }

    pub fn draw_counterparties(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let parties = &self.profile.counterparties;
        let (name, sum_names): (_, &[&str]) = match self.profile.account {
            Some(_) => ("Counterparties", &["in", "out"]),
            None => ("Used by", &["paid"]),
        };
        let unit = self.ledger.currency.as_ref().map(|currency| format!(" · in {}", cut(currency, 12)));
        let title =
            Line::from(vec![Span::styled(name, STRONG), Span::styled(unit.unwrap_or_default(), FAINT)]);
        let inner = self.frame(canvas, area, Pane::Counterparties, title, parties.len());
        let party_width = usize::from(inner.width)
            .saturating_sub(sum_names.len() * (SUM_WIDTH + 1) + 7 + 15)
            .clamp(8, cx.ids.account_width.max(14));
        let sums = String::from_iter(sum_names.iter().map(|name| format!(" {name:>SUM_WIDTH$}")));
        let heading = format!("{}{sums} {:>6}", pad("", party_width), "times");
        let below = canvas.lines(inner, [Line::styled(heading, FAINT)]);
        let sum = |amount: f64| {
            let figure = (!amount.is_nan()).then(|| fitted_amount((amount * 1e8).round() / 1e8, SUM_WIDTH));
            Span::styled(format!(" {:>SUM_WIDTH$}", figure.unwrap_or_default()), STRONG)
        };
        self.list(canvas, below, Pane::Counterparties, parties.len(), |row| {
            let party = &parties[row];
            let mut spans = vec![self.party(cx, party.id, party_width)];
            spans.extend(self.profile.account.map(|_| sum(party.paid_in)));
            spans.extend([
                sum(party.paid_out),
                Span::styled(format!(" {:>6}", count(party.transfers)), ACCENT),
            ]);
            match cx.data().account_ledger() {
                Some(_) => spans.extend(standing(cx, party.id.node())),
                None => spans.extend(judged(cx, cx.investigation.account_verdict(party.id), party.frauds)),
            }
            Line::from(spans)
        });
    }

    pub fn draw_associates(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let associates = &self.profile.associates;
        let title = Line::styled("Used with", STRONG);
        let inner = self.frame(canvas, area, Pane::Associates, title, associates.len());
        let words = cx.investigation.vocabulary();
        let kinds = self.profile.kinds.iter().map(|kind| match kind.is_party() {
            true => words.receiver.clone(),
            false => words.noun(kind),
        });
        let kinds = Vec::from_iter(kinds);
        let room = usize::from(inner.width).saturating_sub(9 + 12 + 13);
        let kind_width =
            kinds.iter().map(|kind| Span::raw(kind).width() + 1).max().unwrap_or(0).min(room * 2 / 5);
        let value_width = (room - kind_width).min(40);
        let heading = format!("{} {:>6}  shared by", pad("", room.min(kind_width + 40)), "times");
        let below = canvas.lines(inner, [Line::styled(heading, FAINT)]);
        self.list(canvas, below, Pane::Associates, associates.len(), |row| {
            let own = &associates[row];
            let Some(entity) = self.profile.entity_of(self.ledger, own) else { return Line::default() };
            let senders = own.senders.filter(|&senders| senders > 1).map(|many| counted(many, &words.sender));
            let mut spans = vec![
                Span::styled(pad(&cut(&kinds[own.kind], kind_width.saturating_sub(1)), kind_width), FAINT),
                Span::raw(pad(&cx.ids.short(&entity.value, value_width), value_width)),
                Span::styled(format!(" {:>6}  ", count(own.transfers)), ACCENT),
                Span::styled(pad(&cut(&senders.unwrap_or_default(), 24), 12), WARNING),
            ];
            spans.extend(judged(cx, cx.investigation.entity_verdict(&entity), own.frauds));
            Line::from(spans)
        });
    }
}
