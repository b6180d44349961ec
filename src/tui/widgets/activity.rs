//! Transfers along a line of time.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, row};
use super::marks::columns;
use crate::data::{Clock, DAY};
use crate::investigate::account::{Activity, ActivityBin};
use crate::tui::theme::{ACCENT, BORDER, FAINT, STRONG, WARNING};

/// The ends of an axis that spans less than this show their hours.
const SHORT_SPAN: f64 = 7.0 * DAY;
const CELLS_PER_TIME: f64 = 13.0;
const HOUR: f64 = 3600.0;
/// The distances between the times on an axis.
#[rustfmt::skip]
const STEPS: [f64; 15] = [
    60.0, 300.0, 900.0, 1800.0, HOUR, 3.0 * HOUR, 6.0 * HOUR, 12.0 * HOUR,
    DAY, 2.0 * DAY, 7.0 * DAY, 14.0 * DAY, 28.0 * DAY, 91.0 * DAY, 364.0 * DAY,
];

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

/// The first and the last moment, round times between them, and a mark under one moment.
pub fn draw_axis(canvas: &mut Canvas, area: Rect, activity: &Activity, clock: Clock, marked: Option<f64>) {
    let width = activity.bins.len().min(area.width.into());
    let place = marked.and_then(|time| activity.bin_of(time)).filter(|&place| place < width);
    let mut put = |x: usize, span: Span<'static>| {
        let x = x.min(area.width.into()) as u16;
        canvas.line(row(Rect { x: area.x + x, width: area.width - x, ..area }, 0), Line::from(span));
    };
    put(0, Span::styled("─".repeat(width), BORDER));
    let has_hours = activity.end - activity.start < SHORT_SPAN;
    let [first, last] = [activity.start, activity.end]
        .map(|time| if has_hours { clock.show(time) } else { clock.show_day(time) });
    // An end gives way to the mark, and moves beside it.
    let first_start = place.filter(|&place| place <= first.len()).map_or(0, |place| place + 2);
    let last_start = width.saturating_sub(last.len());
    let last_start = place
        .filter(|&place| place + 1 >= last_start)
        .map_or(last_start, |place| place.saturating_sub(last.len() + 1));
    let first = (activity.start < activity.end).then_some((first_start, first));
    let mut taken = Vec::from_iter(place.map(|place| place..place + 1));
    for (start, text) in
        [(last_start, last)].into_iter().chain(first).chain(round_times(activity, clock, width))
    {
        let end = start + text.chars().count();
        if end <= width && taken.iter().all(|other| end < other.start || other.end < start) {
            taken.push(start..end);
            put(start, Span::styled(text, FAINT));
        }
    }
    if let Some(place) = place {
        put(place, Span::styled("↑", WARNING.patch(STRONG)));
    }
}

/// Each with its place on an axis of this width.
fn round_times(activity: &Activity, clock: Clock, width: usize) -> Vec<(usize, String)> {
    let least_step = (activity.end - activity.start) * CELLS_PER_TIME / width as f64;
    let step = STEPS.into_iter().find(|&step| step >= least_step);
    let Some(step) = step.filter(|_| clock == Clock::Calendar) else { return Vec::new() };
    let steps = (activity.start / step).ceil() as i64..(activity.end / step).ceil() as i64;
    let label = |time: f64| {
        let format = match step {
            _ if step > 30.0 * DAY => "%Y-%m-%d",
            _ if time.rem_euclid(DAY) == 0.0 => "%-d %b",
            _ => "%H:%M",
        };
        Some((activity.bin_of(time)?, format!("┴{}", clock.show_as(time, format))))
    };
    steps.filter_map(|count| label(count as f64 * step)).collect()
}
