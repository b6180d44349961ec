//! The pane beside the list: its tabs, its cursor, and what Enter does there.

use std::cell::Cell;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::tabs::{self, MainTab, TraceTab};
use crate::graph::Node;
use crate::investigate::Column;
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::Jobs;
use crate::tui::message::Message;
use crate::tui::theme::{FAINT, HEADING, STRONG};
use crate::tui::views::parts::entry::{Listing, PaneLine};
use crate::tui::views::parts::reasons::{self, Wording};
use crate::tui::views::parts::things;
use crate::tui::widgets::{Canvas, row};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tab {
    Main,
    Why,
    Links,
    Data,
    Trace,
    History,
}

impl Tab {
    fn title(self) -> &'static str {
        ["Main", "Why", "Links", "Data", "Trace", "History"][self as usize]
    }
}

const TABS: [Tab; 6] = [Tab::Main, Tab::Why, Tab::Links, Tab::Data, Tab::Trace, Tab::History];
/// Below this width the tabs' names stand close.
const ROOMY: u16 = 44;

/// How many lines a link is looked for above and below its old place.
const MOST_SHIFT: usize = 200;

pub struct DetailsPane {
    tab: Tab,
    cursor: Cursor,
    /// The node that the cursor and the goal of the path belong to.
    subject: Option<Node>,
    /// The link under the cursor, which keeps the cursor while lines come in above it.
    pointed_at: Option<(Node, Node)>,
    wording: Wording,
    /// As last drawn.
    width: Cell<usize>,
    main: MainTab,
    trace: TraceTab,
}

impl DetailsPane {
    pub fn new() -> Self {
        Self {
            tab: Tab::Main,
            cursor: Cursor::default(),
            subject: None,
            pointed_at: None,
            wording: Wording::Sentences,
            width: Cell::new(0),
            main: MainTab::default(),
            trace: TraceTab::default(),
        }
    }

    pub fn forget_nodes(&mut self) {
        self.subject = None;
        self.main = MainTab::default();
        self.trace = TraceTab::default();
    }

    /// Those whose values the tab shows and that may take long to compute.
    pub fn columns(&self, cx: &Context) -> Vec<Column> {
        match self.tab {
            Tab::Main | Tab::Data if cx.data().ledger().is_none() => tabs::SUBSCORES.to_vec(),
            _ => Vec::new(),
        }
    }

    fn listing<'a>(&'a self, cx: &'a Context) -> Listing<'a> {
        let width = self.width.get();
        match self.tab {
            Tab::Main => Vec::new().into(),
            Tab::Why => reasons::why(cx, width, self.wording).into(),
            Tab::Links => tabs::links(cx, width),
            Tab::Data => tabs::data(cx, width, true),
            Tab::Trace => self.trace.entries(cx, width).into(),
            Tab::History => tabs::history(cx, width).into(),
        }
    }

    pub fn entry_under_cursor(&self, cx: &Context) -> Option<PaneLine> {
        let listing = self.listing(cx);
        // Keys can come faster than updates, and then the cursor is still that of the last subject.
        let at = if self.subject == Some(cx.subject()) { self.cursor.at } else { 0 };
        (at < listing.length).then(|| (listing.entry)(at))
    }

    fn follow_subject(&mut self, cx: &Context) {
        if self.subject.replace(cx.subject()) != Some(cx.subject()) {
            self.cursor.at = 0;
            self.trace.goal = None;
            self.pointed_at = None;
        }
    }

    fn follow_link(&mut self, cx: &Context) {
        let listing = self.listing(cx);
        let at = self.cursor.at;
        let nearby =
            (at..listing.length).take(MOST_SHIFT).chain((0..at.min(listing.length)).rev().take(MOST_SHIFT));
        let found = self
            .pointed_at
            .and_then(|link| nearby.into_iter().find(|&index| (listing.entry)(index).link == Some(link)));
        drop(listing);
        self.cursor.at = found.unwrap_or(at);
        self.pointed_at = self.entry_under_cursor(cx).and_then(|entry| entry.link);
    }

    pub fn update(&mut self, cx: &Context, jobs: &Jobs) {
        self.follow_subject(cx);
        self.follow_link(cx);
        match self.tab {
            Tab::Main => self.main.update(cx, jobs),
            Tab::Trace => self.trace.update(cx, jobs),
            _ => {}
        }
    }

