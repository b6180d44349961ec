//! A gallery of each class's BFS trees, and two trees side by side.

use std::cell::Cell;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::choice::Stamp;
use super::legend::class_span;
use super::sketch::Sketch;
use crate::graph::walk::BfsTree;
use crate::graph::{Direction, Node};
use crate::investigate::Investigation;
use crate::investigate::by_class::Class;
use crate::investigate::by_class::trees::{MOST_NODES, TreeSample, WORTH_SEEING, graph_for_trees};
use crate::investigate::trace::side_name;
use crate::session::Renumbering;
use crate::text::{count, share};
use crate::tui::action::{Action, Motion, View};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::with;
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::widgets::Canvas;

const CARD_WIDTH: u16 = 26;
/// From this height the gallery and the pair both fit.
const BOTH_FIT: u16 = 40;

/// One class's row of the gallery.
struct Shelf {
    class: Class,
    members: usize,
    singles: usize,
    sketches: Vec<Sketch>,
}

impl Shelf {
    fn all(investigation: &Investigation, direction: Direction, cards: usize, seed: u64) -> Vec<Self> {
        let Some(graph) = graph_for_trees(investigation.data()) else { return Vec::new() };
        let shelf = |TreeSample { class, members, singles, trees }| {
            let sketches = trees.iter().map(|tree| Sketch::new(investigation, tree)).collect();
            Self { class, members, singles, sketches }
        };
        TreeSample::draw(investigation, graph.towards(direction), cards, seed)
            .into_iter()
            .map(shelf)
            .collect()
    }
}

#[derive(Default)]
pub struct TreesPage {
    seed: u64,
    /// By the seed, the direction and the number of cards.
    gallery: Derived<(u64, Direction, usize, Stamp), Vec<Shelf>>,
    /// The one that the others are set beside.
    reference: Derived<(Node, Direction, Stamp), Option<Sketch>>,
    /// Its root, unless that is the subject.
    pinned: Option<Node>,
    row: usize,
    column: usize,
    shows_pair: bool,
    /// As many as fitted in a row when last drawn.
    cards: Cell<usize>,
}

impl TreesPage {
    pub fn renumber(&mut self, renumbering: &Renumbering) {
        self.gallery = Derived::default();
        self.reference = Derived::default();
        self.pinned = self.pinned.and_then(|node| renumbering.node(node));
    }

    /// The cursor's card in this row.
    fn card_in(&self, row: usize) -> Option<&Sketch> {
        let shelves = self.gallery.latest()?;
        let sketches = &shelves.get(row).or(shelves.last())?.sketches;
        sketches.get(self.column).or(sketches.last())
    }

    fn chosen(&self) -> Option<&Sketch> {
        self.card_in(self.row)
    }

    fn opposite(&self) -> Option<&Sketch> {
        self.card_in(1 - self.row)
    }

    pub fn act(&mut self, action: Action) -> Option<Message> {
        match action {
            Action::Cancel => return Some(Message::Show(View::Queue)),
            Action::Pick(card) if card != 2 * self.column + self.row => {
                self.row = card % 2;
                self.column = card / 2;
            }
            Action::Open | Action::Pick(_) => {
                return Some(Message::VisitIn(View::Graph, self.chosen()?.root));
            }
            Action::Left => self.column = self.column.saturating_sub(1),
            Action::Right => self.column = (self.column + 1).min(self.cards.get().saturating_sub(1)),
            Action::Move(Motion::Up | Motion::PageUp | Motion::First) => self.row = 0,
            Action::Move(_) => self.row = 1,
            Action::Mark => self.pinned = Some(self.chosen()?.root).filter(|&root| Some(root) != self.pinned),
            Action::Compare => self.shows_pair = !self.shows_pair,
            Action::Resample => self.seed += 1,
            _ => {}
        }
        None
    }

