//! Small pictures that fit into a line.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::canvas::Canvas;
use crate::text::pad;
use crate::tui::theme::{ACCENT, BORDER};

const HEIGHTS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Exactly `width` cells. A line rather than blocks, which would fuse into a wall from row to row.
pub fn bar(share: f32, width: usize) -> String {
    let halves = (share.clamp(0.0, 1.0) * 2.0 * width as f32).ceil() as usize;
    pad(&("━".repeat(halves / 2) + &"╸".repeat(halves % 2)), width)
}

pub fn gauge(share: f64, width: usize) -> Vec<Span<'static>> {
    let done = (share.clamp(0.0, 1.0) * width as f64).round() as usize;
    vec![Span::styled("━".repeat(done), ACCENT), Span::styled("─".repeat(width - done), BORDER)]
}

/// Values from 0 to 1.
pub fn sparkline(values: impl Iterator<Item = f64>) -> String {
    values.map(|value| HEIGHTS[((value * 8.0) as usize).min(7)]).collect()
}

/// Upright bars, each a share of the area's height. Any share above zero shows, so that rare bins stay visible.
pub fn columns(canvas: &mut Canvas, area: Rect, bar_width: u16, bars: impl Iterator<Item = (f64, Style)>) {
    let gap = u16::from(bar_width > 2);
    for (left, (share, style)) in
        (area.x..area.right()).step_by(bar_width.into()).zip(bars).filter(|(_, (share, _))| *share > 0.0)
    {
        let eighths = ((share * 8.0 * f64::from(area.height)).round() as u16).max(1);
        for place in (Rect { x: left, width: bar_width - gap, ..area }).intersection(area).positions() {
            let filled = eighths.saturating_sub(8 * (area.bottom() - 1 - place.y)).min(8);
            if let Some(cell) = canvas.buffer.cell_mut(place).filter(|_| filled > 0) {
                cell.set_char(HEIGHTS[usize::from(filled) - 1]).set_style(style);
            }
        }
    }
}
