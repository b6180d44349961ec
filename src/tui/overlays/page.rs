//! Pages of text that lie over a view: the help, and the account of the data.

use std::cell::Cell;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::glossary;
use super::overlay::{Overlay, OverlayResult};
use crate::data::Note;
use crate::train::overview;
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::keys::{self, BINDINGS};
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::widgets::{Canvas, centred, note_lines};

const MOST_WIDTH: u16 = 110;

pub struct Page {
    title: &'static str,
    /// Each with its heading, which may be empty.
    sections: Vec<(&'static str, Vec<Note>)>,
    scroll: Cursor,
    /// In lines, as last drawn.
    length: Cell<usize>,
}

impl Page {
    fn new(title: &'static str, sections: Vec<(&'static str, Vec<Note>)>) -> Self {
        Self { title, sections, scroll: Cursor::default(), length: Cell::new(0) }
    }

    /// The terms of the view at hand, then its keys, and then all others.
    pub fn help(view: View, mut scopes: Vec<Scope>, cx: &Context) -> Self {
        for binding in BINDINGS {
            if !scopes.contains(&binding.scope) {
                scopes.push(binding.scope);
            }
        }
        let terms = glossary::terms(view, cx.data()).map(|(term, meaning)| Note::fact(term, meaning));
        let keys_of = |scope: Scope| {
            (
                scope.title(),
                keys::of(&[scope]).map(|binding| Note::fact(binding.keys, binding.help)).collect(),
            )
        };
        let sections =
            [("On this screen", terms.collect())].into_iter().chain(scopes.into_iter().map(keys_of));
        Self::new("Terms and keys", sections.collect())
    }

    pub fn about(notes: &[Note], cx: &Context) -> Self {
        let unmatched = cx.investigation.verdict_index.unmatched.iter().map(|entry| {
            let about = entry.subject.as_ref().map_or(&entry.id, |subject| &subject.description);
            Note::notice(
                "unmatched",
                format!("{} by {} on {about}. {}", entry.verdict.name(), entry.by.author, entry.note),
            )
        });
        let all = overview::totals(&cx.investigation.opened)
            .into_iter()
            .chain(notes.iter().cloned())
            .chain(unmatched);
        Self::new("What was read", vec![("", all.collect())])
    }
}

impl Overlay for Page {
    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Popup, Scope::Moving]
    }

    fn act(&mut self, action: Action, _: &Context) -> OverlayResult {
        match action {
            Action::Move(motion) => self.scroll.scroll(motion, self.length.get()),
            Action::Point(..) => {}
            _ => return OverlayResult::CLOSE,
        }
        OverlayResult::STAY
    }

    fn holds_numbers(&self) -> bool {
        false
    }

    fn draw(&self, _: &Context, canvas: &mut Canvas, body: Rect) {
        let width = body.width.min(MOST_WIDTH);
        let mut lines = Vec::new();
        for (heading, notes) in &self.sections {
            lines.extend((!lines.is_empty()).then(Line::default));
            lines.extend((!heading.is_empty()).then(|| Line::styled(*heading, STRONG)));
            lines.extend(note_lines(notes.iter().cloned(), usize::from(width).saturating_sub(4)));
        }
        let area = centred(body, width, lines.len().min(1000) as u16 + 2);
        let inner = canvas.overlay(area, Line::styled(self.title, STRONG), Scope::Popup);
        self.length.set(lines.len());
        let window = self.scroll.window(lines.len(), inner.height.into());
        if window.end < lines.len() {
            canvas.footnote(area, Line::styled("↓ more", FAINT));
        }
        canvas.lines(inner, lines[window].iter().cloned());
    }
}
