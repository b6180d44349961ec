//! The names of classes, and the marks along an axis.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::data::Label;
use crate::investigate::by_class::{Bins, Class};
use crate::tui::context::Context;
use crate::tui::theme::{BORDER, FAINT, Theme, WARNING};
use crate::tui::widgets::{Canvas, row};

const TICK_GAP: u16 = 11;

pub fn class_glyph(class: Class) -> &'static str {
    match class {
        Class::Labelled(label) => label.glyph(),
        Class::Flagged => "●",
        Class::Unflagged => Label::UNKNOWN.glyph(),
    }
}

pub fn class_style(theme: Theme, class: Class) -> Style {
    match class {
        Class::Labelled(label) => theme.label(label),
        Class::Flagged => WARNING,
        Class::Unflagged => FAINT,
    }
}

/// `▲ fraud`.
pub fn class_span(cx: &Context, class: Class) -> Span<'static> {
    Span::styled(format!("{} {}", class_glyph(class), class.name(cx.data())), class_style(cx.theme, class))
}

/// `.93↑`: an AUROC folded about 0.5, and whether the class that is sought has the higher values.
pub fn folded_auroc(auroc: f64) -> String {
    let folded = crate::text::score_text(auroc.max(1.0 - auroc) as f32, 2);
    let way = match auroc {
        0.505.. => '↑',
        ..=0.495 => '↓',
        _ => ' ',
    };
    format!("{folded}{way}")
}

pub fn scale_name(is_logarithmic: bool) -> &'static str {
    if is_logarithmic { "log" } else { "linear" }
}

/// The bin of the selected row, if it is on the axis.
pub fn subject_bin(cx: &Context, bins: &Bins) -> Option<usize> {
    let column = Some(bins.column).filter(|column| column.is_ready(cx.investigation))?;
    bins.place_of(column.number(cx.investigation, cx.subject()))
}

/// Writes from this cell of the area's first row on, or from further left if it would not fit.
pub fn put<'t>(canvas: &mut Canvas, area: Rect, offset: u16, text: impl Into<Line<'t>>) {
    let text = text.into();
    let offset = offset.min(area.width.saturating_sub(text.width() as u16));
    canvas.line(Rect { x: area.x + offset, width: area.width - offset, ..area }, text);
}

/// A line with ticks, and their values below it. `offset` says where each bin starts, and the last one ends.
pub fn draw_ticks(canvas: &mut Canvas, area: Rect, bins: &Bins, offset: impl Fn(usize) -> u16) {
    let length = offset(bins.count()).min(area.width);
    canvas.line(area, Line::styled("─".repeat(length.into()), BORDER));
    let mut free_from = 0;
    for bin in 0..bins.count() {
        let text = bins.tick(bin);
        if offset(bin) >= free_from && offset(bin) + text.len() as u16 <= area.width {
            put(canvas, area, offset(bin), Span::styled("┬", BORDER));
            put(canvas, row(area, 1), offset(bin), Span::styled(text, FAINT));
            free_from = offset(bin) + TICK_GAP;
        }
    }
}
