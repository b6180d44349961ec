//! Which kind of findings is listed, and which one is chosen.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use strum::VariantArray;

use super::picture;
use crate::data::TransferId;
use crate::features::patterns::{Finding, PatternKind};
use crate::investigate::FindingEvidence;
use crate::investigate::funds::FundsRequest;
use crate::investigate::ledger_item::LedgerItem;
use crate::session::Renumbering;
use crate::text::{count, counted, cut, pad, printable};
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::Jobs;
use crate::tui::message::{Edit, Message, PromptPurpose};
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;

const BOTH_FIT: u16 = 130;

#[derive(Default)]
pub struct PatternsView {
    /// 0 for all kinds, and otherwise one more than the kind's place.
    kind: usize,
    /// The places of the listed findings.
    listed: Vec<usize>,
    cursor: Cursor,
    /// The kind and first transfer of the chosen one, by which it is found among newer findings.
    chosen: Option<(PatternKind, TransferId)>,
}

fn mark_of(finding: &Finding) -> (PatternKind, TransferId) {
    (finding.kind, finding.transfers[0])
}

impl PatternsView {
    pub fn renumber(&mut self, renumbering: &Renumbering) {
        self.chosen = self.chosen.and_then(|(kind, transfer)| Some((kind, renumbering.transfer(transfer)?)));
    }

    fn finding<'a>(&self, cx: &Context<'a>) -> Option<&'a Finding> {
        cx.investigation.signals.patterns.findings.all.get(*self.listed.get(self.cursor.at)?)
    }

    fn listed_kind(&self) -> Option<PatternKind> {
        PatternKind::VARIANTS.get(self.kind.checked_sub(1)?).copied()
    }

    fn list(&mut self, cx: &Context) {
        let all = &cx.investigation.signals.patterns.findings.all;
        self.listed = (0..all.len())
            .filter(|&place| self.kind == 0 || all[place].kind as usize + 1 == self.kind)
            .collect();
        let row = self.listed.iter().position(|&place| Some(mark_of(&all[place])) == self.chosen);
        self.cursor.at = row.unwrap_or(self.cursor.at).min(self.listed.len().saturating_sub(1));
        self.chosen = self.finding(cx).map(mark_of);
    }

    fn line(&self, cx: &Context, place: usize, width: usize) -> Line<'static> {
        let patterns = &cx.investigation.signals.patterns;
        let Some(ledger) = cx.data().any_ledger() else {
            return Line::default();
        };
        let finding = &patterns.findings.all[place];
        let day = finding.times(ledger).map(|(start, _)| ledger.clock().show_day(start)).unwrap_or_default();
        let summary_width = width.saturating_sub(34).clamp(14, 40);
        Line::from(vec![
            Span::styled(if patterns.raises_alerts(place) { "●" } else { " " }, WARNING),
            Span::styled(format!("{:>4.0} ", finding.surprise), STRONG),
            Span::raw(pad(&cut(&finding.summary(), summary_width), summary_width + 1)),
            Span::styled(format!("{day} "), FAINT),
            Span::raw(cx.account(
                ledger,
                finding.centre,
                width.saturating_sub(summary_width + 8 + day.len()).max(5),
            )),
        ])
    }
}

