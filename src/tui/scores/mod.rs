//! Histograms of the score, the subscores and every feature, by class.

mod bars;

use std::cell::Cell;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::action::{Action, Scope, View};
use super::app::{App, with};
use super::cursor::Cursor;
use super::jobs::Derived;
use super::prompt::{self, Purpose};
use super::theme::{ACCENT, PLAIN, STRONG};
use super::widgets::Canvas;
use crate::graph::subscores::Subscore;
use crate::investigate::histogram::Histogram;
use crate::investigate::{Column, Desk};
use crate::text::cut;

pub struct State {
    pub columns: Vec<Column>,
    cursor: Cursor,
    histogram: Derived<(Column, usize, bool, u32), Histogram>,
    /// As many as fitted when last drawn.
    bins: Cell<usize>,
    bin: usize,
    /// `None` leaves it to the column's shape.
    log_values: Option<bool>,
    log_counts: bool,
}

impl State {
    pub fn new(desk: &Desk) -> Self {
        let ours = [Column::Score]
            .into_iter()
            .chain(Subscore::ALL.map(Column::Subscore))
            .chain([Column::Senders, Column::Receivers]);
        let columns = ours.chain((0..desk.data().features.width()).map(Column::Feature)).collect();
        Self {
            columns,
            cursor: Cursor::default(),
            histogram: Derived::default(),
            bins: Cell::new(0),
            bin: 0,
            log_values: None,
            log_counts: false,
        }
    }
}

pub fn show(app: &mut App, column: Column) {
    app.scores.cursor.at = app.scores.columns.iter().position(|&own| own == column).unwrap_or(0);
    app.scores.log_values = None;
}

pub fn refresh(app: &mut App) {
    let state = &mut app.scores;
    let (column, bins) = (state.columns[state.cursor.at], state.bins.get());
    let logarithmic = *state.log_values.get_or_insert_with(|| Histogram::has_long_tail(&app.desk, column));
    let count = || with(&app.desk, move |desk| Ok(Histogram::new(desk, column, bins, logarithmic)));
    if bins > 0 && state.histogram.want((column, bins, logarithmic, app.revision.model), &app.jobs, count) {
        state.bin = state
            .histogram
            .fresh()
            .and_then(|histogram| histogram.bin_of(column.number(&app.desk, app.subject)))
            .unwrap_or(0);
    }
}

pub fn act(app: &mut App, action: Action) {
    let state = &mut app.scores;
    let fraud_counts = state.histogram.latest().map_or(&[][..], |histogram| &histogram.classes[0].counts);
    match action {
        Action::Move(motion) => {
            state.cursor.go(motion, state.columns.len());
            state.log_values = None;
        }
        Action::Point(_, Some(row)) => (state.cursor.at, state.log_values) = (row, None),
        Action::Left => state.bin = state.bin.saturating_sub(1),
        Action::Right => state.bin = (state.bin + 1).min(fraud_counts.len().saturating_sub(1)),
        Action::Leap(way) => {
            let mut holding = (0..fraud_counts.len()).filter(|&bin| fraud_counts[bin] > 0);
            state.bin = if way > 0 {
                holding.find(|&bin| bin > state.bin)
            } else {
                holding.rfind(|&bin| bin < state.bin)
            }
            .unwrap_or(state.bin);
        }
        Action::Pick(bin) if bin != state.bin => state.bin = bin,
        Action::LogValues => state.log_values = Some(state.log_values != Some(true)),
        Action::LogCounts => state.log_counts = !state.log_counts,
        Action::Sort => prompt::open(app, Purpose::Column),
        Action::Open | Action::Pick(_) => {
            let Some(filter) =
                state.histogram.fresh().map(|histogram| histogram.filter_for(&app.desk, state.bin))
            else {
                return;
            };
            match app.queue.list(&filter, &app.desk) {
                Ok(()) => app.view = View::Queue,
                Err(mistake) => app.warn(mistake.cause),
            }
        }
        _ => {}
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let state = &app.scores;
    let [left, right] =
        Layout::horizontal([Constraint::Length((area.width / 4).min(30)), Constraint::Fill(1)]).areas(area);
    let inner = canvas.panel(left, Line::styled("Columns", STRONG), Some(Scope::Scores), false);
    canvas.list(inner, Scope::Scores, &state.cursor, state.columns.len(), true, |index| {
        let column = state.columns[index];
        Line::styled(
            cut(&column.name(&app.desk), inner.width.into()),
            if let Column::Feature(_) = column { PLAIN } else { ACCENT },
        )
    });
    bars::draw(app, canvas, right);
}
