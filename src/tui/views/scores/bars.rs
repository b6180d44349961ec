//! One histogram for each class, over a shared axis.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::investigate::Column;
use crate::investigate::histogram::{CLASSES, Histogram};
use crate::text::{count, number};
use crate::tui::action::Action;
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, BORDER, FAINT, HEADING, STRONG, WARNING};
use crate::tui::widgets::{Canvas, columns, row};

pub struct HistogramBars<'a> {
    pub histogram: &'a Histogram,
    /// The one under the cursor.
    pub bin: usize,
    pub log_counts: bool,
}

impl HistogramBars<'_> {
    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, panel: Rect, inner: Rect) {
        let histogram = self.histogram;
        let investigation = cx.investigation;
        let width = usize::from(inner.width);
        if let (Column::Subscore(subscore), Some(subscores)) =
            (histogram.column, investigation.subscores_if_ready())
        {
            let bounds = subscores.bounded(subscore).len();
            if bounds > 0 {
                canvas.footnote(
                    panel,
                    Line::styled(format!("{} values are lower bounds", count(bounds)), WARNING),
                );
            }
        }

        let bar_width = (width / histogram.starts.len()).clamp(1, 8) as u16;
        let [plots, axis] = Layout::vertical([Constraint::Fill(1), Constraint::Length(4)]).areas(inner);
        let present: Vec<usize> = (0..CLASSES.len())
            .filter(|&class| histogram.classes[class].total + histogram.classes[class].missing > 0)
            .collect();
        for (&class, &plot) in present
            .iter()
            .zip(Layout::vertical(present.iter().map(|_| Constraint::Fill(1))).split(plots).iter())
        {
            self.draw_class(cx, canvas, plot, class, bar_width);
        }
        let bin_area = |bin: usize| {
            Rect { x: inner.x + bin as u16 * bar_width, width: bar_width, ..inner }.intersection(inner)
        };
        canvas.targets.extend((0..histogram.starts.len()).map(|bin| (bin_area(bin), Action::Pick(bin))));
        self.draw_axis(cx, canvas, axis, bar_width);
    }

    fn draw_class(&self, cx: &Context, canvas: &mut Canvas, area: Rect, class: usize, bar_width: u16) {
        let own = &self.histogram.classes[class];
        let label = CLASSES[class];
        let style = canvas.theme.label(label);
        let mut figures =
            vec![("", count(own.total)), ("mean ", number(own.mean)), ("median ", number(own.median))];
        figures.extend((own.missing > 0).then(|| ("missing ", count(own.missing))));
        let figures = figures
            .into_iter()
            .flat_map(|(name, value)| [Span::styled(format!("  {name}"), FAINT), Span::raw(value)]);
        let name =
            Span::styled(format!("{} {}", label.glyph(), cx.data().label_name(label)), style.patch(STRONG));
        let plot = canvas.lines(area, [Line::from_iter([name].into_iter().chain(figures))]);

        let height = |count: usize| if self.log_counts { (count as f64).ln_1p() } else { count as f64 };
        let tallest = height(own.counts.iter().copied().max().unwrap_or(0));
        let bars = own
            .counts
            .iter()
            .enumerate()
            .map(|(bin, &count)| (height(count) / tallest, if bin == self.bin { ACCENT } else { style }));
        let guide = Rect { x: plot.x + self.bin as u16 * bar_width + (bar_width - 1) / 2, width: 1, ..plot }
            .intersection(plot);
        canvas.lines(guide, std::iter::repeat_n(Line::styled("·", ACCENT), guide.height.into()));
        columns(canvas, plot, bar_width, bars);
    }

    fn draw_axis(&self, cx: &Context, canvas: &mut Canvas, area: Rect, bar_width: u16) {
        let histogram = self.histogram;
        let investigation = cx.investigation;
        let starts = &histogram.starts;
        let bin = self.bin.min(histogram.starts.len() - 1);
        let length = (starts.len() as u16 * bar_width).min(area.width);
        canvas.line(area, Line::styled("─".repeat(length.into()), BORDER));
        let mut put = |line: u16, bin: usize, text: String, style: Style| {
            let x = (bin as u16 * bar_width).min(area.width.saturating_sub(Span::raw(&text).width() as u16));
            canvas.line(
                row(Rect { x: area.x + x, width: area.width - x, ..area }, line),
                Line::styled(text, style),
            );
        };
        for tick in (0..starts.len())
            .step_by(11usize.div_ceil(bar_width.into()))
            .filter(|&tick| tick as u16 * bar_width + 8 <= area.width)
        {
            put(0, tick, "┬".to_owned(), BORDER);
            put(1, tick, number(starts[tick].into()), FAINT);
        }
        let value = if histogram.column.is_ready(investigation) {
            histogram.column.number(investigation, cx.subject())
        } else {
            f32::NAN
        };
        if let Some(own) = histogram.bin_of(value) {
            put(0, own, "◆".to_owned(), WARNING);
        }
        put(
            2,
            0,
            format!("◆ {} = {}", cx.id(cx.subject(), 24), histogram.column.show(investigation, cx.subject())),
            WARNING,
        );

        let end = starts.get(bin + 1).copied().unwrap_or(histogram.highest);
        let range =
            Span::styled(format!("{} to {}", number(starts[bin].into()), number(end.into())), HEADING);
        let counts = CLASSES.iter().zip(&histogram.classes).map(|(&label, class)| {
            Span::styled(
                format!("  {} {}", count(class.counts[bin]), investigation.data().label_name(label)),
                cx.theme.label(label),
            )
        });
        canvas.line(row(area, 3), Line::from_iter([range].into_iter().chain(counts)));
    }
}
