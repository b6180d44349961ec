//! An account's transfers along a line of time.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, row};
use super::marks::columns;
use crate::data::Clock;
use crate::investigate::account::{Activity, ActivityBin};
use crate::tui::theme::{ACCENT, BORDER, FAINT, STRONG, WARNING};

/// Which way's money a chart shows.
#[derive(Clone, Copy, PartialEq)]
pub enum MoneyDirection {
    In,
    Out,
    Both,
}

impl MoneyDirection {
    fn size(self, bin: &ActivityBin) -> f64 {
        match self {
            Self::In => bin.paid_in,
            Self::Out => bin.paid_out,
            Self::Both => bin.paid_in.max(bin.paid_out),
        }
    }

    /// The size of the tallest bar.
    pub fn tallest(self, activity: &Activity) -> f64 {
        activity.bins.iter().map(|bin| self.size(bin)).fold(0.0, f64::max)
    }
}

/// A bar for each bin. Those with known fraud or a flag have its colour.
pub fn draw_bars(canvas: &mut Canvas, area: Rect, activity: &Activity, way: MoneyDirection) {
    let theme = canvas.theme;
    let tallest = way.tallest(activity);
    let bar = |bin: &ActivityBin| {
        let style = match (bin.has_fraud, bin.has_flag) {
            (true, _) => theme.fraud(),
            (_, true) => WARNING,
            _ => ACCENT,
        };
        (way.size(bin) / tallest, style)
    };
    columns(canvas, area, 1, activity.bins.iter().map(bar));
}

/// The first and the last day, and a mark under one moment.
pub fn draw_axis(canvas: &mut Canvas, area: Rect, activity: &Activity, clock: Clock, marked: Option<f64>) {
    let width = activity.bins.len().min(area.width.into());
    let place = marked.and_then(|time| activity.bin_of(time)).filter(|&place| place < width);
    let mut put = |x: usize, span: Span<'static>| {
        let x = x.min(area.width.into()) as u16;
        canvas.line(row(Rect { x: area.x + x, width: area.width - x, ..area }, 0), Line::from(span));
    };
    put(0, Span::styled("─".repeat(width), BORDER));
    let [first, last] = [activity.start, activity.end].map(|time| clock.show_day(time));
    let last_start = width.saturating_sub(last.len());
    // A date gives way to the mark, and moves beside it.
    let first_start = place.filter(|&place| place <= first.len()).map_or(0, |place| place + 2);
    let last_start = place
        .filter(|&place| place + 1 >= last_start)
        .map_or(last_start, |place| place.saturating_sub(last.len() + 1));
    if first_start + first.len() < last_start {
        put(first_start, Span::styled(first, FAINT));
        put(last_start, Span::styled(last, FAINT));
    }
    if let Some(place) = place {
        put(place, Span::styled("↑", WARNING.patch(STRONG)));
    }
}
