//! The drawing around the centre, or between two marks, and a cursor that walks it.

use std::cell::Cell;

use hashbrown::HashMap;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Span};

use super::focus::Focus;
use crate::investigate::around::{Branch, Side, Thing};
use crate::text::counted;
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::{Revision, with};
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::views::parts::picture::{Picture, PictureRequest};
use crate::tui::views::parts::reasons::what_if_line;
use crate::tui::views::parts::things;
use crate::tui::views::parts::trace::shapes_line;
use crate::tui::widgets::Canvas;

const MOST_HOPS: usize = 8;

#[derive(Default)]
pub struct PicturePane {
    /// `None` leaves it to the room that there is.
    hops: Option<usize>,
    picture: Derived<(PictureRequest, Revision), Option<Picture>>,
    /// As last drawn.
    size: Cell<Size>,
    cursor: usize,
    skipped: HashMap<(Thing, Side), usize>,
    /// The centre and the goal that `cursor` and `skipped` belong to.
    ends: Option<(Thing, Option<Thing>)>,
}

impl PicturePane {
    pub fn hops(&self) -> usize {
        self.hops.or(self.picture().map(Picture::hops)).unwrap_or(2).max(1)
    }

    pub fn widen(&mut self, step: i8) {
        self.hops = Some(self.hops().saturating_add_signed(step.into()).clamp(1, MOST_HOPS));
    }

    pub fn forget_nodes(&mut self) {
        *self = Self { hops: self.hops, size: self.size.clone(), ..Self::default() };
    }

    /// Keys can come faster than frames, and a picture of the last centre is none.
    fn found(&self) -> Option<&Option<Picture>> {
        self.picture.latest_if(|(request, _)| Some((request.centre, request.goal)) == self.ends)
    }

    fn picture(&self) -> Option<&Picture> {
        self.found()?.as_ref()
    }

    pub fn is_waiting(&self) -> bool {
        let is_current =
            |(request, _): &(PictureRequest, Revision)| Some((request.centre, request.goal)) == self.ends;
        self.size.get().height > 0 && self.picture.result_if(is_current).is_none()
    }

    /// All branches, and the one under the cursor.
    pub fn in_hand(&self) -> Option<(&[Branch], usize)> {
        self.picture().map(|picture| (picture.branches(), self.cursor)).filter(|(all, at)| *at < all.len())
    }

    /// True if the cursor was there already.
    pub fn point_at(&mut self, place: usize) -> bool {
        std::mem::replace(&mut self.cursor, place) == place
    }

    pub fn update(&mut self, cx: &Context, jobs: &Jobs, focus: &Focus) {
        let (centre, goal) =
            focus.connected().map_or((focus.centre(cx), None), |[start, goal]| (start, Some(goal)));
        if self.ends.replace((centre, goal)) != Some((centre, goal)) {
            self.cursor = 0;
            self.skipped.clear();
        }
        if self.size.get().height == 0 {
            return;
        }
        let request = PictureRequest {
            goal,
            filter: focus.filter.clone(),
            hops: self.hops,
            skipped: self.skipped.clone(),
            ..PictureRequest::around(cx, centre, self.size.get())
        };
        let pointed_at = self.in_hand().map(|(all, at)| identity(all, at));
        let has_arrived = self.picture.want((request.clone(), cx.revision), jobs, || {
            with(cx.investigation, move |investigation| Ok(Picture::new(investigation, &request)))
        });
        if let Some(all) = self.picture().map(Picture::branches).filter(|_| has_arrived) {
            // The cursor stays with its node when a verdict, a new row or a wider view moves it.
            self.cursor = (0..all.len()).find(|&place| Some(identity(all, place)) == pointed_at).unwrap_or(0);
        }
    }

    pub fn act(&mut self, action: Action) {
        if action == Action::Open {
            self.turn_page();
        } else if let Some(next) = self.picture().and_then(|picture| picture.step(self.cursor, action)) {
            self.cursor = next;
        }
    }

    /// Shows the next of a fold's links.
    fn turn_page(&mut self) -> Option<()> {
        let (all, at) = self.in_hand().filter(|(all, at)| all[*at].thing().is_none())?;
        let Branch { parent, side, .. } = all[at];
        let shown = all[1..].iter().filter(|other| (other.parent, other.side) == (parent, side)).count() - 1;
        let key = (all[parent].thing()?, side);
        *self.skipped.entry(key).or_default() += shown;
        Some(())
    }

    /// `elsewhere` is what the other pane's cursor is on, while that has the focus.
    pub fn draw(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        focus: &Focus,
        elsewhere: Option<Option<Thing>>,
    ) {
        let name = |place: usize| {
            let summary = self.picture().and_then(|picture| picture.branches().get(place)?.summary());
            summary.map(|summary| cx.ids.short(&summary.name, 24)).unwrap_or_default()
        };
        let hops = self
            .picture()
            .map(|picture| format!(" · {}", counted(picture.hops(), "hop")))
            .unwrap_or_default();
        let heading = match (focus.connected(), self.picture()) {
            (Some(_), Some(picture)) => format!("From {} to {}", name(0), name(picture.branches().len() - 1)),
            (Some(_), None) => "Between the marks".to_owned(),
            (None, _) => format!("Around {}", name(0)),
        };
        let title =
            Line::from(vec![Span::styled(heading, STRONG), Span::styled(hops + &focus.describe(cx), FAINT)]);
        let inner = canvas.panel(area, title, Some(Scope::Drawing), elsewhere.is_none());
        canvas.footnote(area, Line::styled(things::legend(cx, &focus.filter), FAINT));
        let [top, below] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inner);
        self.size.set(below.as_size());
        canvas.line(top, self.remark(cx, focus));
        match self.found() {
            None => {}
            Some(None) => {
                canvas.placeholder(below, "No route of up to nine links joins the two. Esc clears the marks.")
            }
            Some(Some(picture)) if picture.branches().len() == 1 => canvas.placeholder(below, "No links"),
            Some(Some(picture)) => {
                let place_of =
                    |thing: Thing| picture.branches().iter().position(|branch| branch.thing() == Some(thing));
                let cursor = match elsewhere {
                    None => Some((self.cursor, true)),
                    Some(thing) => thing.and_then(place_of).map(|place| (place, false)),
                };
                picture.draw(cx, canvas, below, cursor, &focus.marks);
            }
        }
    }

    fn remark(&self, cx: &Context, focus: &Focus) -> Line<'static> {
        let between = self
            .picture()
            .map(Picture::branches)
            .and_then(|all| all.get(1..all.len() - 1))
            .unwrap_or_default();
        let passes_crowd = between.iter().filter_map(Branch::summary).any(|summary| summary.tally.is_crowd);
        match focus.connected() {
            Some(_) if passes_crowd => {
                Line::styled("They meet only in what many share, which says little.", WARNING)
            }
            Some(_) => Line::styled("The shortest routes. Esc clears the marks.", FAINT),
            None if focus.centre(cx).node(cx.data()) != Some(cx.subject()) => Line::default(),
            None => what_if_line(cx).unwrap_or_else(|| shapes_line(cx)),
        }
    }
}

/// What tells a branch from the others in any picture: its thing, and for a fold or a repeat its parent and side.
pub fn identity(all: &[Branch], place: usize) -> (Option<Thing>, Option<(Option<Thing>, Side)>) {
    let branch = &all[place];
    let needs_parent = branch.is_repeat || branch.thing().is_none();
    (branch.thing(), needs_parent.then(|| (all[branch.parent].thing(), branch.side)))
}
