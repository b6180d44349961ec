//! Curves. ratatui draws nothing for a NaN or an axis without a span, so both are dealt with here.

use std::convert::identity;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Chart, Dataset, GraphType};

use super::canvas::Canvas;
use crate::text::number;
use crate::tui::theme::{BORDER, FAINT};

pub struct ChartSeries {
    /// Empty for one that the legend leaves out.
    pub name: String,
    pub style: Style,
    pub points: Vec<(f64, f64)>,
}

/// A bound that is `None` follows the points.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub x: [Option<f64>; 2],
    pub y: [Option<f64>; 2],
}

pub const UNIT: [Option<f64>; 2] = [Some(0.0), Some(1.0)];

fn span(values: impl Iterator<Item = f64> + Clone, [low, high]: [Option<f64>; 2]) -> [f64; 2] {
    let low = low.or_else(|| values.clone().reduce(f64::min)).unwrap_or(0.0);
    let high = high.or_else(|| values.reduce(f64::max)).unwrap_or(1.0);
    if high > low { [low, high] } else { [low - 0.1 * low.abs(), low + 0.1 * low.abs().max(1.0)] }
}

pub fn draw(canvas: &mut Canvas, area: Rect, series: Vec<ChartSeries>, bounds: Bounds) {
    draw_scaled(canvas, area, series, bounds, identity);
}

/// Shares over a logarithmic axis.
pub fn draw_over_log(canvas: &mut Canvas, area: Rect, mut series: Vec<ChartSeries>) {
    series.iter_mut().flat_map(|series| &mut series.points).for_each(|point| point.0 = point.0.ln());
    draw_scaled(canvas, area, series, Bounds { x: [None; 2], y: UNIT }, |x| (x.exp() * 10.0).round() / 10.0);
}

/// `x_value` gives the value that a place across stands for.
fn draw_scaled(
    canvas: &mut Canvas,
    area: Rect,
    mut series: Vec<ChartSeries>,
    bounds: Bounds,
    x_value: fn(f64) -> f64,
) {
    series.iter_mut().for_each(|series| series.points.retain(|(x, y)| x.is_finite() && y.is_finite()));
    let points = || series.iter().flat_map(|series| &series.points);
    if points().next().is_none() || area.width < 12 || area.height < 4 {
        return canvas.placeholder(area, if points().next().is_none() { "No points yet" } else { "No room" });
    }
    let x = span(points().map(|point| point.0), bounds.x);
    let y = span(points().map(|point| point.1), bounds.y);
    let legend = series
        .iter()
        .filter(|series| !series.name.is_empty())
        .map(|series| Span::styled(format!("● {}  ", series.name), series.style));
    let area = canvas.lines(area, [Line::from_iter(legend)]);

    series
        .iter_mut()
        .flat_map(|series| &mut series.points)
        .for_each(|point| point.1 = point.1.clamp(y[0], y[1]));
    let dataset = |series| {
        let ChartSeries { style, points, .. }: &ChartSeries = series;
        let (marker, kind) = if points.len() == 1 {
            (Marker::Dot, GraphType::Scatter)
        } else {
            (Marker::Braille, GraphType::Line)
        };
        Dataset::default().marker(marker).graph_type(kind).style(*style).data(points)
    };
    let axis = |[low, high]: [f64; 2], with_middle: bool, value_at: fn(f64) -> f64| {
        let values = [Some(low), with_middle.then_some(low.midpoint(high)), Some(high)].into_iter().flatten();
        let rounded =
            |value: f64| if high - low >= 10.0 { value.round() } else { (value * 1000.0).round() / 1000.0 };
        let text =
            |value: f64| if value.abs() < 10.0 { rounded(value).to_string() } else { number(rounded(value)) };
        Axis::default()
            .bounds([low, high])
            .style(BORDER)
            .labels(values.map(|value| Span::styled(text(value_at(value)), FAINT)))
    };
    canvas.widget(
        area,
        Chart::new(series.iter().rev().map(dataset).collect())
            .x_axis(axis(x, area.width > 30, x_value))
            .y_axis(axis(y, area.height > 8, identity)),
    );
}

#[cfg(test)]
mod tests {
    use ratatui::buffer::Buffer;

    use super::*;
    use crate::tui::theme::Theme;

    #[test]
    fn flat_curves_and_those_with_gaps_are_drawn() {
        for values in [[0.0, 0.0, 0.0], [0.7, 0.7, 0.7], [0.3, f64::NAN, 0.5]] {
            let mut buffer = Buffer::empty(Rect::new(0, 0, 40, 10));
            let area = buffer.area;
            let points = (1..).map(f64::from).zip(values).collect();
            draw(
                &mut Canvas::new(&mut buffer, Theme::default()),
                area,
                vec![ChartSeries { name: String::new(), style: FAINT, points }],
                Bounds::default(),
            );
            let dots = buffer
                .content
                .iter()
                .filter(|cell| ("\u{2801}"..="\u{28ff}").contains(&cell.symbol()))
                .count();
            assert!(dots > 20, "{values:?}");
        }
    }
}
