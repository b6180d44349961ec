//! The lists and the rules, and the accounts that behave like a service.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::component::Component;
use super::parts::entry::{PaneLine, heading, remark};
use crate::data::AccountId;
use crate::investigate::filter::quoted;
use crate::investigate::signals::{ListSummary, NameHit, RuleHits, Suggestion, suggest_services};
use crate::text::{count, counted, cut, pad, printable};
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::{Edit, Message, PromptPurpose};
use crate::tui::selection::with;
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::widgets::Canvas;
use crate::workspace::screening::ListKind;

const MOST_SUGGESTIONS: usize = 100;
const MOST_NAME_HITS: usize = 200;
const PARTY_WIDTH: usize = 28;
const NAME_WIDTH: usize = 22;

#[derive(Default)]
pub struct ScreeningView {
    cursor: Cursor,
    /// By the lists' revision and the number of verdicts.
    suggestions: Derived<(i64, usize), Vec<Suggestion>>,
}

/// A line, with the question and the edit that remove what it shows.
type ScreeningRow = (PaneLine, Option<(String, Edit)>);

fn list_row(cx: &Context, list: &ListSummary) -> ScreeningRow {
    let style = if list.kind == ListKind::Risk { cx.theme.fraud() } else { cx.theme.honest() };
    let line = Line::from(vec![
        Span::styled(pad(&cut(&list.name, NAME_WIDTH), NAME_WIDTH + 1), STRONG),
        Span::styled(pad(list.kind.name(), 8), style),
        Span::raw(format!("{:>6} of {:<7}", count(list.hits), count(list.entries + list.names))),
        Span::styled(printable(&format!(" {}  {}", list.date, list.source)).into_owned(), FAINT),
    ]);
    let entry = PaneLine {
        on_open: Some(Message::ListRows(format!("list = {}", quoted(&list.name)))),
        ..line.into()
    };
    (entry, Some((format!("Remove the list {:?}?", list.name), Edit::RemoveList(list.name.clone()))))
}

fn name_row(cx: &Context, hit: &NameHit) -> ScreeningRow {
    let (mark, style) = if hit.is_cleared { ("  cleared", FAINT) } else { ("", STRONG) };
    let line = Line::from(vec![
        Span::styled(pad(&cut(&hit.name, PARTY_WIDTH), PARTY_WIDTH), style),
        Span::styled(format!(" {:>3}%  ", hit.percent()), if hit.is_cleared { FAINT } else { WARNING }),
        Span::raw(pad(&cut(&hit.listed.id, PARTY_WIDTH), PARTY_WIDTH)),
        Span::styled(format!(" {}{mark}", printable(&hit.list)), FAINT),
    ]);
    let on_open = match cx.data().any_ledger() {
        Some(_) => Message::VisitAccount(AccountId::new(hit.place)),
        None => Message::ListRows(format!("screened_name = {}", quoted(&hit.name))),
    };
    (PaneLine { on_open: Some(on_open), ..line.into() }, None)
}

fn rule_row(rule: &RuleHits) -> ScreeningRow {
    let line = Line::from(vec![
        Span::styled(pad(&cut(&rule.name, NAME_WIDTH), NAME_WIDTH + 1), STRONG),
        match &rule.filter {
            Ok(_) => Span::raw(pad(&counted(rule.nodes.len(), "hit"), 12)),
            Err(cause) => Span::styled(format!("{}: ", printable(cause)), WARNING),
        },
        Span::raw(pad(rule.action.name(), 7)),
        Span::styled(printable(&rule.text).into_owned(), FAINT),
    ]);
    let entry = PaneLine { on_open: Some(Message::ListRows(rule.text.clone())), ..line.into() };
    (
        entry,
        Some((
            format!("Remove the rule {:?}, and with it its open alerts?", rule.name),
            Edit::RemoveRule(rule.name.clone()),
        )),
    )
}