    pub fn update(&mut self, direction: Direction, cx: &Context, jobs: &Jobs) {
        let seed = self.seed;
        let cards = self.cards.get();
        let root = self.pinned.unwrap_or(cx.subject());
        self.reference.want((root, direction, Stamp::of(cx)), jobs, || {
            with(cx.investigation, move |investigation| {
                let graph = graph_for_trees(investigation.data());
                let tree = graph.map(|graph| BfsTree::of_at_most(graph.towards(direction), root, MOST_NODES));
                Ok(tree.map(|tree| Sketch::new(investigation, &tree)))
            })
        });
        if cards > 0 {
            self.gallery.want((seed, direction, cards, Stamp::of(cx)), jobs, || {
                with(cx.investigation, move |investigation| {
                    Ok(Shelf::all(investigation, direction, cards, seed))
                })
            });
        }
    }

    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        self.cards.set((area.width / CARD_WIDTH).max(1).into());
        if self.shows_pair {
            self.draw_pair(cx, canvas, area);
        } else if area.height >= BOTH_FIT {
            let [gallery, pair] = Layout::vertical([Constraint::Fill(5), Constraint::Fill(3)]).areas(area);
            self.draw_gallery(cx, canvas, gallery);
            self.draw_pair(cx, canvas, pair);
        } else {
            self.draw_gallery(cx, canvas, area);
        }
    }

    fn draw_gallery(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let Some((shelves, &(_, direction, ..))) = self.gallery.latest().zip(self.gallery.latest_key())
        else {
            return canvas.placeholder(area, "Building the trees…");
        };
        let places = Layout::vertical(shelves.iter().map(|_| Constraint::Fill(1))).split(area);
        for (row, (shelf, &place)) in shelves.iter().zip(places.iter()).enumerate() {
            let singles = format!(
                ", {}: {} of {} ({}) are single nodes",
                side_name(cx.data(), direction).to_lowercase(),
                count(shelf.singles),
                count(shelf.members),
                share(shelf.singles as f64 / shelf.members as f64)
            );
            let mut heading =
                Line::from(vec![" ".into(), class_span(cx, shelf.class).patch_style(STRONG), singles.into()]);
            let long =
                format!(". These are drawn at random, from {WORTH_SEEING} nodes up where there are enough");
            let fitting = [long, ". Of the rest:".to_owned()]
                .into_iter()
                .find(|remark| heading.width() + remark.len() <= place.width.into());
            heading.extend(
                fitting.filter(|_| !shelf.sketches.is_empty()).map(|remark| Span::styled(remark, FAINT)),
            );
            let place = canvas.lines(place, [heading]);
            if shelf.sketches.is_empty() {
                canvas.placeholder(place, "There is no tree to draw. Press d for the other direction.");
            }
            self.draw_cards(cx, canvas, place, row, &shelf.sketches);
        }
    }

    fn draw_cards(&self, cx: &Context, canvas: &mut Canvas, area: Rect, row: usize, sketches: &[Sketch]) {
        let places = Layout::horizontal((0..self.cards.get()).map(|_| Constraint::Fill(1))).split(area);
        for (column, (sketch, &card)) in sketches.iter().zip(places.iter()).enumerate() {
            let is_chosen = self.chosen().is_some_and(|chosen| chosen.root == sketch.root);
            let inner = canvas.panel(card, sketch.title(cx, card.width), None, is_chosen);
            if is_chosen {
                canvas.highlight(
                    Rect { x: card.x + 1, width: card.width.saturating_sub(2), height: 1, ..card },
                    true,
                );
            }
            canvas.footnote(card, sketch.caption());
            canvas.targets.push((card, Action::Pick(2 * column + row)));
            sketch.draw(cx, canvas, inner, sketch.drawn_depth);
        }
    }

    fn draw_pair(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let (reference, role) = match self.reference.latest().and_then(Option::as_ref) {
            sketch if self.pinned.is_some() => (sketch, "pinned; space unpins it"),
            Some(sketch) if sketch.size == 1 && self.opposite().is_some() => {
                (self.opposite(), "the selection has no tree")
            }
            sketch => (sketch, "the selection"),
        };
        let pair = [reference, self.chosen()];
        let roles = [role, "from the gallery"];
        let depth = pair.iter().flatten().map(|sketch| sketch.drawn_depth).max().unwrap_or(0);
        let halves = Layout::horizontal([Constraint::Fill(1); 2]).areas::<2>(area);
        for ((sketch, role), half) in pair.into_iter().zip(roles).zip(halves) {
            let inner = canvas.panel(
                half,
                sketch.map(|sketch| sketch.title(cx, half.width)).unwrap_or_default(),
                None,
                false,
            );
            canvas.footnote(half, Line::styled(role, FAINT));
            if let Some(sketch) = sketch {
                let picture = canvas.lines(inner, sketch.figures(cx));
                // Both share one scale, unless that would flatten the shallower.
                let legible = sketch.drawn_depth.max(usize::from(picture.height) / 2);
                sketch.draw(cx, canvas, picture, depth.min(legible));
            }
        }
    }
}
