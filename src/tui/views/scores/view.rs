//! The pages, and which of them is shown.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::choice::{ColumnChoice, Stamp};
use super::histogram_page::HistogramPage;
use super::scatter_page::ScatterPage;
use super::shapes_page::ShapesPage;
use super::sketch::Sketch;
use super::trees_page::TreesPage;
use crate::graph::Direction;
use crate::investigate::Investigation;
use crate::investigate::by_class::trees::graph_for_trees;
use crate::session::Renumbering;
use crate::tui::action::{Action, Axis, Scope, ScoresPage};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::with;
use crate::tui::theme::{FAINT, HEADING, WARNING};
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;

/// Each with its name and its keys. The last two need trees.
const PAGES: [(ScoresPage, &str, Scope); 4] = [
    (ScoresPage::Histogram, "Histogram", Scope::Histogram),
    (ScoresPage::Scatter, "Scatter", Scope::Scatter),
    (ScoresPage::Shapes, "Shapes", Scope::Shapes),
    (ScoresPage::Trees, "Trees", Scope::Trees),
];

pub struct ScoresView {
    /// The one that was asked for, which the data may lack.
    pub wanted: ScoresPage,
    choice: ColumnChoice,
    direction: Direction,
    has_trees: Derived<Stamp, bool>,
    histogram: HistogramPage,
    scatter: ScatterPage,
    shapes: ShapesPage,
    trees: TreesPage,
}

impl ScoresView {
    pub fn new(investigation: &Investigation) -> Self {
        Self {
            wanted: ScoresPage::Histogram,
            choice: ColumnChoice::new(investigation),
            direction: Direction::Downstream,
            has_trees: Derived::default(),
            histogram: HistogramPage::default(),
            scatter: ScatterPage::default(),
            shapes: ShapesPage::default(),
            trees: TreesPage::default(),
        }
    }

    pub fn renumber(&mut self, renumbering: &Renumbering, old: &Investigation, new: &Investigation) {
        self.trees.renumber(renumbering);
        let [before, now] =
            [old, new].map(|own| (&own.data().features.names, own.data().has_links(), own.data().row_kind()));
        if before != now {
            self.choice = self.choice.carried_over(old, new);
            self.histogram = HistogramPage::default();
            self.scatter = ScatterPage::default();
        }
    }

    fn pages(&self) -> &'static [(ScoresPage, &'static str, Scope)] {
        if self.has_trees.latest() == Some(&false) { &PAGES[..2] } else { &PAGES }
    }

    /// The place in `PAGES` of the one that is shown.
    fn place(&self) -> usize {
        self.pages().iter().position(|(page, ..)| *page == self.wanted).unwrap_or(0)
    }

    fn page(&self) -> ScoresPage {
        PAGES[self.place()].0
    }

    /// Beside the names of the pages.
    fn remark(&self, cx: &Context) -> Line<'static> {
        let is_of_transfers = cx.data().transfer_ledger().is_some();
        match self.page() {
            page if page != self.wanted => {
                let reason = match is_of_transfers {
                    true if cx.data().has_links() => "no money that came in is paid on",
                    true => "a ledger so large has no links",
                    false => "the rows have no links",
                };
                Line::styled(format!("No trees: {reason} "), WARNING)
            }
            ScoresPage::Trees => Sketch::legend(cx),
            ScoresPage::Shapes if is_of_transfers => {
                Line::styled("of all rows, along links of money ", FAINT)
            }
            ScoresPage::Shapes => Line::styled("of all rows ", FAINT),
            ScoresPage::Histogram | ScoresPage::Scatter => Line::default(),
        }
    }
}

impl Component for ScoresView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Scores, PAGES[self.place()].2]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        let page = self.page();
        let choice = &mut self.choice;
        match (action, page) {
            (Action::NextPane, _) => self.wanted = PAGES[(self.place() + 1) % self.pages().len()].0,
            (Action::TurnAround, _) => self.direction = self.direction.reversed(),
            (_, ScoresPage::Histogram) => {
                return self.histogram.act(action, choice, cx).or_else(|| choice.act(action, cx));
            }
            (Action::ChooseColumn(_) | Action::Plot(Axis::X, _), ScoresPage::Scatter) => {
                return choice.act(action, cx);
            }
            (Action::ToggleAll, ScoresPage::Scatter) => {
                self.scatter.keep_columns(choice);
                return choice.act(action, cx);
            }
            (_, ScoresPage::Scatter) => return self.scatter.act(action, choice, cx),
            (_, ScoresPage::Shapes) => {}
            (_, ScoresPage::Trees) => return self.trees.act(action),
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        self.has_trees.want(Stamp::of(cx), jobs, || {
            with(cx.investigation, |investigation| Ok(graph_for_trees(investigation.data()).is_some()))
        });
        if matches!(self.page(), ScoresPage::Histogram | ScoresPage::Scatter) {
            self.choice.update(cx, jobs);
        }
        match self.page() {
            ScoresPage::Histogram => self.histogram.update(&self.choice, cx, jobs),
            ScoresPage::Scatter => self.scatter.update(&self.choice, cx, jobs),
            ScoresPage::Shapes => self.shapes.update(self.direction, cx, jobs),
            ScoresPage::Trees => self.trees.update(self.direction, cx, jobs),
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let below = canvas.lines(area, [self.remark(cx).right_aligned()]);
        let tab = |&(page, name, _): &(ScoresPage, &str, Scope)| {
            let text = match page == self.page() {
                true => Span::styled(format!(" ▸{name}"), HEADING),
                false => Span::styled(format!("  {name}"), FAINT),
            };
            (text, Action::ShowPage(page))
        };
        canvas.buttons(area, self.pages().iter().map(tab));
        match self.page() {
            ScoresPage::Histogram => self.histogram.draw(&self.choice, cx, canvas, below),
            ScoresPage::Scatter => self.scatter.draw(&self.choice, cx, canvas, below),
            ScoresPage::Shapes => self.shapes.draw(self.direction, cx, canvas, below),
            ScoresPage::Trees => self.trees.draw(cx, canvas, below),
        }
    }
}