impl Component for PatternsView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Patterns]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        let kinds = PatternKind::NAMES.len() + 1;
        let settings = &cx.investigation.signals.patterns.findings.settings;
        self.list(cx);
        match action {
            Action::Cancel => return Some(Message::Show(View::Queue)),
            Action::Left | Action::Right => {
                self.kind = (self.kind + if action == Action::Right { 1 } else { kinds - 1 }) % kinds;
                self.cursor.at = 0;
                self.chosen = None;
                return None;
            }
            Action::Move(motion) => self.cursor.go(motion, self.listed.len()),
            Action::Point(_, Some(row)) => self.cursor.at = row,
            Action::Open if cx.data().ledger().is_some() => {
                return Some(Message::ListRows(format!(
                    "finding = {}",
                    self.listed.get(self.cursor.at)? + 1
                )));
            }
            Action::Open | Action::OpenSender => {
                return Some(Message::OpenAccount(
                    self.finding(cx)?.centre,
                    self.finding(cx)?.transfers.first().copied(),
                ));
            }
            Action::SetLimits => {
                let limits = Vec::from_iter(settings.reporting_limits.iter().map(f64::to_string));
                return Some(Message::Ask(PromptPurpose::ReportingLimits, limits.join(", ")));
            }
            Action::ToggleKind => {
                let kind = self.listed_kind().or(self.finding(cx).map(|finding| finding.kind))?;
                let turns_on = settings.turned_off.contains(&kind);
                let mut settings = settings.clone();
                settings.turn(kind, turns_on);
                let question =
                    format!("Turn {} {}, for everyone?", kind.name(), if turns_on { "on" } else { "off" });
                return Some(Message::Confirm(
                    question,
                    Box::new(Message::Edit(Edit::PatternSettings(settings))),
                ));
            }
            Action::FollowFunds => {
                let transfers = self.finding(cx)?.transfers.iter().copied().map(LedgerItem::Transfer);
                return Some(Message::FollowFunds(FundsRequest::new(transfers)));
            }
            Action::AddToCase => {
                let FindingEvidence { items, left_out } =
                    FindingEvidence::new(cx.investigation, cx.data().any_ledger()?, self.finding(cx)?);
                let add = Message::AddToCase(items);
                return Some(match left_out {
                    Some(left_out) => {
                        Message::Confirm(format!("{left_out}\nAdd it without them?"), Box::new(add))
                    }
                    None => add,
                });
            }
            _ => {}
        }
        self.chosen = self.finding(cx).map(mark_of);
        None
    }

    fn update(&mut self, cx: &Context, _: &Jobs) {
        self.list(cx);
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let [left, right] = match area.width {
            BOTH_FIT.. => Layout::horizontal([Constraint::Length(70), Constraint::Fill(1)]).areas(area),
            _ => Layout::vertical([Constraint::Length((area.height / 3).max(7)), Constraint::Fill(1)])
                .areas(area),
        };
        let kind = self.listed_kind().map_or("all kinds", PatternKind::name);
        let turned_off = &cx.investigation.signals.patterns.findings.settings.turned_off;
        let off = if turned_off.is_empty() {
            String::new()
        } else {
            format!(" · {} off", counted(turned_off.len(), "kind"))
        };
        let title = Line::from(vec![
            Span::styled(counted(self.listed.len(), "finding"), STRONG),
            Span::styled(format!(" · ‹ {kind} › · by surprise"), FAINT),
            Span::styled(off, WARNING),
        ]);
        let inner = canvas.panel(left, title, Some(Scope::Patterns), true);
        let Some((finding, ledger)) = self.finding(cx).zip(cx.data().any_ledger()) else {
            canvas.panel(right, Line::default(), None, false);
            let why = if self.listed_kind().is_some_and(|kind| turned_off.contains(&kind)) {
                "This kind is turned off. x turns it on."
            } else if cx.data().any_ledger().is_some() {
                "The ledger has no such pattern."
            } else {
                "Patterns are found in ledgers, and this is a graph."
            };
            return canvas.placeholder(inner, why);
        };
        canvas.list(inner, Scope::Patterns, &self.cursor, self.listed.len(), true, |row| {
            self.line(cx, self.listed[row], inner.width.into())
        });
        canvas.footnote(
            left,
            Line::styled(
                format!("● raises alerts · {}/{}", count(self.cursor.at + 1), count(self.listed.len())),
                FAINT,
            ),
        );
        let total = ledger
            .amounts
            .as_ref()
            .map(|_| format!(" · {}", printable(&finding.total(ledger).rounded().to_string())));
        let inner = canvas.panel(
            right,
            Line::from(vec![Span::styled(finding.summary(), STRONG), Span::raw(total.unwrap_or_default())]),
            None,
            false,
        );
        let clock = ledger.clock();
        let period = finding
            .times(ledger)
            .map(|(start, end)| format!(", {} to {}", clock.show(start), clock.show(end)));
        canvas.footnote(
            right,
            Line::styled(counted(finding.transfers.len(), "transfer") + &period.unwrap_or_default(), FAINT),
        );
        picture::draw(cx, canvas, inner, ledger, finding);
    }
}
