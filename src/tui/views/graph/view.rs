//! The graph view's keys, and how its panes share the screen.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::entity_tree::EntityTree;
use super::focus::Focus;
use super::picture_pane::PicturePane;
use super::tree_pane::TreePane;
use crate::data::EntityValue;
use crate::graph::{Direction, Node};
use crate::investigate::around::{Branch, DrawnKind, GraphFilter, GraphReader, Summary, Thing};
use crate::investigate::ledger_item::LedgerItem;
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::{Message, PromptPurpose};
use crate::tui::selection::with;
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::views::component::Component;
use crate::tui::views::parts::things;
use crate::tui::views::parts::trace::paths_to_fraud;
use crate::tui::widgets::Canvas;

/// From this width the tree and the drawing stand side by side.
const BOTH_FIT: u16 = 120;

pub struct GraphView {
    pane: Scope,
    focus: Focus,
    /// A graph has the first tree, and a ledger the second.
    tree: TreePane,
    entities: EntityTree,
    picture: PicturePane,
    /// An entity that is to become the centre, and the search for it.
    coming: Option<EntityValue>,
    found: Derived<EntityValue, Option<Thing>>,
}

impl Default for GraphView {
    fn default() -> Self {
        Self {
            pane: Scope::Tree,
            focus: Focus::default(),
            tree: TreePane::default(),
            entities: EntityTree::default(),
            picture: PicturePane::default(),
            coming: None,
            found: Derived::default(),
        }
    }
}

impl GraphView {
    pub fn hops(&self) -> usize {
        self.picture.hops()
    }

    pub fn forget_nodes(&mut self) {
        let mut focus = Focus::default();
        focus.period = std::mem::take(&mut self.focus.period);
        focus.filter = GraphFilter { relation: None, ..std::mem::take(&mut self.focus.filter) };
        self.focus = focus;
        self.tree.forget_nodes();
        self.entities = EntityTree::default();
        self.found = Derived::default();
        self.picture.forget_nodes();
    }

    pub fn centre_on_subject(&mut self) {
        self.focus.return_to_subject();
    }

    pub fn centre_on(&mut self, entity: EntityValue) {
        self.focus.leave_connection();
        self.coming = Some(entity);
    }

    pub fn connect(&mut self, ends: [Thing; 2]) {
        self.focus.marks = ends.to_vec();
        self.pane = Scope::Drawing;
    }

    pub fn set_period(&mut self, text: String, period: Option<std::ops::Range<f64>>) {
        self.focus.period = text;
        self.focus.filter.period = period;
    }

    /// Goes back or forth among the entities that were visited from the subject. False if there is none to go to.
    pub fn travel(&mut self, backwards: bool) -> bool {
        self.focus.travel(backwards)
    }

    /// All branches of the focused pane, and the one under its cursor. A graph's tree has none.
    fn in_hand(&self, cx: &Context) -> Option<(&[Branch], usize)> {
        let found =
            if self.pane == Scope::Drawing { self.picture.in_hand() } else { self.entities.in_hand() };
        // Keys can come faster than frames, and they must not act on the last centre's branches.
        found.filter(|(all, _)| {
            self.focus.connected().is_some() || all[0].thing() == Some(self.focus.centre(cx))
        })
    }

    fn summary_in_hand(&self, cx: &Context) -> Option<&Summary> {
        self.in_hand(cx).and_then(|(all, at)| all[at].summary())
    }

    /// `None` on a fold.
    fn thing_in_hand(&self, cx: &Context) -> Option<Thing> {
        match self.in_hand(cx) {
            Some((all, at)) => all[at].thing(),
            None if self.shows_graph_tree(cx) => {
                Some(Thing::Row(self.tree.link_under_cursor(cx).map_or(cx.subject(), |(node, _)| node)))
            }
            None => Some(self.focus.centre(cx)),
        }
    }

    fn shows_graph_tree(&self, cx: &Context) -> bool {
        self.pane == Scope::Tree && cx.data().ledger().is_none()
    }

    fn go_to(&mut self, thing: Thing, cx: &Context) -> Option<Message> {
        self.focus.leave_connection();
        match thing.node(cx.data()) {
            Some(node) if node != cx.subject() => return Some(Message::Visit(node)),
            _ => self.focus.go_to(thing, cx),
        }
        None
    }

