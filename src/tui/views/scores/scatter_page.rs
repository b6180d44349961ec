//! Two columns against each other: the choice of the second, of the scales and of a region.

use std::cell::Cell;
use std::ops::RangeInclusive;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::choice::{ColumnChoice, Stamp};
use super::dots::ScatterDots;
use super::legend::{scale_name, subject_bin};
use crate::investigate::Column;
use crate::investigate::by_class::{Rows, Scatter};
use crate::text::cut_middle;
use crate::tui::action::{Action, Axis, Motion};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::with;
use crate::tui::theme::{ACCENT, FAINT, STRONG};
use crate::tui::widgets::Canvas;

/// A long step covers this part of an axis.
const LEAPS: usize = 8;

/// The columns, the rows, the numbers of bins, and the choices of scale.
type Binning = ([Column; 2], Rows, [usize; 2], [Option<bool>; 2]);

/// Each pair is x and then y.
#[derive(Default)]
pub struct ScatterPage {
    /// Until the user chooses, the first of the list that is not the other.
    y_column: Option<Column>,
    /// The scale that the user has chosen, with the column that it was for.
    scales: [Option<(Column, bool)>; 2],
    scatter: Derived<(Binning, Stamp), Scatter>,
    /// As many as fitted when last drawn.
    bins: Cell<[usize; 2]>,
    cursor: [usize; 2],
    /// The region's other corner, if it is more than the cursor's cell.
    corner: Option<[usize; 2]>,
    /// Whether the mouse went down on the cursor's cell, and is not up yet.
    is_dragging: bool,
}

impl ScatterPage {
    /// `None` while the ranking that chooses the second is on its way.
    fn columns(&self, choice: &ColumnChoice) -> Option<[Column; 2]> {
        let is_other = |own: &Column| *own != choice.column;
        let best = choice.listed.iter().copied().find(is_other).unwrap_or(choice.column);
        Some([choice.column, self.y_column.filter(is_other).or((!choice.is_ranking()).then_some(best))?])
    }

    /// For a change of rows, which ranks the columns anew.
    pub fn keep_columns(&mut self, choice: &ColumnChoice) {
        self.y_column = self.columns(choice).map(|[_, y]| y);
    }

    fn scatter(&self, choice: &ColumnChoice) -> Option<&Scatter> {
        let wanted = (self.columns(choice)?, choice.rows());
        self.scatter.latest_if(|((columns, rows, ..), _)| (*columns, *rows) == wanted)
    }

    fn region(&self) -> [RangeInclusive<usize>; 2] {
        let corner = self.corner.unwrap_or(self.cursor);
        [0, 1].map(|axis| self.cursor[axis].min(corner[axis])..=self.cursor[axis].max(corner[axis]))
    }

    pub fn act(&mut self, action: Action, choice: &ColumnChoice, cx: &Context) -> Option<Message> {
        match action {
            Action::Plot(_, column) => self.y_column = Some(column),
            Action::NextColumn(step) => {
                let [x, y] = self.columns(choice)?;
                let others = Vec::from_iter(choice.listed.iter().copied().filter(|&own| own != x));
                let place = others.iter().position(|&own| own == y)?;
                self.y_column = Some(*others.get(place.checked_add_signed(step.into())?)?);
            }
            Action::Log(axis) => {
                let bins = &self.scatter(choice)?.axes[axis as usize];
                self.scales[axis as usize] = Some((bins.column, !bins.logarithmic));
            }
            Action::Open => {
                return Some(Message::ListRows(
                    self.scatter(choice)?.filter_for(cx.investigation, &self.region()),
                ));
            }
            _ => self.select(action, self.scatter(choice)?.axes.each_ref().map(|bins| bins.count())),
        }
        None
    }

