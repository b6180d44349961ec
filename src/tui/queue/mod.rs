//! The queue: ranked rows, and the details of the selected one.

mod case_tab;
mod details;
mod list;
mod tabs;

use std::collections::BTreeSet;

pub use details::{link_under_cursor, refresh as refresh_details, show_path_to, show_trace};
use ratatui::layout::{Constraint, Layout, Rect};
pub use tabs::{paths_to_fraud, shapes_line, what_if_line};

use super::action::{Action, Motion, Scope, View};
use super::app::{App, Revision, with};
use super::cursor::Cursor;
use super::jobs::Derived;
use super::prompt::{self, Purpose};
use super::widgets::Canvas;
use crate::graph::Node;
use crate::investigate::filter::{Filter, Mistake};
use crate::investigate::queue::Query;
use crate::investigate::{Column, Desk};
use crate::text::count;

pub struct State {
    pub query: Query,
    pub filter_text: String,
    /// Counts changes of the query.
    asked: u32,
    /// The count that the rows on screen answer.
    listed: u32,
    /// Ids that are being looked up.
    pub jumps: usize,
    rows: Derived<(u32, Revision), Vec<Node>>,
    pub cursor: Cursor,
    /// The row that the user chose. The cursor returns to it whenever a change of query lets it.
    anchor: Option<Node>,
    /// Whether the subject was reached by a jump or a link, and so stays even if it is not in the list.
    detached: bool,
    pub marked: BTreeSet<Node>,
    pub focus: Scope,
    pub details: details::State,
    /// Cells for the longest id, going by a sample.
    pub id_width: usize,
}

impl State {
    pub fn new(desk: &Desk) -> Self {
        let ids = desk
            .data()
            .nodes()
            .rev()
            .step_by(desk.data().node_count().div_ceil(500))
            .map(|node| desk.data().id(node));
        Self {
            query: Query { all: !desk.scoring().has_model(), ..Query::default() },
            filter_text: String::new(),
            asked: 1,
            listed: 0,
            jumps: 0,
            rows: Derived::default(),
            cursor: Cursor::default(),
            anchor: None,
            detached: false,
            marked: BTreeSet::new(),
            focus: Scope::Rows,
            details: details::State::default(),
            id_width: ids.map(unicode_width::UnicodeWidthStr::width).max().unwrap_or(0).max(4),
        }
    }

    fn rows(&self) -> &[Node] {
        self.rows.latest().map_or(&[], Vec::as_slice)
    }

    pub fn has_listed(&self) -> bool {
        self.rows.latest().is_some()
    }

    /// Whether there is no row, and no subject that was reached some other way.
    pub fn shows_nothing(&self) -> bool {
        self.rows().is_empty() && !self.detached
    }

    pub fn row_under_cursor(&self) -> Option<Node> {
        self.rows().get(self.cursor.at).copied()
    }

    /// Back to the list and to the overview, from which the next case begins.
    pub fn leave_details(&mut self) {
        if std::mem::replace(&mut self.focus, Scope::Rows) == Scope::Details {
            self.details.tab = details::Tab::Case;
        }
    }

    pub fn has_next(&self) -> bool {
        self.cursor.at + 1 < self.rows().len()
    }

    /// Moves the cursor to a node, if it is listed.
    pub fn point_at(&mut self, node: Node) {
        let place = self.rows().iter().position(|&row| row == node);
        (self.anchor, self.detached, self.cursor.at) = (Some(node), true, place.unwrap_or(self.cursor.at));
    }

    fn change(&mut self, change: impl FnOnce(&mut Query)) {
        change(&mut self.query);
        (self.asked, self.detached) = (self.asked + 1, false);
    }

    /// As `change`, and the list begins at its top.
    fn reorder(&mut self, change: impl FnOnce(&mut Query)) {
        self.change(change);
        (self.anchor, self.cursor.at) = (None, 0);
    }

    pub fn set_filter(&mut self, text: &str, desk: &Desk) -> Result<(), Mistake> {
        let filter = Filter::parse(text, desk)?;
        if text.trim() != self.filter_text {
            self.filter_text = text.trim().to_owned();
            self.anchor = self.anchor.or(self.row_under_cursor());
            self.change(|query| query.filter = filter);
            self.cursor.at = 0;
        }
        Ok(())
    }

    /// Lists all rows that pass a filter.
    pub fn list(&mut self, filter: &str, desk: &Desk) -> Result<(), Mistake> {
        self.set_filter(filter, desk)?;
        self.change(|query| (query.all, query.by_ring) = (true, false));
        self.focus = Scope::Rows;
        Ok(())
    }