    fn choose_kinds(&self, cx: &Context) -> Message {
        let choice = |(place, kind): (usize, &DrawnKind)| {
            let verb = if self.focus.filter.shows_kind(place, kind) { "Hide" } else { "Show" };
            (format!("{verb} {}", kind.noun), Message::Act(Action::Pick(place)))
        };
        match things::drawn_kinds(cx) {
            [] => Message::Say("This data names no entities beside its parties".to_owned()),
            kinds => Message::Choose("Kinds of entity", kinds.iter().enumerate().map(choice).collect()),
        }
    }

    fn turn_around(&mut self, cx: &Context) {
        if cx.data().ledger().is_none() {
            self.pane = Scope::Tree;
            return self.tree.turn_around(cx);
        }
        self.focus.filter.direction = match self.focus.filter.direction {
            None => Some(Direction::Downstream),
            Some(Direction::Downstream) => Some(Direction::Upstream),
            Some(Direction::Upstream) => None,
        };
    }

    fn take_in_coming(&mut self, cx: &Context, jobs: &Jobs) {
        let Some(entity) = self.coming.clone() else { return };
        self.found.want(entity.clone(), jobs, || {
            with(cx.investigation, move |investigation| {
                Ok(GraphReader::new(investigation, &GraphFilter::default()).thing_for(&entity))
            })
        });
        if let Some(found) = self.found.result() {
            found.iter().flatten().for_each(|&thing| self.focus.go_to(thing, cx));
            self.coming = None;
        }
    }
}

impl Component for GraphView {
    fn scopes(&self) -> Vec<Scope> {
        vec![self.pane, Scope::Graph, Scope::Alert]
    }