impl ScreeningView {
    fn rows(&self, cx: &Context) -> Vec<ScreeningRow> {
        let signals = &cx.investigation.signals;
        let section = |title: &str, mut rows: Vec<ScreeningRow>, when_empty: &str| {
            if rows.is_empty() {
                rows.extend(remark(when_empty, 200).into_iter().map(|entry| (entry, None)));
            }
            [(heading(title), None)]
                .into_iter()
                .chain(rows)
                .chain([(Line::default().into(), None)])
                .collect::<Vec<ScreeningRow>>()
        };
        let suggestion = |one: &Suggestion| {
            let width = cx.ids.account_width.min(32);
            let name = Span::raw(pad(&cx.account(cx.data().any_ledger()?, one.account, width), width));
            let figures = format!(
                " {:>6} senders {:>6} receivers {:>5} days",
                count(one.senders),
                count(one.receivers),
                count(one.active_days)
            );
            let entry = PaneLine {
                on_open: Some(Message::VisitAccount(one.account)),
                ..Line::from(vec![name, Span::styled(figures, FAINT)]).into()
            };
            Some((entry, None))
        };
        let suggestions =
            self.suggestions.latest().into_iter().flatten().take(MOST_SUGGESTIONS).filter_map(suggestion);
        let mut name_hits = Vec::from_iter(signals.lists.names.all());
        name_hits.sort_by_key(|hit| hit.urgency());
        let names = match signals.lists.lists.iter().any(|list| list.names > 0) {
            true => section(
                &format!("Names like listed ones, closest first: {}", count(name_hits.len())),
                name_hits.iter().take(MOST_NAME_HITS).map(|hit| name_row(cx, hit)).collect(),
                "None.",
            ),
            false => Vec::new(),
        };
        [
            section(
                "Lists, with how many of their entries the data has",
                signals.lists.lists.iter().map(|list| list_row(cx, list)).collect(),
                "None yet. Press r to add a list of risky accounts, or s for services.",
            ),
            section(
                "Rules",
                signals.rules.iter().map(rule_row).collect(),
                "None yet. Press n to write a rule and try it on past data.",
            ),
            names,
            section(
                "Unlisted accounts that behave like a service, busiest first",
                suggestions.collect(),
                "None.",
            ),
        ]
        .concat()
    }
}

impl Component for ScreeningView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Screening]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        let rows = self.rows(cx);
        match action {
            Action::Cancel => return Some(Message::Show(View::Queue)),
            Action::AddList(kind) => return Some(Message::Ask(PromptPurpose::List(kind), String::new())),
            Action::AddRule => return Some(Message::Ask(PromptPurpose::Rule, String::new())),
            Action::Open => return rows.get(self.cursor.at)?.0.on_open.clone(),
            Action::Delete => {
                let (question, edit) = rows.get(self.cursor.at)?.1.clone()?;
                return Some(Message::Confirm(question, Box::new(Message::Edit(edit))));
            }
            Action::Point(_, Some(row)) => self.cursor.at = row,
            Action::Move(motion) => {
                let stops: Vec<usize> =
                    (0..rows.len()).filter(|&row| rows[row].0.on_open.is_some()).collect();
                let before = self.cursor.at;
                self.cursor.go(motion, rows.len());
                let ahead = stops
                    .partition_point(|&stop| stop < self.cursor.at + usize::from(self.cursor.at < before));
                let stop = if self.cursor.at < before {
                    stops.get(ahead.saturating_sub(1))
                } else {
                    stops.get(ahead).or(stops.last())
                };
                self.cursor.at = stop.copied().unwrap_or(1);
            }
            _ => {}
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        self.suggestions.want(
            (cx.investigation.signals.revision, cx.investigation.verdict_index.history.len()),
            jobs,
            || with(cx.investigation, |investigation| Ok(suggest_services(investigation))),
        );
        self.cursor.at = self.cursor.at.max(1);
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let inner = canvas.panel(area, Line::styled("Lists and rules", STRONG), Some(Scope::Screening), true);
        let rows = self.rows(cx);
        canvas.list(inner, Scope::Screening, &self.cursor, rows.len(), true, |row| rows[row].0.line.clone());
    }
}
