//! Pages that lie over a view: the help, and the account of the data.

use std::cell::Cell;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::action::{Action, Scope};
use super::app::App;
use super::cursor::Cursor;
use super::keys::{self, BINDINGS};
use super::theme::{FAINT, HEADING, STRONG};
use super::widgets::{Canvas, centred, note_lines};
use crate::data::Note;
use crate::text::pad;
use crate::train::overview;

const NAME_WIDTH: usize = 18;

pub struct Popup {
    is_help: bool,
    scroll: Cursor,
    /// In lines, as last drawn.
    length: Cell<usize>,
}

impl Popup {
    pub fn help() -> Self {
        Self { is_help: true, scroll: Cursor::default(), length: Cell::new(0) }
    }

    pub fn about() -> Self {
        Self { is_help: false, ..Self::help() }
    }

    pub fn act(app: &mut App, action: Action) {
        match (action, &mut app.popup) {
            (Action::Move(motion), Some(popup)) => popup.scroll.scroll(motion, popup.length.get()),
            (Action::Point(..), _) => {}
            _ => app.popup = None,
        }
    }

    pub fn draw(&self, app: &App, canvas: &mut Canvas, body: Rect) {
        let width = body.width.min(if self.is_help { 78 } else { 110 });
        let lines = if self.is_help { help(app) } else { about(app, usize::from(width).saturating_sub(4)) };
        let area = centred(body, width, lines.len() as u16 + 2);
        let inner = canvas.overlay(
            area,
            Line::styled(if self.is_help { "Keys" } else { "What was read" }, STRONG),
            Scope::Popup,
        );
        self.length.set(lines.len());
        let window = self.scroll.window(lines.len(), inner.height.into());
        if window.end < lines.len() {
            canvas.footnote(area, Line::styled("↓ more", FAINT));
        }
        canvas.lines(inner, lines[window].iter().cloned());
    }
}

/// The keys of the view at hand come first.
fn help(app: &App) -> Vec<Line<'static>> {
    let mut scopes = app.view_scopes();
    for binding in BINDINGS {
        if !scopes.contains(&binding.scope) {
            scopes.push(binding.scope);
        }
    }
    let legend = "▲ known fraud   ■ known honest   ○ unknown   ↺ cycle   ━ high attention";
    let mut lines = vec![Line::styled(legend, FAINT)];
    for scope in scopes {
        lines.extend([Line::default(), Line::styled(scope.title(), STRONG)]);
        lines.extend(keys::of(&[scope]).map(|binding| {
            Line::from(vec![Span::styled(pad(binding.keys, NAME_WIDTH), HEADING), Span::raw(binding.help)])
        }));
    }
    lines
}

fn about(app: &App, width: usize) -> Vec<Line<'static>> {
    let unmatched = app.desk.casebook.unmatched.iter().map(|entry| {
        let about = entry.subject.as_ref().map_or(&entry.id, |subject| &subject.description);
        Note::notice(
            "unmatched",
            format!("{} by {} on {about}. {}", entry.verdict.name(), entry.author, entry.note),
        )
    });
    note_lines(
        overview::totals(&app.desk.opened).into_iter().chain(app.notes.iter().cloned()).chain(unmatched),
        width,
    )
}
