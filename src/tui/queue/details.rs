//! The pane beside the list: its tabs, its cursor, and what Enter does there.

use std::cell::Cell;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{case_tab, tabs};
use crate::graph::{Direction, Node};
use crate::investigate::flow::{Flow, Framing};
use crate::investigate::trace::{Path, path_between};
use crate::text::cut_middle;
use crate::tui::action::{Action, Scope, View};
use crate::tui::app::{App, Revision, with};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::Derived;
use crate::tui::theme::{FAINT, HEADING, STRONG};
use crate::tui::widgets::{Canvas, row};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Case,
    Why,
    Links,
    Data,
    Trace,
    History,
}

const TABS: [Tab; 6] = [Tab::Case, Tab::Why, Tab::Links, Tab::Data, Tab::Trace, Tab::History];

#[derive(Default)]
pub struct State {
    pub(super) tab: Tab,
    cursor: Cursor,
    /// As last drawn.
    width: Cell<usize>,
    pub(super) flow_rows: Cell<usize>,
    pub(super) flow: Derived<(Node, Revision, usize), Flow>,
    pub(super) goal: Option<Node>,
    pub(super) path: Derived<(Node, Node), Option<(Direction, Path)>>,
}

impl State {
    pub fn leave_subject(&mut self) {
        (self.cursor.at, self.goal) = (0, None);
    }
}

/// A line of a tab. If it is about a neighbour: that node, and the one that it hangs on.
#[derive(Clone)]
pub struct Entry {
    pub line: Line<'static>,
    pub link: Option<(Node, Node)>,
}

impl<T: Into<Line<'static>>> From<T> for Entry {
    fn from(line: T) -> Self {
        Self { line: line.into(), link: None }
    }
}

/// A tab's lines. A hub has too many to make them all, so each is made when it is asked for.
pub struct Listing<'a> {
    pub length: usize,
    pub entry: Box<dyn Fn(usize) -> Entry + 'a>,
}

impl From<Vec<Entry>> for Listing<'_> {
    fn from(entries: Vec<Entry>) -> Self {
        Self { length: entries.len(), entry: Box::new(move |index| entries[index].clone()) }
    }
}

fn listing(app: &App) -> Listing<'_> {
    let width = app.queue.details.width.get();
    match app.queue.details.tab {
        Tab::Case => Vec::new().into(),
        Tab::Why => tabs::why(app, width).into(),
        Tab::Links => tabs::links(app, width),
        Tab::Data => tabs::data(app, width, true),
        Tab::Trace => tabs::trace(app, width).into(),
        Tab::History => tabs::history(app, width).into(),
    }
}

pub fn link_under_cursor(app: &App) -> Option<(Node, Node)> {
    let (listing, at) = (listing(app), app.queue.details.cursor.at);
    (at < listing.length).then(|| (listing.entry)(at).link).flatten()
}

pub fn refresh(app: &mut App) {
    let (details, node) = (&mut app.queue.details, app.subject);
    let rows = details.flow_rows.get();
    if details.tab == Tab::Case && rows > 0 {
        let framing = Framing { hops: 1, rows, ..Framing::default() };
        details.flow.want((node, app.revision, rows), &app.jobs, || {
            with(&app.desk, move |desk| Ok(Flow::new(desk, node, &framing)))
        });
    }
    if let Some(goal) = details.goal {
        details.path.want((node, goal), &app.jobs, || {
            with(&app.desk, move |desk| Ok(path_between(desk.data(), node, goal)))
        });
    }
}

/// Puts the cursor on the first neighbour, if the tab has one.
pub fn focus(app: &mut App) {
    if app.queue.details.tab == Tab::Case {
        app.queue.details.tab = Tab::Links;
    }
    let listing = listing(app);
    let first_link = (0..listing.length.min(40)).find(|&index| (listing.entry)(index).link.is_some());
    drop(listing);
    (app.queue.focus, app.queue.details.cursor.at) = (Scope::Details, first_link.unwrap_or(0));
}

pub fn show_trace(app: &mut App) {
    (app.view, app.queue.details.tab) = (View::Queue, Tab::Trace);
    focus(app);
}

pub fn show_path_to(app: &mut App, goal: Node) {
    app.queue.details.goal = Some(goal);
    show_trace(app);
}

pub fn act(app: &mut App, action: Action) {
    let (length, link) = (listing(app).length, link_under_cursor(app));
    let (details, focused) = (&mut app.queue.details, app.queue.focus == Scope::Details);
    match action {
        Action::Left => act(app, Action::Pick(app.queue.details.tab as usize + TABS.len() - 1)),
        Action::Right => act(app, Action::Pick(app.queue.details.tab as usize + 1)),
        Action::Pick(tab) => {
            (details.tab, details.cursor.at) = (TABS[tab % TABS.len()], 0);
            if details.tab == Tab::Case {
                app.queue.focus = Scope::Rows;
            }
        }
        Action::Move(motion) => details.cursor.go(motion, length),
        Action::Point(Scope::Flow, Some(item)) => {
            details
                .flow
                .fresh()
                .and_then(|flow| flow.node(item))
                .into_iter()
                .for_each(|node| app.visit(node));
        }
        Action::Point(_, Some(row)) if focused && row == details.cursor.at => act(app, Action::Open),
        Action::Point(_, row) if details.tab != Tab::Case => {
            (app.queue.focus, details.cursor.at) = (Scope::Details, row.unwrap_or(details.cursor.at));
        }
        Action::Open => link.into_iter().for_each(|(node, _)| app.visit(node)),
        _ => {}
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let (details, focused) = (&app.queue.details, app.queue.focus == Scope::Details);
    if app.queue.shows_nothing() {
        canvas.panel(area, Line::default(), None, false);
        return;
    }
    let id = cut_middle(app.desk.data().id(app.subject), usize::from(area.width).saturating_sub(4));
    let inner = canvas.panel(area, Line::styled(id, STRONG), Some(Scope::Details), focused);
    details.width.set(inner.width.into());
    let gap = if inner.width < 44 { " " } else { "  " };
    let tab = |(index, tab): (usize, Tab)| {
        let name = if tab == Tab::Links && app.desk.data().account_ledger().is_some() && inner.width >= 44 {
            "Transfers".to_owned()
        } else {
            format!("{tab:?}")
        };
        let style = if tab == details.tab { HEADING.underlined() } else { FAINT };
        [Span::styled(name, style), Span::raw(gap)].map(|span| (span, Action::Pick(index)))
    };
    canvas.buttons(row(inner, 0), TABS.into_iter().enumerate().flat_map(tab));
    let spacer = (inner.height > 24).then(Line::default);
    let body =
        canvas.lines(inner, [Line::default()].into_iter().chain(spacer).chain(tabs::what_if_line(app)));
    if details.tab == Tab::Case {
        return case_tab::draw(app, canvas, body);
    }
    let listing = listing(app);
    if focused {
        canvas.list(body, Scope::Details, &details.cursor, listing.length, true, |index| {
            (listing.entry)(index).line
        });
    } else {
        canvas.lines(body, (0..listing.length).map(|index| (listing.entry)(index).line));
    }
    if listing.length > body.height.into() {
        let place = if focused {
            format!("{}/{}", details.cursor.at + 1, listing.length)
        } else {
            "Tab to scroll".to_owned()
        };
        canvas.footnote(area, Line::styled(place, FAINT));
    }
}
