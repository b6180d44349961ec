//! Lines of a list that can lead to a neighbour or to an account.

use ratatui::text::{Line, Span};

use crate::graph::Node;
use crate::tui::context::Context;
use crate::tui::message::Message;
use crate::tui::theme::{FAINT, HEADING, PLAIN, WARNING};
use crate::tui::widgets::paragraph;

/// Wide enough for a reason and its comparison on one line.
pub const WIDE: usize = 66;
/// Wide enough for the time of a hop, or the amount behind an exposure.
pub const DATED: usize = 52;

#[derive(Clone)]
pub struct PaneLine {
    pub line: Line<'static>,
    /// If it is about a neighbour: that node, and the one that it hangs on.
    pub link: Option<(Node, Node)>,
    /// What Enter does.
    pub on_open: Option<Message>,
}

impl<T: Into<Line<'static>>> From<T> for PaneLine {
    fn from(line: T) -> Self {
        Self { line: line.into(), link: None, on_open: None }
    }
}

/// A hub has too many entries to make them all, so each is made when it is asked for.
pub struct Listing<'a> {
    pub length: usize,
    pub entry: Box<dyn Fn(usize) -> PaneLine + 'a>,
}

impl<'a> Listing<'a> {
    pub fn lines(&self) -> impl Iterator<Item = Line<'static>> {
        (0..self.length).map(|index| (self.entry)(index).line)
    }

    pub fn after(self, first: Vec<PaneLine>) -> Listing<'a> {
        let length = first.len() + self.length;
        let entry = move |index: usize| {
            first.get(index).cloned().unwrap_or_else(|| (self.entry)(index - first.len()))
        };
        Listing { length, entry: Box::new(entry) }
    }
}

impl From<Vec<PaneLine>> for Listing<'_> {
    fn from(entries: Vec<PaneLine>) -> Self {
        Self { length: entries.len(), entry: Box::new(move |index| entries[index].clone()) }
    }
}

pub fn heading(text: impl Into<String>) -> PaneLine {
    Line::styled(text.into(), HEADING).into()
}

pub fn remark(text: &str, width: usize) -> Vec<PaneLine> {
    paragraph(text, width, FAINT).map(PaneLine::from).collect()
}

/// A line about another node: `before`, the node in what room is left, and `after`.
pub fn neighbour(
    cx: &Context,
    link: (Node, Node),
    width: usize,
    before: Vec<Span<'static>>,
    after: String,
) -> PaneLine {
    let taken = before.iter().map(Span::width).sum::<usize>() + 6;
    let room_after = match width {
        WIDE.. => 18,
        DATED.. => 7,
        _ => 0,
    };
    let id_width = cx.ids.node_width.min(width.saturating_sub(taken + room_after)).max(4);
    let mut spans = [before, cx.node_spans(link.0, id_width)].concat();
    let is_hidden = cx.selection.hides(link.0, link.1);
    spans.push(if is_hidden {
        Span::styled(" hidden", WARNING)
    } else {
        Span::styled(format!(" {after}"), FAINT)
    });
    PaneLine {
        line: Line::from(spans).style(if is_hidden { PLAIN.crossed_out() } else { PLAIN }),
        link: Some(link),
        on_open: Some(Message::Visit(link.0)),
    }
}