    /// Puts the cursor on the first line that leads somewhere.
    pub fn focus(&mut self, cx: &Context) {
        self.follow_subject(cx);
        if self.tab == Tab::Main {
            self.tab = Tab::Links;
        }
        let listing = self.listing(cx);
        let first = (0..listing.length.min(40)).find(|&index| (listing.entry)(index).on_open.is_some());
        drop(listing);
        self.cursor.at = first.unwrap_or(0);
        self.pointed_at = None;
    }

    pub fn show_case(&mut self) {
        self.tab = Tab::Main;
    }

    pub fn show_trace(&mut self, goal: Option<Node>, cx: &Context) {
        self.follow_subject(cx);
        self.tab = Tab::Trace;
        self.trace.goal = goal.or(self.trace.goal);
        self.focus(cx);
    }

    /// `focus` is the pane that has it, which a click or a change of tab can move.
    pub fn act(&mut self, action: Action, focus: &mut Scope, cx: &Context) -> Option<Message> {
        self.follow_subject(cx);
        self.pointed_at = None;
        match action {
            Action::Left => return self.act(Action::Pick(self.tab as usize + TABS.len() - 1), focus, cx),
            Action::Right => return self.act(Action::Pick(self.tab as usize + 1), focus, cx),
            Action::Pick(tab) => {
                self.tab = TABS[tab % TABS.len()];
                self.cursor.at = 0;
                if self.tab == Tab::Main {
                    *focus = Scope::Rows;
                }
            }
            Action::RawValues if self.wording == Wording::Sentences => self.wording = Wording::RawValues,
            Action::RawValues => self.wording = Wording::Sentences,
            Action::Move(motion) => {
                let length = self.listing(cx).length;
                self.cursor.go(motion, length);
            }
            Action::Point(Scope::Drawing, Some(item)) => {
                return things::opening(cx, self.main.picture(cx)?.branches().get(item)?.summary()?);
            }
            Action::Point(_, Some(row)) if *focus == Scope::Details && row == self.cursor.at => {
                return self.act(Action::Open, focus, cx);
            }
            Action::Point(_, row) if self.tab != Tab::Main => {
                *focus = Scope::Details;
                self.cursor.at = row.unwrap_or(self.cursor.at);
            }
            Action::Open => return self.entry_under_cursor(cx)?.on_open,
            _ => {}
        }
        None
    }

    /// `fold` are the alerts that share the subject's row.
    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect, fold: &[Node], focused: bool) {
        let noun =
            if cx.data().transfer_ledger().is_some() { format!("{} ", cx.noun()) } else { String::new() };
        let id = cx.id(cx.subject(), usize::from(area.width).saturating_sub(4 + noun.len()));
        let bare_id = cx.data().id(cx.subject());
        let after_name = if id == bare_id || cx.investigation.name_of(cx.subject()) == bare_id {
            String::new()
        } else {
            format!(" {}", crate::text::printable(bare_id))
        };
        let title = Line::from(vec![
            Span::styled(noun, FAINT),
            Span::styled(id, STRONG),
            Span::styled(after_name, FAINT),
        ]);
        let inner = canvas.panel(area, title, Some(Scope::Details), focused);
        self.width.set(inner.width.into());
        self.draw_tabs(cx, canvas, row(inner, 0));
        let spacer = (inner.height > 24).then(Line::default);
        let body =
            canvas.lines(inner, [Line::default()].into_iter().chain(spacer).chain(reasons::what_if_line(cx)));
        if self.tab == Tab::Main {
            return self.main.draw(cx, canvas, body, fold, self.wording);
        }
        let listing = self.listing(cx);
        if focused {
            canvas.list(body, Scope::Details, &self.cursor, listing.length, true, |index| {
                (listing.entry)(index).line
            });
        } else {
            canvas.lines(body, listing.lines());
        }
        if listing.length > body.height.into() {
            let place = if focused {
                format!("{}/{}", self.cursor.at + 1, listing.length)
            } else {
                "Tab to scroll".to_owned()
            };
            canvas.footnote(area, Line::styled(place, FAINT));
        }
    }

    fn draw_tabs(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let gap = if area.width < ROOMY { " " } else { "  " };
        let button = |(index, tab): (usize, Tab)| {
            let lists_transfers =
                tab == Tab::Links && cx.data().account_ledger().is_some() && area.width >= ROOMY;
            let name = if lists_transfers { "Transfers" } else { tab.title() };
            let style = if tab == self.tab { HEADING.underlined() } else { FAINT };
            [Span::styled(name, style), Span::raw(gap)].map(|span| (span, Action::Pick(index)))
        };
        canvas.buttons(area, TABS.into_iter().enumerate().flat_map(button));
    }
}
