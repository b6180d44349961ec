//! A scatter plot with one mark for each cell that has rows.

use std::ops::RangeInclusive;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::legend::{class_glyph, class_span, class_style, draw_ticks, put, subject_bin};
use crate::data::Label;
use crate::investigate::by_class::{Class, Scatter};
use crate::text::{count, fine_score, share};
use crate::tui::action::Action;
use crate::tui::context::Context;
use crate::tui::theme::{BORDER, FAINT, HEADING, STRONG, WARNING};
use crate::tui::widgets::{Canvas, row};

/// Room for the values of y, and for the line beside them.
const GUTTER: u16 = 11;
/// A cell from this width on says how many of each class it has.
const COUNTS_FIT: u16 = 12;
/// The mark of a cell in which the class that is sought is outnumbered, but commoner than on the whole.
const ENRICHED: &str = "△";

pub struct ScatterDots<'a> {
    pub scatter: &'a Scatter,
    pub cursor: [usize; 2],
    pub region: [RangeInclusive<usize>; 2],
}

/// The plot, the axis of y, that of x, and the lines about the region.
fn parts(area: Rect) -> [Rect; 4] {
    let [upper, lower, summary] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(2), Constraint::Length(2)]).areas(area);
    let sides = Layout::horizontal([Constraint::Length(GUTTER), Constraint::Fill(1)]);
    let [y_axis, plot] = sides.areas(upper);
    let [_, x_axis] = sides.areas(lower);
    [plot, y_axis, x_axis, summary]
}

/// Where a bin starts on an axis of so many cells. A mix of bins of one cell and of two would look like bands in the
/// data, so those stay at one.
fn stretched(bin: usize, bins: usize, cells: u16) -> u16 {
    let cells = usize::from(cells);
    let used = if cells < 2 * bins { cells.min(bins) } else { cells };
    (bin * used / bins) as u16
}

