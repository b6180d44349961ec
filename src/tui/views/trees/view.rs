//! Which trees are sampled, and which two are compared.

use std::cell::Cell;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::sketch::Sketch;
use crate::data::Label;
use crate::graph::{Direction, Node};
use crate::investigate::trace::side_name;
use crate::investigate::trees::sample;
use crate::session::Renumbering;
use crate::tui::action::{Action, Motion, Scope, View};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::with;
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;

const CARD_WIDTH: u16 = 26;
/// From this height the gallery and the pair both fit.
const BOTH_FIT: u16 = 40;

pub struct TreesView {
    direction: Direction,
    seed: u64,
    /// The fraud trees and the honest ones, by the seed, the direction, their number and the model's revision.
    gallery: Derived<(u64, Direction, usize, u32), [Vec<Sketch>; 2]>,
    /// The one that the others are set beside.
    reference: Derived<(Node, Direction, u32), Sketch>,
    /// Its root, unless that is the subject.
    pinned: Option<Node>,
    row: usize,
    column: usize,
    shows_pair: bool,
    /// As many as fitted in a row when last drawn.
    cards: Cell<usize>,
}

impl Default for TreesView {
    fn default() -> Self {
        Self {
            direction: Direction::Downstream,
            seed: 0,
            gallery: Derived::default(),
            reference: Derived::default(),
            pinned: None,
            row: 0,
            column: 0,
            shows_pair: false,
            cards: Cell::new(0),
        }
    }
}

impl TreesView {
    pub fn renumber(&mut self, renumbering: &Renumbering) {
        self.gallery = Derived::default();
        self.reference = Derived::default();
        self.pinned = self.pinned.and_then(|node| renumbering.node(node));
    }

    fn chosen(&self) -> Option<&Sketch> {
        let row = &self.gallery.latest()?[self.row];
        row.get(self.column).or(row.last())
    }

    fn draw_gallery(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let cards = self.cards.get();
        let Some(gallery) = self.gallery.latest() else {
            return canvas.placeholder(area, "Building the trees…");
        };
        for (row, place) in
            Layout::vertical([Constraint::Fill(1); 2]).areas::<2>(area).into_iter().enumerate()
        {
            let class = classes(cx)[row];
            let heading = format!(
                " {} trees of {} {}s, drawn at random",
                side_name(cx.data(), self.direction),
                cx.data().label_name(class),
                cx.noun()
            );
            let place = canvas.lines(place, [Line::styled(heading, cx.theme.label(class).patch(STRONG))]);
            if gallery[row].is_empty() {
                canvas.placeholder(place, "None is known.");
            }
            let places = Layout::horizontal((0..cards).map(|_| Constraint::Fill(1))).split(place);
            for (column, (sketch, &card)) in gallery[row].iter().zip(places.iter()).enumerate() {
                let is_chosen =
                    row == self.row && self.chosen().is_some_and(|chosen| chosen.root == sketch.root);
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
    }

    fn draw_pair(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let pair = [self.reference.latest(), self.chosen()];
        let depth = pair.iter().flatten().map(|sketch| sketch.drawn_depth).max().unwrap_or(0);
        let roles = [
            if self.pinned.is_some() { "pinned; space unpins it" } else { "the selection" },
            "from the gallery",
        ];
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
                sketch.draw(cx, canvas, picture, depth);
            }
        }
    }
}

/// Where none is known to be honest, the unlabelled ones stand in.
fn classes(cx: &Context) -> [Label; 2] {
    [Label::FRAUD, if cx.data().labels.contains(&Label::HONEST) { Label::HONEST } else { Label::UNKNOWN }]
}

impl Component for TreesView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Trees]
    }

    fn act(&mut self, action: Action, _: &Context) -> Option<Message> {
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
            Action::NextPane => self.shows_pair = !self.shows_pair,
            Action::Resample => self.seed += 1,
            Action::TurnAround => self.direction = self.direction.reversed(),
            _ => {}
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        let seed = self.seed;
        let direction = self.direction;
        let cards = self.cards.get();
        let root = self.pinned.unwrap_or(cx.subject());
        self.reference.want((root, direction, cx.revision.model), jobs, || {
            with(cx.investigation, move |investigation| Ok(Sketch::new(investigation, root, direction)))
        });
        if cards > 0 {
            self.gallery.want((seed, direction, cards, cx.revision.model), jobs, || {
                let classes = classes(cx);
                with(cx.investigation, move |investigation| {
                    let sketches = |class| {
                        sample(investigation, class, cards, seed)
                            .into_iter()
                            .map(|root| Sketch::new(investigation, root, direction))
                            .collect()
                    };
                    Ok(classes.map(sketches))
                })
            });
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        self.cards.set((area.width / CARD_WIDTH).max(1).into());
        if area.height >= BOTH_FIT {
            let [gallery, pair] = Layout::vertical([Constraint::Fill(1); 2]).areas(area);
            self.draw_gallery(cx, canvas, gallery);
            self.draw_pair(cx, canvas, pair);
        } else if self.shows_pair {
            self.draw_pair(cx, canvas, area);
        } else {
            self.draw_gallery(cx, canvas, area);
        }
    }
}
