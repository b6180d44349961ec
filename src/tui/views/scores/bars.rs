//! One histogram for each class, over a shared axis.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::legend::{class_span, class_style, draw_ticks, put, subject_bin};
use crate::investigate::Column;
use crate::investigate::by_class::{Class, ClassHistogram, Histogram};
use crate::text::{count, fine_score, number, share};
use crate::tui::action::Action;
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, HEADING, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, columns, row};

pub struct HistogramBars<'a> {
    pub histogram: &'a Histogram,
    /// The one under the cursor.
    pub bin: usize,
    pub log_counts: bool,
}

impl HistogramBars<'_> {
    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let Histogram { bins, classes, .. } = self.histogram;
        let bar_width = (usize::from(area.width) / bins.count()).clamp(1, 8) as u16;
        let below_remark = canvas.lines(area, self.bounds_remark(cx));
        let [plots, axis] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(4)]).areas(below_remark);
        let plots = Layout::vertical(classes.iter().map(|_| Constraint::Fill(1))).split(plots);
        for (class, &plot) in classes.iter().zip(plots.iter()) {
            self.draw_class(cx, canvas, plot, class, bar_width);
        }
        let bin_area = |bin: usize| {
            Rect { x: area.x + bin as u16 * bar_width, width: bar_width, ..area }.intersection(area)
        };
        canvas.targets.extend((0..bins.count()).map(|bin| (bin_area(bin), Action::Pick(bin))));
        self.draw_axis(cx, canvas, axis, bar_width);
    }

    fn bounds_remark(&self, cx: &Context) -> Option<Line<'static>> {
        let Column::Subscore(subscore) = self.histogram.bins.column else { return None };
        let bounds = cx.investigation.subscores_if_ready()?.bounded(subscore).len();
        (bounds > 0)
            .then(|| Line::styled(format!("{} values of all rows are lower bounds", count(bounds)), WARNING))
    }

    fn draw_class(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        own: &ClassHistogram,
        bar_width: u16,
    ) {
        let first_flagged = self.histogram.bins.first_flagged;
        let mut figures = vec![("", count(own.total))];
        if let (Some(first), Class::Labelled(_)) = (first_flagged, own.class) {
            let flagged: usize = own.counts[first..].iter().sum();
            figures.push((
                "flagged ",
                format!("{} ({})", count(flagged), share(flagged as f64 / own.total as f64)),
            ));
        }
        figures.push(("median ", number(own.median)));
        figures.extend((own.missing > 0).then(|| ("missing ", count(own.missing))));
        figures.push(("mean ", number(own.mean)));
        let fullest = own.counts.iter().copied().max().unwrap_or(0);
        figures.push(("tallest bar ", count(fullest)));
        let mut heading = Line::from(class_span(cx, own.class).patch_style(STRONG));
        for (name, value) in figures {
            if heading.width() + 2 + name.len() + value.len() <= area.width.into() {
                heading.extend([Span::styled(format!("  {name}"), FAINT), Span::raw(value)]);
            }
        }
        let plot = canvas.lines(area, [heading]);

        let mut upright = |offset: u16, line: Line| {
            let place = Rect { x: plot.x + offset, width: 1, ..plot }.intersection(plot);
            canvas.lines(place, std::iter::repeat_n(line, place.height.into()));
        };
        upright(self.bin as u16 * bar_width + (bar_width - 1) / 2, Line::styled("·", ACCENT));
        first_flagged
            .into_iter()
            .for_each(|first| upright(first as u16 * bar_width, Line::styled("▏", PLAIN)));

        let style = class_style(cx.theme, own.class);
        let height = |count: usize| if self.log_counts { (count as f64).ln_1p() } else { count as f64 };
        let tallest = height(fullest);
        let bar = |(bin, &count): (usize, &usize)| {
            (height(count) / tallest, if bin == self.bin { ACCENT } else { style })
        };
        columns(canvas, plot, bar_width, own.counts.iter().enumerate().map(bar));
    }

    fn draw_axis(&self, cx: &Context, canvas: &mut Canvas, area: Rect, bar_width: u16) {
        let Histogram { bins, classes, .. } = self.histogram;
        let offset = |bin: usize| bin as u16 * bar_width;
        draw_ticks(canvas, area, bins, offset);
        if let Some(first) = bins.first_flagged {
            let text = format!("threshold {}", fine_score(bins.starts[first]));
            draw_mark(canvas, area, offset(first), Span::styled("┴", Style::reset()), &text);
        }
        let own_value = bins.column.show(cx.investigation, cx.subject());
        let subject = format!("{} = {own_value}", cx.id(cx.subject(), 24));
        match subject_bin(cx, bins) {
            Some(bin) => draw_mark(canvas, row(area, 2), offset(bin), Span::styled("◆", WARNING), &subject),
            None => canvas.line(row(area, 2), Line::styled(format!("{subject}, not on this axis"), WARNING)),
        }

        let range = Span::styled(bins.describe(&(self.bin..=self.bin)), HEADING);
        let counts = classes.iter().map(|own| {
            let text = format!("  {} {}", count(own.counts[self.bin]), own.class.name(cx.data()));
            Span::styled(text, class_style(cx.theme, own.class))
        });
        canvas.line(row(area, 3), Line::from_iter([range].into_iter().chain(counts)));
    }
}

/// A mark in its cell, with a text on whichever side has more room.
fn draw_mark(canvas: &mut Canvas, area: Rect, offset: u16, mark: Span, text: &str) {
    let text = Span::styled(format!(" {text} "), mark.style);
    let start = if offset < area.width / 2 { offset + 1 } else { offset.saturating_sub(text.width() as u16) };
    put(canvas, area, start, text);
    put(canvas, area, offset, mark);
}
