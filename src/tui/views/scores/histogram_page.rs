//! One column's histogram: the choice of its scales and of one bin.

use std::cell::Cell;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::bars::HistogramBars;
use super::choice::{ColumnChoice, Stamp};
use super::legend::{scale_name, subject_bin};
use crate::investigate::Column;
use crate::investigate::by_class::{Histogram, Rows};
use crate::text::cut_middle;
use crate::tui::action::{Action, Axis};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::with;
use crate::tui::theme::{ACCENT, FAINT, STRONG};
use crate::tui::widgets::Canvas;

const MOST_BINS: usize = 64;

/// The column, the rows, the number of bins, and the choice of scale.
type Binning = (Column, Rows, usize, Option<bool>);

#[derive(Default)]
pub struct HistogramPage {
    histogram: Derived<(Binning, Stamp), Histogram>,
    /// As many as fitted when last drawn.
    bins: Cell<usize>,
    bin: usize,
    /// The column for which the scales were chosen. `None` leaves a scale to the column's shape.
    column: Option<Column>,
    log_values: Option<bool>,
    log_counts: Option<bool>,
}

impl HistogramPage {
    fn histogram(&self, choice: &ColumnChoice) -> Option<&Histogram> {
        self.histogram.latest_if(|((column, rows, ..), _)| (*column, *rows) == (choice.column, choice.rows()))
    }

    fn has_log_counts(&self, histogram: &Histogram) -> bool {
        self.log_counts.unwrap_or_else(|| histogram.has_dominant_bin())
    }

    pub fn act(&mut self, action: Action, choice: &ColumnChoice, cx: &Context) -> Option<Message> {
        let histogram = self.histogram(choice)?;
        let bin = self.bin;
        let last = histogram.bins.count() - 1;
        let fraud = histogram.classes.iter().find(|own| own.class.is_positive());
        let has_fraud = |&bin: &usize| fraud.is_some_and(|fraud| fraud.counts[bin] > 0);
        match action {
            Action::Left => self.bin = bin.saturating_sub(1),
            Action::Right => self.bin = (bin + 1).min(last),
            Action::Leap(1..) => self.bin = (bin + 1..=last).find(has_fraud)?,
            Action::Leap(_) => self.bin = (0..bin).rfind(has_fraud)?,
            Action::Pick(picked) if picked != bin => self.bin = picked.min(last),
            Action::Log(Axis::X) => {
                self.log_values = Some(!self.log_values.unwrap_or(histogram.bins.logarithmic))
            }
            Action::Log(Axis::Y) => self.log_counts = Some(!self.has_log_counts(histogram)),
            Action::Open | Action::Pick(_) => {
                return Some(Message::ListRows(histogram.filter_for(cx.investigation, bin)));
            }
            _ => {}
        }
        None
    }

    pub fn update(&mut self, choice: &ColumnChoice, cx: &Context, jobs: &Jobs) {
        if self.column.replace(choice.column) != Some(choice.column) {
            self.log_values = None;
            self.log_counts = None;
        }
        let binning @ (column, rows, bins, logarithmic) =
            (choice.column, choice.rows(), self.bins.get(), self.log_values);
        let before = self.histogram.latest_key().map(|(binning, _)| *binning);
        let count = || {
            with(cx.investigation, move |investigation| {
                Ok(Histogram::new(investigation, column, rows, bins, logarithmic))
            })
        };
        if bins > 0
            && self.histogram.want((binning, Stamp::of(cx)), jobs, count)
            && let Some(histogram) = self.histogram.latest()
        {
            let bin = if before == Some(binning) { Some(self.bin) } else { subject_bin(cx, &histogram.bins) };
            self.bin = bin.unwrap_or(0).min(histogram.bins.count() - 1);
        }
    }

    pub fn draw(&self, choice: &ColumnChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let list_width = (area.width * 3 / 10).min(38);
        let [left, right] =
            Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(area);
        choice.draw(cx, canvas, left);

        let title = Line::from(vec![
            Span::styled(cut_middle(&choice.column.name(cx.investigation), 34), STRONG),
            Span::styled(format!(" · {}", choice.rows().name()), ACCENT),
        ]);
        let inner = canvas.panel(right, title, None, true);
        let width = usize::from(inner.width);
        self.bins.set((width / width.div_ceil(MOST_BINS).max(1)).max(1));
        let Some(histogram) = self.histogram(choice) else {
            if !choice.column.is_ready(cx.investigation) {
                canvas.placeholder(inner, "Computing the subscores…");
            }
            return;
        };
        let log_counts = self.has_log_counts(histogram);
        let scales =
            format!("{} values, {} counts", scale_name(histogram.bins.logarithmic), scale_name(log_counts));
        canvas.footnote(right, Line::styled(scales, FAINT));
        HistogramBars { histogram, bin: self.bin, log_counts }.draw(cx, canvas, inner);
    }
}
