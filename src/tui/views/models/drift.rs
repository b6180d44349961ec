//! Where recent rows and verdicts differ from what the model in use was trained on.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::choice::RunChoice;
use crate::features::Distribution;
use crate::investigate::drift::{FeatureDrift, LARGE_SHIFT, Rate};
use crate::text::{counted, cut_middle, number, pad, share};
use crate::tui::context::Context;
use crate::tui::theme::{FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, sparkline};

/// From this width, each distribution is also drawn.
const PICTURES_FIT: usize = 56;
const PICTURE_WIDTH: usize = 11;

pub fn draw(_: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
    let inner = canvas.panel(
        area,
        Line::styled(format!("Drift of {}", cx.investigation.scoring().name()), STRONG),
        None,
        false,
    );
    let Some(drift) = cx.drift.filter(|drift| drift.rows > 0 || drift.precision.is_some()) else {
        return canvas
            .placeholder(inner, "Drift is measured once enough rows or verdicts have come since training.");
    };
    let mut lines = vec![Line::styled("In training → now", FAINT)];
    let rate_line = |name: &'static str, rate: Rate, noun: &str, is_alarming: bool| {
        let figures = Span::styled(
            format!("{} → {}", share(rate.then), share(rate.now)),
            if is_alarming { WARNING.patch(STRONG) } else { STRONG },
        );
        Line::from(vec![
            Span::raw(name),
            figures,
            Span::styled(format!(" of {}", counted(rate.cases, noun)), FAINT),
        ])
    };
    lines.extend(
        drift.precision.map(|rate| rate_line("precision ", rate, "verdict", drift.has_lost_precision())),
    );
    lines.extend(
        drift.flag_rate.map(|rate| rate_line("flagged   ", rate, "row", drift.has_other_flag_rate())),
    );
    let width = usize::from(inner.width);
    let has_pictures = width >= PICTURES_FIT;
    let name_width = width.saturating_sub(if has_pictures { 2 * PICTURE_WIDTH + 8 } else { 21 }).min(30);
    if !drift.shifts.is_empty() {
        let what = if has_pictures { "bins then   bins now" } else { "median" };
        lines.push(Line::styled(format!("{}  PSI  {what}", pad("", name_width)), FAINT));
    }
    let shifts = drift.shifts.iter().map(|shift| shift_line(shift, name_width, has_pictures));
    canvas.lines(inner, lines.into_iter().chain(shifts));
}

fn shift_line(shift: &FeatureDrift, name_width: usize, has_pictures: bool) -> Line<'static> {
    let style = if shift.distance >= LARGE_SHIFT { WARNING } else { PLAIN };
    let sides = [&shift.then, &shift.now];
    let tallest = sides.iter().flat_map(|side| &side.shares).copied().fold(0.0, f64::max);
    let picture =
        |side: &Distribution| pad(&sparkline(side.shares.iter().map(|share| share / tallest)), PICTURE_WIDTH);
    let median = |side: &Distribution| number(side.median.map_or(f64::NAN, f64::from));
    let comparison =
        if has_pictures { sides.map(picture).join(" ") } else { sides.map(median).join(" → ") };
    let name = pad(&cut_middle(&shift.name, name_width), name_width);
    Line::from(vec![
        Span::styled(format!("{name} {:4.2}  ", shift.distance), style),
        Span::styled(comparison, FAINT),
    ])
}
