//! Finds an account, a row or an entity while a part of its id, name or value is typed.

use crossterm::event::Event;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::field::Field;
use super::overlay::{Overlay, OverlayResult};
use crate::data::{EntityValue, TransferId};
use crate::investigate::search::{SearchHit, search};
use crate::text::{counted, cut, cut_middle, pad, printable};
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::with;
use crate::tui::theme::{ACCENT, FAINT};
use crate::tui::widgets::Canvas;

const MOST_ROWS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum SearchPurpose {
    /// A row is then shown in this view. From the graph, an account is too.
    Open(View),
    PathFromSubject,
}

pub struct SearchBox {
    goal: SearchPurpose,
    field: Field,
    found: Derived<String, Vec<SearchHit>>,
    cursor: Cursor,
    is_accepted: bool,
}

impl SearchBox {
    pub fn new(goal: SearchPurpose) -> Self {
        Self {
            goal,
            field: Field::default(),
            found: Derived::default(),
            cursor: Cursor::default(),
            is_accepted: false,
        }
    }

    fn found(&self) -> &[SearchHit] {
        self.found.latest().filter(|_| !self.field.text().trim().is_empty()).map_or(&[], Vec::as_slice)
    }

    fn message(&self, cx: &Context) -> Message {
        let data = cx.data();
        let node = |found: &SearchHit| match *found {
            SearchHit::Node(node) => Some(node),
            SearchHit::Account(account) => data.account_ledger().map(|_| account.node()),
            SearchHit::Entity { .. } => None,
        };
        let chosen = self.found().get(self.cursor.at);
        match (self.goal, chosen, chosen.and_then(node)) {
            (SearchPurpose::Open(_), Some(SearchHit::Entity { entity, .. }), _) => {
                Message::OpenEntity(entity.clone())
            }
            (SearchPurpose::Open(View::Graph), _, Some(node)) => Message::Visit(node),
            (SearchPurpose::Open(_), Some(&SearchHit::Account(account)), _) => Message::VisitAccount(account),
            (SearchPurpose::Open(view), _, Some(node)) => Message::VisitIn(view, node),
            (SearchPurpose::PathFromSubject, _, Some(node)) => Message::ShowPathTo(node),
            (SearchPurpose::PathFromSubject, Some(_), None) => {
                Message::Warn(format!("A path cannot end there. Choose a {} instead", cx.noun()))
            }
            _ => Message::Warn(format!(
                "No id, name or entity in {} has {:?} in it",
                data.name,
                self.field.text().trim()
            )),
        }
    }
}

impl Overlay for SearchBox {
    fn act(&mut self, action: Action, _: &Context) -> OverlayResult {
        match action {
            Action::Cancel => return OverlayResult::CLOSE,
            Action::Open if self.field.text().trim().is_empty() => return OverlayResult::CLOSE,
            Action::Move(motion) => self.cursor.go(motion, self.found().len()),
            Action::Point(Scope::Prompt, Some(row)) => {
                self.cursor.at = row;
                self.is_accepted = true;
            }
            Action::Open => self.is_accepted = true,
            _ => {}
        }
        OverlayResult::STAY
    }

    fn edit(&mut self, event: &Event, _: &Context) -> Option<Message> {
        if self.field.edit(event) {
            self.cursor.at = 0;
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) -> OverlayResult {
        let text = self.field.text().trim().to_owned();
        if !text.is_empty() {
            self.found.want(text.clone(), jobs, || {
                with(cx.investigation, move |investigation| Ok(search(investigation, &text, MOST_ROWS)))
            });
        }
        if self.is_accepted && self.found.result().is_some() {
            OverlayResult::Close(Some(self.message(cx)))
        } else {
            OverlayResult::STAY
        }
    }

    fn holds_keys(&self) -> bool {
        self.is_accepted
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, body: Rect) {
        let title = match self.goal {
            SearchPurpose::Open(_) => "Find by any part of an id, a name or an entity",
            SearchPurpose::PathFromSubject => "Shortest path to",
        };
        let area = self.field.draw(canvas, body, title, None, MOST_ROWS);
        let data = cx.data();
        let width = cx.ids.node_width.max(cx.ids.account_width);
        let kind_width = |hit: &SearchHit| {
            if let SearchHit::Entity { entity, .. } = hit { entity.kind_name().width() + 2 } else { 0 }
        };
        let kind_width =
            self.found().iter().map(kind_width).fold(12, usize::max).min(usize::from(area.width) / 3);
        let value_width = |hit: &SearchHit| {
            if let SearchHit::Entity { entity, .. } = hit { entity.value.width() } else { 0 }
        };
        let width =
            self.found().iter().map(value_width).fold(width, usize::max).min(usize::from(area.width) * 3 / 5);
        canvas.list(area, Scope::Prompt, &self.cursor, self.found().len(), true, |index| {
            let (kind, id, about) = match (&self.found()[index], data.any_ledger()) {
                (&SearchHit::Account(account), Some(ledger)) => {
                    let name = cx
                        .investigation
                        .holder_name(account)
                        .map(|name| format!("{name}, "))
                        .unwrap_or_default();
                    (
                        EntityValue::ACCOUNT.to_owned(),
                        cx.ids.short(ledger.accounts.get(account.index()), width),
                        name + &counted(ledger.all_transfers_of(account).len(), "transfer"),
                    )
                }
                (&SearchHit::Node(node), _) => {
                    let transfer =
                        data.transfer_ledger().map(|ledger| ledger.describe(TransferId::of_node(node)));
                    (
                        cx.noun().to_owned(),
                        cx.id(node, width),
                        transfer.unwrap_or_else(|| cx.investigation.standing(node)),
                    )
                }
                (SearchHit::Entity { entity, transfers }, _) => (
                    entity.kind_name(),
                    cut_middle(&printable(&entity.value), width).to_string(),
                    counted(*transfers, "transfer"),
                ),
                (SearchHit::Account(_), None) => Default::default(),
            };
            Line::from(vec![
                Span::styled(pad(&cut(&printable(&kind), kind_width - 1), kind_width), ACCENT),
                Span::raw(pad(&id, width + 2)),
                Span::styled(printable(&about).into_owned(), FAINT),
            ])
        });
    }
}
