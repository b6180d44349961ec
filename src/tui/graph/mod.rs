//! The selection's neighbourhood: as a BFS tree, and drawn as a flow.

pub mod flow;
mod tree;

use std::cell::Cell;

use hashbrown::HashMap;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::action::{Action, Motion, Scope, View};
use super::app::{App, Revision, with};
use super::jobs::Derived;
use super::queue;
use super::theme::{FAINT, STRONG};
use super::widgets::Canvas;
use crate::graph::{Direction, Node};
use crate::investigate::flow::{Content, Flow, Framing};
use crate::text::{counted, cut, cut_middle};

const MOST_HOPS: usize = 5;
const TWO_HOPS_FIT: u16 = 97;
/// From this width the tree and the flow stand side by side.
const BOTH_FIT: u16 = 120;

pub struct State {
    pub focus: Scope,
    tree: tree::State,
    direction: Direction,
    relation: Option<usize>,
    /// `None` leaves it to the room that there is.
    hops: Option<usize>,
    flow: Derived<(Node, Revision, Framing), Flow>,
    /// As last drawn.
    flow_area: Cell<Rect>,
    item: usize,
    skipped: HashMap<(Node, Direction), usize>,
    /// The node that `item` and `skipped` belong to.
    centre: Option<Node>,
}

impl Default for State {
    fn default() -> Self {
        Self {
            focus: Scope::Tree,
            tree: tree::State::default(),
            direction: Direction::Downstream,
            relation: None,
            hops: None,
            flow: Derived::default(),
            flow_area: Cell::default(),
            item: 0,
            skipped: HashMap::new(),
            centre: None,
        }
    }
}

impl State {
    pub fn hops(&self) -> usize {
        self.hops.unwrap_or(if (1..TWO_HOPS_FIT).contains(&self.flow_area.get().width) { 1 } else { 2 })
    }

    fn flow(&self) -> Option<&Flow> {
        self.flow.latest().filter(|flow| flow.node(0) == self.centre)
    }

    pub fn link_under_cursor(&self, subject: Node) -> Option<(Node, Node)> {
        match self.focus {
            // Keys can come faster than frames, and then the picture is still of the last subject.
            _ if self.centre != Some(subject) => None,
            Scope::Tree => self.tree.link_under_cursor(),
            _ => self
                .flow()
                .and_then(|flow| flow.node(self.item).zip(flow.node(flow.items.get(self.item)?.parent))),
        }
    }
}

pub fn refresh(app: &mut App) {
    let (graph, node) = (&mut app.graph, app.subject);
    if graph.centre.replace(node) != Some(node) {
        (graph.item, graph.skipped) = (0, HashMap::new());
    }
    let framing = Framing {
        hops: graph.hops(),
        rows: graph.flow_area.get().height.into(),
        relation: graph.relation,
        skipped: graph.skipped.clone(),
    };
    let pointed_at =
        graph.flow().and_then(|flow| flow.items.get(graph.item)).map(|item| (item.content, item.column));
    if framing.rows > 0
        && graph.flow.want((node, app.revision, framing.clone()), &app.jobs, || {
            with(&app.desk, move |desk| Ok(Flow::new(desk, node, &framing)))
        })
    {
        // The cursor stays with its node when a verdict or a wider view moves it.
        let same = graph.flow().and_then(|flow| {
            flow.items.iter().position(|item| Some((item.content, item.column)) == pointed_at)
        });
        graph.item = same.unwrap_or(graph.item).min(graph.flow().map_or(0, |flow| flow.items.len() - 1));
    }
    tree::refresh(app);
}

pub fn act(app: &mut App, action: Action) {
    let (graph, relations) = (&mut app.graph, app.desk.data().relations.len());
    match action {
        Action::Cancel => app.view = View::Queue,
        Action::NextPane => graph.focus = if graph.focus == Scope::Tree { Scope::Flow } else { Scope::Tree },
        Action::TurnAround => (graph.direction, graph.focus) = (graph.direction.reversed(), Scope::Tree),
        Action::Hops(step) => {
            (graph.hops, graph.focus) =
                (Some(graph.hops().saturating_add_signed(step.into()).clamp(1, MOST_HOPS)), Scope::Flow)
        }
        Action::NextRelation if relations == 0 => app.say("This data has only one relation"),
        Action::NextRelation => {
            graph.relation =
                Some(graph.relation.map_or(0, |relation| relation + 1)).filter(|&next| next < relations)
        }
        Action::Point(pane, None) => graph.focus = pane,
        Action::Point(Scope::Flow, Some(item)) if graph.focus == Scope::Flow && graph.item == item => {
            open(app)
        }
        Action::Point(Scope::Flow, Some(item)) => (graph.focus, graph.item) = (Scope::Flow, item),
        Action::Open => open(app),
        Action::Point(..) => tree::act(app, action),
        _ if graph.focus == Scope::Tree => tree::act(app, action),
        _ => graph.item = graph.flow().and_then(|flow| step(flow, graph.item, action)).unwrap_or(graph.item),
    }
}