    /// For the first model: the flagged rows, from the top.
    pub fn start_over(&mut self) {
        self.reorder(|query| query.all = query.sort == Column::Useful);
    }

    /// Whether the subject may be about to change, since a jump or a new list is on its way.
    pub fn is_in_flux(&self) -> bool {
        self.jumps > 0 || (self.listed != self.asked && !self.detached)
    }
}

pub fn refresh(app: &mut App) {
    let State { rows, query, asked, .. } = &mut app.queue;
    let arrived = rows.want((*asked, app.revision), &app.jobs, || {
        let query = query.clone();
        with(&app.desk, move |desk| Ok(query.rows(desk)))
    });
    if arrived {
        let queue = &mut app.queue;
        queue.listed = queue.asked;
        let place = queue.anchor.and_then(|anchor| queue.rows().iter().position(|&row| row == anchor));
        queue.cursor.at = place.unwrap_or(queue.cursor.at).min(queue.rows().len().saturating_sub(1));
        // The subject must not change under a note that is being typed, or while the graph is about it.
        let is_busy = app.view == View::Graph && app.touched
            || app.prompt.as_ref().is_some_and(|prompt| prompt.is_about_subject());
        if let Some(node) = queue.row_under_cursor().filter(|_| !queue.detached && !is_busy) {
            app.select(node);
        }
    }
}

pub fn jump_to(app: &mut App, node: Node) {
    if !app.queue.rows().contains(&node) {
        app.say("That one is not in this list, which stays as it is; [ goes back");
    }
    app.visit(node);
    if !matches!(app.view, View::Graph | View::Scores) {
        app.view = View::Queue;
    }
}

fn select_row(app: &mut App) {
    if let Some(node) = app.queue.row_under_cursor() {
        (app.queue.anchor, app.queue.detached) = (Some(node), false);
        app.select(node);
    }
}

pub fn act(app: &mut App, action: Action) {
    let (length, queue) = (app.queue.rows().len(), &mut app.queue);
    match action {
        Action::Point(Scope::Rows, Some(row))
            if row == queue.cursor.at
                && queue.row_under_cursor() == Some(app.subject)
                && queue.focus == Scope::Rows =>
        {
            app.view = View::Graph
        }
        Action::Point(Scope::Rows, row) => {
            (queue.focus, queue.cursor.at) = (Scope::Rows, row.unwrap_or(queue.cursor.at));
            row.into_iter().for_each(|_| select_row(app));
        }
        Action::NextPane if queue.focus == Scope::Rows => details::focus(app),
        Action::NextPane => queue.focus = Scope::Rows,
        Action::Cancel if queue.focus == Scope::Details => queue.leave_details(),
        Action::Cancel if !queue.marked.is_empty() => queue.marked.clear(),
        Action::Cancel => _ = queue.set_filter("", &app.desk),
        Action::Filter => prompt::open(app, Purpose::Filter),
        Action::Sort => prompt::open(app, Purpose::Column),
        Action::SortBy(column) if column != queue.query.sort => queue.reorder(|query| query.sort_by(column)),
        Action::SortBy(_) | Action::Reverse => queue.reorder(|query| query.descending = !query.descending),
        Action::ToggleAll => queue.change(|query| query.all = !query.all),
        Action::GroupRings => queue.change(|query| query.by_ring = !query.by_ring),
        Action::ReviewNext => queue.reorder(|query| {
            query.all = query.sort != Column::Useful || !app.desk.scoring().has_model();
            query.sort_by(if query.sort == Column::Useful { Column::Score } else { Column::Useful });
        }),
        Action::MarkRing => {
            match app.desk.rings_if_ready().map_or(&[][..], |rings| rings.members(app.subject)) {
                [] => app.say("This one is in no ring of flags"),
                members => {
                    queue.marked.extend(members);
                    app.say(format!(
                        "Marked the {} of the ring; f, c, x or n covers them all, and Esc unmarks",
                        count(members.len())
                    ));
                }
            }
        }
        Action::Mark => {
            if let Some(node) = queue.row_under_cursor().filter(|node| !queue.marked.remove(node)) {
                queue.marked.insert(node);
            }
            act(app, Action::Move(Motion::Down));
        }
        Action::Move(motion) if queue.focus == Scope::Rows => {
            queue.cursor.go(motion, length);
            select_row(app);
        }
        Action::Open if queue.focus == Scope::Rows => app.view = View::Graph,
        _ => details::act(app, action),
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let list_width = match area.width {
        ..100 if app.queue.focus == Scope::Details => 0,
        ..100 => area.width.min(40),
        wide => (wide * 46 / 100).min(100),
    };
    let [left, right] = Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(area);
    list::draw(app, canvas, left);
    details::draw(app, canvas, right);
}