    fn is_in_flux(&self) -> bool {
        self.coming.is_some()
            || if self.pane == Scope::Tree { self.entities.is_waiting() } else { self.picture.is_waiting() }
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        match (action, self.thing_in_hand(cx)) {
            (Action::Cancel, _) if !self.focus.marks.is_empty() => self.focus.marks.clear(),
            (Action::Cancel, _) => return Some(Message::Show(View::Queue)),
            (Action::NextPane, _) => {
                self.pane = if self.pane == Scope::Tree { Scope::Drawing } else { Scope::Tree }
            }
            (Action::TurnAround, _) => self.turn_around(cx),
            (Action::Hops(step), _) => {
                self.picture.widen(step);
                self.pane = Scope::Drawing;
            }
            (Action::NextRelation, _) if Focus::relations(cx).len() < 2 && cx.data().relations.is_empty() => {
                return Some(Message::Say("This data has only one relation".to_owned()));
            }
            (Action::NextRelation, _) => {
                let next = self.focus.filter.relation.map_or(0, |relation| relation + 1);
                self.focus.filter.relation = (next < Focus::relations(cx).len()).then_some(next);
            }
            (Action::ChooseKinds, _) => return Some(self.choose_kinds(cx)),
            (Action::Pick(kind), _) => {
                let filter = &mut self.focus.filter;
                if filter.relation.take().is_none() && !filter.toggled_kinds.remove(&kind) {
                    filter.toggled_kinds.insert(kind);
                }
            }
            (Action::ChoosePeriod, _) if cx.data().ledger().is_none_or(|ledger| ledger.times.is_none()) => {
                return Some(Message::Say("Only a ledger with times has periods".to_owned()));
            }
            (Action::ChoosePeriod, _) => {
                return Some(Message::Ask(PromptPurpose::Period, self.focus.period.clone()));
            }
            (Action::Mark, Some(thing)) => {
                self.focus.toggle_mark(thing);
                match self.focus.marks.len() {
                    1 => {
                        return Some(Message::Say(
                            "Mark a second node to see how the two are connected".to_owned(),
                        ));
                    }
                    2 => self.pane = Scope::Drawing,
                    _ => {}
                }
            }
            (Action::ShowInQueue, Some(thing)) => {
                return match thing.node(cx.data()) {
                    Some(node) => Some(Message::VisitIn(View::Queue, node)),
                    None => Some(Message::ListRows(self.summary_in_hand(cx)?.filter.clone()?)),
                };
            }
            (Action::OpenSender, Some(_)) => return things::opening(cx, self.summary_in_hand(cx)?),
            (Action::Point(pane, place), _) => {
                let had_focus = std::mem::replace(&mut self.pane, pane) == pane;
                let was_there = match pane {
                    Scope::Drawing => self.picture.point_at(place?),
                    _ if self.shows_graph_tree(cx) => self.tree.point_at(place?),
                    _ => self.entities.point_at(place?),
                };
                return (had_focus && was_there).then_some(Message::Act(Action::Open));
            }
            (Action::Open, Some(thing))
                if thing == self.focus.centre(cx) && self.focus.connected().is_none() =>
            {
                return things::opening(cx, self.summary_in_hand(cx)?)
                    .filter(|_| thing.node(cx.data()).is_none());
            }
            (Action::Open, Some(thing)) => return self.go_to(thing, cx),
            _ if self.pane == Scope::Drawing => self.picture.act(action),
            _ if self.shows_graph_tree(cx) => self.tree.act(action, cx),
            _ => self.entities.act(action),
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        self.focus.follow_subject(cx);
        self.take_in_coming(cx, jobs);
        self.picture.update(cx, jobs, &self.focus);
        match cx.data().ledger() {
            Some(_) => self.entities.update(cx, jobs, &self.focus),
            None => self.tree.update(cx, jobs, self.focus.filter.relation),
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let is_ledger = cx.data().ledger().is_some();
        let in_hand = self.in_hand(cx).or(self.picture.in_hand().filter(|_| !is_ledger));
        let [panes, caption] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(1 + u16::from(is_ledger))]).areas(area);
        let beside_border = Rect { x: caption.x + 2, width: caption.width.saturating_sub(2), ..caption };
        let tree_width = match (area.width >= BOTH_FIT && self.focus.connected().is_none(), self.pane) {
            (true, _) => (u32::from(area.width) * if is_ledger { 39 } else { 31 } / 100).min(84) as u16,
            (false, Scope::Tree) => area.width,
            (false, _) => 0,
        };
        let [left, right] =
            Layout::horizontal([Constraint::Length(tree_width), Constraint::Fill(1)]).areas(panes);
        let is_on_tree = self.pane == Scope::Tree;
        if is_ledger && !left.is_empty() {
            self.entities.draw(cx, canvas, left, &self.focus, is_on_tree, right.is_empty());
        } else if !left.is_empty() {
            self.tree.draw(cx, canvas, left, &self.focus.describe(cx), is_on_tree, right.is_empty());
        }
        let trace_height = if !is_ledger && area.width >= BOTH_FIT && area.height >= 40 { 11 } else { 0 };
        let [picture, trace] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(trace_height)]).areas(right);
        if !picture.is_empty() {
            self.picture.draw(cx, canvas, picture, &self.focus, is_on_tree.then(|| self.thing_in_hand(cx)));
        }
        draw_trace(cx, canvas, trace);
        if let Some((all, at)) = in_hand {
            let of_tree = all.iter().position(|branch| branch.thing() == self.thing_in_hand(cx));
            let at = if self.shows_graph_tree(cx) { of_tree } else { Some(at) };
            canvas.lines(beside_border, at.into_iter().flat_map(|at| things::caption(cx, all, at)));
        }
    }

    fn link_in_hand(&self, cx: &Context) -> Option<(Node, Node)> {
        let link = match self.in_hand(cx) {
            Some((all, at)) => {
                all[at].thing()?.node(cx.data()).zip(all[all[at].parent].thing()?.node(cx.data()))
            }
            None => self.tree.link_under_cursor(cx),
        };
        link.filter(|&(node, _)| node != cx.subject())
    }

    fn node_in_hand(&self, cx: &Context) -> Option<Node> {
        self.thing_in_hand(cx)?.node(cx.data())
    }

    fn entity_in_hand(&self, cx: &Context) -> Option<EntityValue> {
        self.summary_in_hand(cx)?.entity.clone()
    }

    fn members_in_hand(&self, cx: &Context) -> Vec<LedgerItem> {
        Vec::from_iter(self.thing_in_hand(cx).and_then(Thing::item))
    }
}

fn draw_trace(cx: &Context, canvas: &mut Canvas, area: Rect) {
    let inner = canvas.panel(area, Line::styled("Trace", STRONG), None, false);
    canvas.footnote(area, Line::styled("t walks these paths", FAINT));
    let sides = cx.selection.trace().map_or(&[][..], |trace| &trace.sides);
    let halves = Layout::horizontal(sides.iter().map(|_| Constraint::Fill(1))).spacing(2).split(inner);
    for (side, &half) in sides.iter().zip(halves.iter()) {
        canvas.lines(half, paths_to_fraud(cx, side, half.width.into()).into_iter().map(|entry| entry.line));
    }
}