/// Moves to the node under the cursor, or turns a fold's page.
fn open(app: &mut App) {
    if let Some((node, _)) = app.link_in_hand() {
        return app.visit(node);
    }
    let graph = &mut app.graph;
    let Some((flow, item)) = graph
        .flow()
        .filter(|_| graph.focus == Scope::Flow)
        .and_then(|flow| Some((flow, flow.items.get(graph.item)?)))
    else {
        return;
    };
    if let (Content::Fold(folded), Some(parent)) = (item.content, flow.node(item.parent)) {
        let shown = flow
            .items
            .iter()
            .filter(|other| other.parent == item.parent && other.column == item.column)
            .count()
            - 1;
        let side = item.direction();
        let skipped = graph.skipped.entry((parent, side)).or_default();
        *skipped = Some(*skipped + shown).filter(|&next| next < folded + shown).unwrap_or(0);
    }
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

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let tree_width = match (area.width >= BOTH_FIT, app.graph.focus) {
        (true, _) => (area.width * 31 / 100).min(64),
        (false, Scope::Tree) => area.width,
        (false, _) => 0,
    };
    let [left, right] = Layout::horizontal([Constraint::Length(tree_width), Constraint::Fill(1)]).areas(area);
    if !left.is_empty() {
        tree::draw(app, canvas, left, right.is_empty());
    }
    let trace_height = if area.width >= BOTH_FIT && area.height >= 40 { 11 } else { 0 };
    let [flow, trace] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(trace_height)]).areas(right);
    if !flow.is_empty() {
        draw_flow(app, canvas, flow);
    }
    draw_trace(app, canvas, trace);
}

fn draw_trace(app: &App, canvas: &mut Canvas, area: Rect) {
    let inner = canvas.panel(area, Line::styled("Trace", STRONG), None, false);
    canvas.footnote(area, Line::styled("t walks these paths", FAINT));
    let sides = app.trace_of_subject().map_or(&[][..], |trace| &trace.sides);
    for (side, &half) in sides
        .iter()
        .zip(Layout::horizontal(sides.iter().map(|_| Constraint::Fill(1))).spacing(2).split(inner).iter())
    {
        canvas.lines(
            half,
            queue::paths_to_fraud(app, side, half.width.into()).into_iter().map(|entry| entry.line),
        );
    }
}

fn relation_name(app: &App) -> String {
    app.graph
        .relation
        .map(|relation| format!(" · only {}", cut(&app.desk.data().relations[relation].name, 20)))
        .unwrap_or_default()
}

fn draw_flow(app: &App, canvas: &mut Canvas, area: Rect) {
    let (graph, data, focused) = (&app.graph, app.desk.data(), app.graph.focus == Scope::Flow);
    let title = Span::styled(format!("Flow around {}", cut_middle(data.id(app.subject), 44)), STRONG);
    let inner = canvas.panel(
        area,
        Line::from(vec![
            title,
            Span::styled(format!(" · {}{}", counted(graph.hops(), "hop"), relation_name(app)), FAINT),
        ]),
        Some(Scope::Flow),
        focused,
    );
    canvas.footnote(area, Line::styled("▲ fraud  ■ honest  ○ unknown  ↺ cycle", FAINT));
    let [top, picture, caption] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)]).areas(inner);
    canvas.line(top, queue::what_if_line(app).unwrap_or_else(|| queue::shapes_line(app)));
    graph.flow_area.set(picture);
    let Some(flow) = graph.flow() else { return };
    flow::draw(app, canvas, picture, flow, Some((graph.item, focused)));

    let text = match flow.items.get(graph.item).map(|item| item.content) {
        Some(Content::Node(node)) => {
            let links = [data.graph.incoming(), data.graph.outgoing()].map(|side| side.of(node).len());
            let links = if data.graph.is_undirected() {
                counted(links[0], "neighbour")
            } else {
                format!("{} in, {} out", links[0], links[1])
            };
            let attention = app
                .explanation
                .fresh()
                .and_then(|found| found.attention_on(node))
                .map(|text| format!(" · {text}"));
            format!(
                "{} · {} · {links}{}",
                cut_middle(data.id(node), 44),
                app.desk.standing(node),
                attention.unwrap_or_default()
            )
        }
        _ => "Enter shows the next of these".to_owned(),
    };
    canvas.line(caption, Line::styled(text, FAINT));
}
