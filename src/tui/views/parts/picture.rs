//! A neighbourhood, drawn as wide as its pane allows.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use ratatui::layout::{Rect, Size};
use ratatui::text::Line;

use super::things;
use crate::data::Dataset;
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::around::{Branch, GraphFilter, GraphReader, Growth, Side, Thing};
use crate::investigate::diagram::Diagram;
use crate::tui::action::{Action, Motion, Scope};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, STRONG, WARNING};
use crate::tui::widgets::{Canvas, Drawing};

/// Names are shortened as far as the last of these before a hop is given up.
const NAME_WIDTHS: [usize; 3] = [20, 12, 9];
/// A column with its gutter is hardly ever narrower.
const LEAST_COLUMN_WIDTH: usize = 16;

#[derive(Clone, PartialEq)]
pub struct PictureRequest {
    pub centre: Thing,
    /// With one, the picture is of the routes to it.
    pub goal: Option<Thing>,
    pub filter: GraphFilter,
    pub size: Size,
    /// `None` takes as many as fit.
    pub hops: Option<usize>,
    pub skipped: HashMap<(Thing, Side), usize>,
    pub attention: BTreeMap<Node, f32>,
}

impl PictureRequest {
    pub fn around(cx: &Context, centre: Thing, size: Size) -> Self {
        let explanation = cx.explanation().filter(|found| centre.node(cx.data()) == Some(found.node));
        let attention = explanation.map(|found| found.attention.clone()).filter(|shares| shares.len() > 1);
        Self {
            centre,
            goal: None,
            filter: GraphFilter::default(),
            size,
            hops: None,
            skipped: HashMap::new(),
            attention: attention.unwrap_or_default(),
        }
    }
}

pub struct Picture {
    pub diagram: Diagram<Branch>,
    drawing: Drawing,
    name_width: usize,
}

impl Picture {
    /// `None` if no route leads to the goal.
    pub fn new(investigation: &Investigation, request: &PictureRequest) -> Option<Self> {
        let reader = GraphReader::new(investigation, &request.filter);
        let rows = usize::from(request.size.height).max(2);
        let fitted = |around| {
            Self::fitted(
                investigation.data(),
                reader.picture(around, rows, &request.attention),
                request.size.width,
            )
        };
        if let Some(goal) = request.goal {
            return reader.connection(request.centre, goal).map(fitted);
        }
        let mut growth = Growth {
            levels: request
                .hops
                .map_or(usize::from(request.size.width) / LEAST_COLUMN_WIDTH, |hops| 2 * hops)
                .max(1),
            hops: request.hops.unwrap_or(usize::MAX),
            rows,
            total: usize::MAX / 4,
            has_two_sides: true,
            opened: HashMap::new(),
            skipped: request.skipped.clone(),
        };
        loop {
            let picture = fitted(reader.neighbourhood(request.centre, &growth));
            if request.hops.is_some() || picture.hops() <= 1 || picture.drawing.width <= request.size.width {
                return Some(picture);
            }
            growth.levels = picture.diagram.layout.columns - 2;
        }
    }

    /// Where it is too wide, the links by which branches meet again lose their labels, unless they close a cycle.
    fn fitted(data: &Dataset, mut diagram: Diagram<Branch>, width: u16) -> Self {
        let draw = |diagram: &Diagram<Branch>, name_width: usize| {
            let widths = diagram.items.iter().map(|branch| things::label_width(data, branch, name_width));
            (Drawing::new(diagram, &Vec::from_iter(widths)), name_width)
        };
        let fitting = NAME_WIDTHS
            .into_iter()
            .map(|own| draw(&diagram, own))
            .find(|(drawing, _)| drawing.width <= width);
        let (drawing, name_width) = fitting.unwrap_or_else(|| {
            let meetings = diagram.links.iter_mut().zip(&diagram.layout.routes).skip(diagram.items.len() - 1);
            meetings.filter(|(_, route)| !route.returns).for_each(|(link, _)| link.label.clear());
            draw(&diagram, NAME_WIDTHS[2])
        });
        Self { diagram, drawing, name_width }
    }

    pub fn branches(&self) -> &[Branch] {
        &self.diagram.items
    }

    pub fn hops(&self) -> usize {
        self.branches().iter().map(|branch| branch.depth).max().unwrap_or(0)
    }

    pub fn height(&self) -> u16 {
        self.drawing.height
    }

    /// `cursor` is a branch, and whether the pane has the focus. Its links are drawn in colour.
    pub fn draw(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        cursor: Option<(usize, bool)>,
        marks: &[Thing],
    ) {
        let node = |place: usize| self.branches()[place].thing()?.node(cx.data());
        let is_hidden = |[from, to]: [usize; 2]| {
            node(from).zip(node(to)).is_some_and(|(from, to)| cx.selection.hides(from, to))
        };
        let label = |place: usize| {
            let branch = &self.branches()[place];
            let mut spans = things::label(cx, branch, self.name_width, marks);
            if place == 0 {
                spans[1].style = spans[1].style.patch(STRONG);
            } else if is_hidden([branch.parent, place]) {
                spans[1].style = FAINT.crossed_out();
            }
            Line::from(spans)
        };
        let style_of = |link: usize| match &self.diagram.links[link] {
            own if is_hidden(own.ends) => Some(WARNING.crossed_out()),
            own if own.label.ends_with('%') && own.strength > 0.75 => Some(WARNING.patch(STRONG)),
            own => cursor
                .filter(|(place, _)| *place > 0 && own.ends.contains(place))
                .map(|_| ACCENT.patch(STRONG)),
        };
        for (place, area) in
            self.drawing.draw(canvas, area, cursor.map_or(0, |(place, _)| place), label, style_of)
        {
            canvas.targets.push((area, Action::Point(Scope::Drawing, Some(place))));
            if let Some((_, focused)) = cursor.filter(|(own, _)| *own == place) {
                canvas.highlight(area, focused);
            }
        }
    }

    /// The branch that an arrow key leads to. Sideways, one that is linked goes first.
    pub fn step(&self, from: usize, action: Action) -> Option<usize> {
        let places = &self.diagram.layout.places;
        let own = *places.get(from)?;
        let column =
            |column: usize| places.iter().enumerate().filter(move |(_, place)| place.column == column);
        let is_linked = |other: usize| {
            self.diagram.links.iter().any(|link| link.ends == [from, other] || link.ends == [other, from])
        };
        let sideways = |to: usize| {
            column(to).min_by_key(|(other, place)| (!is_linked(*other), place.row.abs_diff(own.row)))
        };
        let found = match action {
            Action::Left => sideways(own.column.checked_sub(1)?),
            Action::Right => sideways(own.column + 1),
            Action::Move(Motion::Up) => {
                column(own.column).filter(|(_, place)| place.row < own.row).max_by_key(|(_, place)| place.row)
            }
            Action::Move(Motion::Down) => {
                column(own.column).filter(|(_, place)| place.row > own.row).min_by_key(|(_, place)| place.row)
            }
            Action::Move(Motion::First | Motion::PageUp) => {
                column(own.column).min_by_key(|(_, place)| place.row)
            }
            Action::Move(_) => column(own.column).max_by_key(|(_, place)| place.row),
            _ => None,
        };
        found.map(|(place, _)| place)
    }
}