    fn select(&mut self, action: Action, [width, height]: [usize; 2]) {
        let [x, y] = self.cursor;
        let cell = |place: usize| [place / height, place % height];
        let was_dragging = std::mem::take(&mut self.is_dragging);
        match action {
            Action::Left => self.cursor = [x.saturating_sub(1), y],
            Action::Right => self.cursor = [x + 1, y],
            Action::Leap(1..) => self.cursor = [x + width.div_ceil(LEAPS), y],
            Action::Leap(_) => self.cursor = [x.saturating_sub(width.div_ceil(LEAPS)), y],
            Action::Move(Motion::Up) => self.cursor = [x, y + 1],
            Action::Move(Motion::Down) => self.cursor = [x, y.saturating_sub(1)],
            Action::Move(Motion::PageUp) => self.cursor = [x, y + height.div_ceil(LEAPS)],
            Action::Move(Motion::PageDown) => self.cursor = [x, y.saturating_sub(height.div_ceil(LEAPS))],
            Action::Move(Motion::First) => self.cursor = [x, height],
            Action::Move(Motion::Last) => self.cursor = [x, 0],
            Action::Mark => self.corner = Some(self.cursor),
            Action::Cancel => self.corner = None,
            Action::Pick(place) => {
                self.cursor = cell(place);
                self.corner = None;
                self.is_dragging = true;
            }
            Action::DragTo(place) if was_dragging && cell(place) != self.cursor => {
                self.corner = Some(std::mem::replace(&mut self.cursor, cell(place)));
            }
            _ => {}
        }
        self.keep_within([width, height]);
    }

    fn keep_within(&mut self, [width, height]: [usize; 2]) {
        for cell in self.corner.iter_mut().chain([&mut self.cursor]) {
            *cell = [cell[0].min(width - 1), cell[1].min(height - 1)];
        }
    }

    pub fn update(&mut self, choice: &ColumnChoice, cx: &Context, jobs: &Jobs) {
        let bins = self.bins.get();
        let Some(columns) = self.columns(choice).filter(|_| !bins.contains(&0)) else { return };
        let rows = choice.rows();
        let scales =
            [0, 1].map(|axis| self.scales[axis].filter(|(own, _)| *own == columns[axis]).map(|(_, log)| log));
        let binning = (columns, rows, bins, scales);
        let before = self.scatter.latest_key().map(|(binning, _)| *binning);
        let count = || {
            with(cx.investigation, move |investigation| {
                Ok(Scatter::new(investigation, columns, rows, bins, scales))
            })
        };
        if self.scatter.want((binning, Stamp::of(cx)), jobs, count)
            && let Some(scatter) = self.scatter.latest()
        {
            let axes = scatter.axes.each_ref();
            if before != Some(binning) {
                self.cursor = axes.map(|bins| subject_bin(cx, bins).unwrap_or(bins.count() / 2));
                self.corner = None;
            }
            self.keep_within(axes.map(|bins| bins.count()));
        }
    }

    pub fn draw(&self, choice: &ColumnChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let scatter = self.scatter(choice);
        let axis_name = |axis: Axis, column: Column| {
            let name =
                cut_middle(&column.name(cx.investigation), usize::from(area.width).saturating_sub(46) / 2);
            let scale =
                scatter.map(|scatter| format!(" {}", scale_name(scatter.axes[axis as usize].logarithmic)));
            [Span::styled(name, STRONG), Span::styled(scale.unwrap_or_default(), FAINT)]
        };
        let mut title = Line::default();
        if let Some([x, y]) = self.columns(choice) {
            title.push_span("↑ ");
            title.extend(axis_name(Axis::Y, y));
            title.push_span("  → ");
            title.extend(axis_name(Axis::X, x));
            title.push_span(Span::styled(format!(" · {}", choice.rows().name()), ACCENT));
        }
        let inner = canvas.panel(area, title, None, true);
        self.bins.set(ScatterDots::most_bins(inner));
        match scatter {
            Some(scatter) => ScatterDots { scatter, cursor: self.cursor, region: self.region() }
                .draw(cx, canvas, area, inner),
            None if choice.is_ranking() => canvas.placeholder(inner, "Ranking the columns…"),
            None => canvas.placeholder(inner, "Counting…"),
        }
    }
}
