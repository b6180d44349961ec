//! The lines of the details' tabs.

mod data;
mod history;
mod links;
mod trace;
mod why;

use ratatui::text::{Line, Span};

pub use self::data::data;
pub use self::history::history;
pub use self::links::links;
pub use self::trace::{exposure_line, paths_to_fraud, shapes_line, trace};
pub use self::why::{reason_line, what_if_line, why};
use super::details::Entry;
use crate::graph::Node;
use crate::tui::app::App;
use crate::tui::theme::{FAINT, HEADING, PLAIN, WARNING};
use crate::tui::widgets::{node_spans, paragraph};

/// Wide enough for a reason and its comparison on one line.
const WIDE: usize = 66;
/// Wide enough for the time of a hop, or the amount behind an exposure.
const DATED: usize = 52;

fn heading(text: impl Into<String>) -> Entry {
    Line::styled(text.into(), HEADING).into()
}

fn remark(text: &str, width: usize) -> Vec<Entry> {
    paragraph(text, width, FAINT).map(Entry::from).collect()
}

/// A line about another node: `before`, the node in what room is left, and `after`.
fn neighbour(
    app: &App,
    link: (Node, Node),
    width: usize,
    before: Vec<Span<'static>>,
    after: String,
) -> Entry {
    let taken = before.iter().map(Span::width).sum::<usize>() + 6;
    let room = width.saturating_sub(taken + if width >= WIDE { 18 } else { 7 * usize::from(width >= DATED) });
    let mut spans =
        [before, node_spans(&app.desk, app.launch.look, link.0, app.queue.id_width.min(room).max(4))]
            .concat();
    let is_hidden = app.hides(link.0, link.1);
    spans.push(if is_hidden {
        Span::styled(" hidden", WARNING)
    } else {
        Span::styled(format!(" {after}"), FAINT)
    });
    Entry {
        line: Line::from(spans).style(if is_hidden { PLAIN.crossed_out() } else { PLAIN }),
        link: Some(link),
    }
}
