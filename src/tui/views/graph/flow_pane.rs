//! The flow around the subject, and a cursor that walks it.

use std::cell::Cell;

use hashbrown::HashMap;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::data::TransferId;
use crate::graph::{Direction, Node};
use crate::investigate::flow::{Flow, FlowContent, FlowOptions};
use crate::text::{count, counted, printable};
use crate::tui::action::{Action, Motion, Scope};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::{Revision, with};
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::views::parts::flow;
use crate::tui::views::parts::reasons::what_if_line;
use crate::tui::views::parts::trace::shapes_line;
use crate::tui::widgets::Canvas;

const MOST_HOPS: usize = 5;

#[derive(Default)]
pub struct FlowPane {
    /// `None` leaves it to the room that there is.
    hops: Option<usize>,
    flow: Derived<(Node, Revision, FlowOptions), Flow>,
    /// As last drawn.
    area: Cell<Rect>,
    is_narrow: Cell<bool>,
    item: usize,
    skipped: HashMap<(Node, Direction), usize>,
    /// The node that `item` and `skipped` belong to.
    centre: Option<Node>,
}

impl FlowPane {
    pub fn hops(&self) -> usize {
        self.hops.unwrap_or(if self.is_narrow.get() { 1 } else { 2 })
    }

    pub fn widen(&mut self, step: i8) {
        self.hops = Some(self.hops().saturating_add_signed(step.into()).clamp(1, MOST_HOPS));
    }

    pub fn forget_nodes(&mut self) {
        *self = Self {
            hops: self.hops,
            area: self.area.clone(),
            is_narrow: self.is_narrow.clone(),
            ..Self::default()
        };
    }

    /// Keys can come faster than frames, and a picture of the last subject is none.
    fn flow(&self, cx: &Context) -> Option<&Flow> {
        self.flow.latest_if(|(node, ..)| *node == cx.subject() && self.centre == Some(*node))
    }

    pub fn link_under_cursor(&self, cx: &Context) -> Option<(Node, Node)> {
        let flow = self.flow(cx)?;
        flow.node(self.item).zip(flow.node(flow.items.get(self.item)?.parent))
    }

    /// True if the cursor was there already.
    pub fn point_at(&mut self, item: usize) -> bool {
        std::mem::replace(&mut self.item, item) == item
    }

    pub fn update(&mut self, cx: &Context, jobs: &Jobs, relation: Option<usize>) {
        let node = cx.subject();
        if self.centre.replace(node) != Some(node) {
            self.item = 0;
            self.skipped.clear();
        }
        let options = FlowOptions {
            hops: self.hops(),
            rows: self.area.get().height.into(),
            relation,
            skipped: self.skipped.clone(),
        };
        if options.rows == 0 {
            return;
        }
        let pointed_at =
            self.flow(cx).and_then(|flow| flow.items.get(self.item)).map(|item| (item.content, item.column));
        let key = (node, cx.revision, options.clone());
        if self.flow.want(key, jobs, || {
            with(cx.investigation, move |investigation| Ok(Flow::new(investigation, node, &options)))
        }) && let Some(flow) = self.flow(cx)
        {
            // The cursor stays with its node when a verdict, a new row or a wider view moves it.
            let same = flow.items.iter().position(|item| Some((item.content, item.column)) == pointed_at);
            self.item = same.unwrap_or(self.item).min(flow.items.len() - 1);
        }
    }

    pub fn act(&mut self, action: Action, cx: &Context) {
        if action == Action::Open {
            self.turn_page(cx);
        } else if let Some(next) = self.flow(cx).and_then(|flow| step(flow, self.item, action)) {
            self.item = next;
        }
    }

    /// Shows the next of a fold's partners.
    fn turn_page(&mut self, cx: &Context) -> Option<()> {
        let flow = self.flow(cx)?;
        let item = flow.items.get(self.item)?;
        let FlowContent::Fold { partners, .. } = item.content else { return None };
        let shown = flow
            .items
            .iter()
            .skip(1)
            .filter(|other| other.parent == item.parent && other.column == item.column)
            .count()
            - 1;
        let key = (flow.node(item.parent)?, item.direction());
        let skipped = self.skipped.entry(key).or_default();
        *skipped = if *skipped < partners { *skipped + shown } else { 0 };
        Some(())
    }

    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect, relation: &str, focused: bool) {
        let title = Line::from(vec![
            Span::styled(format!("Flow around {}", cx.id(cx.subject(), 44)), STRONG),
            Span::styled(format!(" · {}{relation}", counted(self.hops(), "hop")), FAINT),
        ]);
        let inner = canvas.panel(area, title, Some(Scope::Flow), focused);
        canvas.footnote(area, Line::styled("▲ fraud  ■ honest  ○ unknown  ↺ cycle", FAINT));
        let [top, picture, caption] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)])
                .areas(inner);
        canvas.line(top, what_if_line(cx).unwrap_or_else(|| shapes_line(cx)));
        self.area.set(picture);
        self.is_narrow.set(usize::from(picture.width) < flow::width_for_two_hops(cx));
        let Some(flow) = self.flow(cx) else { return };
        flow::draw(cx, canvas, picture, flow, Some((self.item, focused)));
        let text = match flow.items.get(self.item).map(|item| item.content) {
            Some(FlowContent::Node(node)) => describe(cx, node),
            Some(FlowContent::Fold { partners, frauds }) => {
                format!(
                    "{} more, {} of them known fraud. Enter shows the next of these.",
                    count(partners),
                    count(frauds)
                )
            }
            None => String::new(),
        };
        canvas.line(caption, Line::styled(text, FAINT));
    }
}

fn describe(cx: &Context, node: Node) -> String {
    let data = cx.data();
    let [senders, receivers] = [data.graph.incoming(), data.graph.outgoing()].map(|side| side.of(node).len());
    let about = match data.transfer_ledger() {
        Some(ledger) => printable(&ledger.describe(TransferId::of_node(node))).into_owned(),
        None if data.graph.is_undirected() => counted(senders, "neighbour"),
        None => format!("{} in, {} out", count(senders), count(receivers)),
    };
    let attention = cx.explanation().and_then(|found| found.attention_on(node));
    Vec::from_iter([cx.id(node, 44), cx.investigation.standing(node), about].into_iter().chain(attention))
        .join(" · ")
}

/// The item that an arrow key leads to.
fn step(flow: &Flow, from: usize, action: Action) -> Option<usize> {
    let own = flow.items.get(from)?;
    let column = |column: isize| flow.items.iter().enumerate().filter(move |(_, item)| item.column == column);
    let sideways = |to: isize| {
        let unrelated = |index: usize, parent: usize| index != own.parent && parent != from;
        column(to).min_by_key(|(index, item)| (unrelated(*index, item.parent), item.row.abs_diff(own.row)))
    };
    let found = match action {
        Action::Left => sideways(own.column - 1),
        Action::Right => sideways(own.column + 1),
        Action::Move(Motion::Up) => {
            column(own.column).filter(|(_, item)| item.row < own.row).max_by_key(|(_, item)| item.row)
        }
        Action::Move(Motion::Down) => {
            column(own.column).filter(|(_, item)| item.row > own.row).min_by_key(|(_, item)| item.row)
        }
        Action::Move(Motion::First | Motion::PageUp) => column(own.column).min_by_key(|(_, item)| item.row),
        Action::Move(_) => column(own.column).max_by_key(|(_, item)| item.row),
        _ => None,
    };
    found.map(|(index, _)| index)
}