impl ScatterDots<'_> {
    pub fn most_bins(area: Rect) -> [usize; 2] {
        let [plot, ..] = parts(area);
        [plot.width.into(), plot.height.into()]
    }

    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, panel: Rect, area: Rect) {
        let [plot, y_axis, x_axis, summary] = parts(area);
        let [x_bins, y_bins] = &self.scatter.axes;
        let [width, height] = [x_bins.count(), y_bins.count()];
        let left = |x: usize| stretched(x, width, plot.width);
        let above = |y: usize| plot.height - stretched(y, height, plot.height);
        let cell = |[x, y]: [usize; 2]| {
            Rect::new(plot.x + left(x), plot.y + above(y + 1), left(x + 1) - left(x), above(y) - above(y + 1))
        };
        draw_ticks(canvas, x_axis, x_bins, left);
        self.draw_y_axis(canvas, y_axis, |y| above(y).saturating_sub(1));
        if let Some(x) = x_bins.first_flagged {
            let line = Rect { x: plot.x + left(x), width: 1, ..plot }.intersection(plot);
            canvas.lines(line, std::iter::repeat_n(Line::styled("▏", FAINT), line.height.into()));
        }
        if let Some(y) = y_bins.first_flagged {
            let line = Line::styled("▁".repeat(plot.width.into()), BORDER);
            canvas.line(row(plot, above(y).saturating_sub(1)), line);
        }

        let fullest = self.scatter.classes.iter().flat_map(|own| own.counts.iter().flatten()).max();
        for place in 0..width * height {
            let bin = [place / height, place % height];
            let area = cell(bin);
            if let Some(mark) = self.mark(cx, bin, area.width, fullest.copied().unwrap_or(0)) {
                // Centred by hand, since solving a layout for each of thousands of marks takes longer than a frame may.
                let indent = area.width.saturating_sub(mark.width() as u16) / 2;
                put(canvas, row(area, area.height / 2), indent, mark);
            }
            canvas.targets.push((area, Action::Pick(place)));
        }
        if let [Some(x), Some(y)] = [x_bins, y_bins].map(|bins| subject_bin(cx, bins)) {
            canvas.line(Rect { x: cell([x, y]).x, width: 1, ..x_axis }, Line::styled("◆", WARNING));
            canvas.line(Rect { y: cell([x, y]).y, ..y_axis }, Line::styled("◆", WARNING).right_aligned());
        }
        let [across, up] = &self.region;
        let region = cell([*across.start(), *up.start()]).union(cell([*across.end(), *up.end()]));
        canvas.shade(region);
        canvas.highlight(cell(self.cursor), true);
        canvas.lines(summary, self.summary(cx));
        canvas.footnote(panel, self.legend(cx, panel.width));
    }

    /// `offset` is the line on which a bin starts.
    fn draw_y_axis(&self, canvas: &mut Canvas, area: Rect, offset: impl Fn(usize) -> u16) {
        let line = Line::styled("│", BORDER).right_aligned();
        canvas.lines(area, std::iter::repeat_n(line, area.height.into()));
        let bins = &self.scatter.axes[1];
        let mut last_line = u16::MAX;
        for bin in 0..bins.count() {
            if offset(bin) + 3 <= last_line {
                let tick = Line::from(vec![Span::styled(bins.tick(bin), FAINT), Span::styled(" ┤", BORDER)]);
                canvas.line(row(area, offset(bin)), tick.right_aligned());
                last_line = offset(bin);
            }
        }
    }

    /// A cell with labelled rows shows those. Fraud shows where it is commoner than on the whole, since on large data
    /// nearly every crowded cell has some.
    fn mark(&self, cx: &Context, [x, y]: [usize; 2], width: u16, fullest: usize) -> Option<Line<'static>> {
        let classes = &self.scatter.classes;
        let mut present = classes.iter().filter(|own| own.counts[x][y] > 0);
        if width >= COUNTS_FIT {
            let counts = Line::from_iter(present.clone().map(|own| {
                let text = format!("{}{} ", class_glyph(own.class), count(own.counts[x][y]));
                Span::styled(text, class_style(cx.theme, own.class))
            }));
            if counts.width() <= width.into() {
                return Some(counts);
            }
        }
        let mut shown = present.next()?;
        if shown.class.is_positive() {
            let own = shown.counts[x][y];
            let style = class_style(cx.theme, shown.class);
            match classes.get(1).filter(|other| other.counts[x][y] > own) {
                None => return Some(Line::styled(class_glyph(shown.class), style)),
                Some(other) if own * other.total > other.counts[x][y] * shown.total => {
                    return Some(Line::styled(ENRICHED, style));
                }
                Some(other) => shown = other,
            }
        }
        let is_crowded = shown.counts[x][y].pow(2) > fullest;
        let glyph = match shown.class {
            class if is_crowded => class_glyph(class),
            Class::Labelled(Label::HONEST) => "▪",
            _ => "·",
        };
        Some(Line::styled(glyph, class_style(cx.theme, shown.class)))
    }

    fn summary(&self, cx: &Context) -> [Line<'static>; 2] {
        let Scatter { axes, classes, .. } = self.scatter;
        let [across, up] = [0, 1].map(|axis| axes[axis].describe(&self.region[axis]));
        let mut bounds = Line::from(Span::styled(format!("↑ {up}  → {across}"), HEADING));
        if let Some(threshold) = axes.iter().find_map(|bins| Some(bins.starts[bins.first_flagged?])) {
            bounds.push_span(Span::styled(
                format!("  the line is the threshold, {}", fine_score(threshold)),
                FAINT,
            ));
        }
        let counts = classes.iter().flat_map(|own| {
            let inside = own.count_in(&self.region);
            [
                class_span(cx, own.class),
                Span::styled(format!(" {}", count(inside)), STRONG),
                Span::styled(format!(" ({})  ", share(inside as f64 / own.total as f64)), FAINT),
            ]
        });
        [bounds, Line::from_iter(counts)]
    }

    fn legend(&self, cx: &Context, width: u16) -> Line<'static> {
        let mut legend = Line::default();
        if self.scatter.missing > 0 {
            legend
                .push_span(Span::styled(format!("{} lack a value  ", count(self.scatter.missing)), WARNING));
        }
        if let Some(own) = self.scatter.classes.first().filter(|own| own.class.is_positive()) {
            let name = own.class.name(cx.data());
            let text = format!("{} mostly {name}  {ENRICHED} more than usual  ", class_glyph(own.class));
            legend.push_span(Span::styled(text, class_style(cx.theme, own.class)));
        }
        let remark = Span::styled("small marks: few rows", FAINT);
        legend.extend((legend.width() + remark.width() + 4 <= width.into()).then_some(remark));
        legend
    }
}
