//! One histogram for each class, over a shared axis.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::investigate::Column;
use crate::investigate::histogram::{CLASSES, Histogram};
use crate::text::{count, cut, cut_middle, number};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::theme::{ACCENT, BORDER, FAINT, HEADING, STRONG, WARNING};
use crate::tui::widgets::{Canvas, columns, row};

const MOST_BINS: usize = 64;

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let (state, desk) = (&app.scores, &app.desk);
    let scale = |logarithmic: bool| if logarithmic { "log" } else { "linear" };
    let scales =
        format!(" · {} values, {} counts", scale(state.log_values == Some(true)), scale(state.log_counts));
    let name = Span::styled(cut(&state.columns[state.cursor.at].name(desk), 30), STRONG);
    let inner = canvas.panel(area, Line::from(vec![name, Span::styled(scales, FAINT)]), None, true);
    let width = usize::from(inner.width);
    state.bins.set((width / width.div_ceil(MOST_BINS).max(1)).max(1));
    let Some(histogram) = state.histogram.latest() else { return };
    if let Column::Subscore(subscore) = histogram.column
        && !desk.subscores.bounded(subscore).is_empty()
    {
        canvas.footnote(
            area,
            Line::styled(
                format!("{} values are lower bounds", count(desk.subscores.bounded(subscore).len())),
                WARNING,
            ),
        );
    }

    let bar_width = (width / histogram.starts.len()).clamp(1, 8) as u16;
    let [plots, axis] = Layout::vertical([Constraint::Fill(1), Constraint::Length(4)]).areas(inner);
    let present: Vec<usize> =
        (0..CLASSES.len()).filter(|&class| desk.data().labels.contains(&CLASSES[class])).collect();
    for (&class, &plot) in
        present.iter().zip(Layout::vertical(present.iter().map(|_| Constraint::Fill(1))).split(plots).iter())
    {
        draw_class(app, canvas, plot, histogram, class, bar_width);
    }
    let bin_area = |bin: usize| {
        Rect { x: inner.x + bin as u16 * bar_width, width: bar_width, ..inner }.intersection(inner)
    };
    canvas.targets.extend((0..histogram.starts.len()).map(|bin| (bin_area(bin), Action::Pick(bin))));
    draw_axis(app, canvas, axis, histogram, bar_width);
}

fn draw_class(
    app: &App,
    canvas: &mut Canvas,
    area: Rect,
    histogram: &Histogram,
    class: usize,
    bar_width: u16,
) {
    let (own, label, state) = (&histogram.classes[class], CLASSES[class], &app.scores);
    let style = canvas.look.label(label);
    let mut figures =
        vec![("", count(own.total)), ("mean ", number(own.mean)), ("median ", number(own.median))];
    figures.extend((own.missing > 0).then(|| ("missing ", count(own.missing))));
    let figures = figures
        .into_iter()
        .flat_map(|(name, value)| [Span::styled(format!("  {name}"), FAINT), Span::raw(value)]);
    let name =
        Span::styled(format!("{} {}", label.glyph(), app.desk.data().label_name(label)), style.patch(STRONG));
    let plot = canvas.lines(area, [Line::from_iter([name].into_iter().chain(figures))]);

    let height = |count: usize| if state.log_counts { (count as f64).ln_1p() } else { count as f64 };
    let tallest = height(own.counts.iter().copied().max().unwrap_or(0));
    let bars = own
        .counts
        .iter()
        .enumerate()
        .map(|(bin, &count)| (height(count) / tallest, if bin == state.bin { ACCENT } else { style }));
    let guide = Rect { x: plot.x + state.bin as u16 * bar_width + (bar_width - 1) / 2, width: 1, ..plot }
        .intersection(plot);
    canvas.lines(guide, std::iter::repeat_n(Line::styled("·", ACCENT), guide.height.into()));
    columns(canvas, plot, bar_width, bars);
}

fn draw_axis(app: &App, canvas: &mut Canvas, area: Rect, histogram: &Histogram, bar_width: u16) {
    let (desk, starts, bin) = (&app.desk, &histogram.starts, app.scores.bin.min(histogram.starts.len() - 1));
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
    let value = histogram.column.number(desk, app.subject);
    if let Some(own) = histogram.bin_of(value) {
        put(0, own, "◆".to_owned(), WARNING);
    }
    put(
        2,
        0,
        format!(
            "◆ {} = {}",
            cut_middle(desk.data().id(app.subject), 24),
            histogram.column.show(desk, app.subject)
        ),
        WARNING,
    );

    let end = starts.get(bin + 1).copied().unwrap_or(histogram.highest);
    let range = Span::styled(format!("{} to {}", number(starts[bin].into()), number(end.into())), HEADING);
    let counts = CLASSES.iter().zip(&histogram.classes).map(|(&label, class)| {
        Span::styled(
            format!("  {} {}", count(class.counts[bin]), desk.data().label_name(label)),
            app.launch.look.label(label),
        )
    });
    canvas.line(row(area, 3), Line::from_iter([range].into_iter().chain(counts)));
}
