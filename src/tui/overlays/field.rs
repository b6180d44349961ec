//! A line that is being typed, in a box at the bottom of the view.

use crossterm::event::Event;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use crate::text::printable;
use crate::tui::action::Scope;
use crate::tui::theme::{STRONG, WARNING};
use crate::tui::widgets::Canvas;

#[derive(Default)]
pub struct Field(Input);

impl Field {
    pub fn new(text: impl Into<String>) -> Self {
        Self(Input::new(text.into()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    /// Whether the text has changed.
    pub fn edit(&mut self, event: &Event) -> bool {
        let before = self.text().to_owned();
        match event {
            Event::Paste(text) => {
                for character in text.trim().chars() {
                    self.0.handle(InputRequest::InsertChar(if character.is_control() {
                        ' '
                    } else {
                        character
                    }));
                }
            }
            _ => _ = self.0.handle_event(event),
        }
        self.text() != before
    }

    /// `pointer` marks a part of the text from below. Returns the area for `rows_below` further rows.
    pub fn draw(
        &self,
        canvas: &mut Canvas,
        body: Rect,
        title: &str,
        pointer: Option<String>,
        rows_below: usize,
    ) -> Rect {
        let height = ((3 + usize::from(pointer.is_some()) + rows_below) as u16).min(body.height);
        let area = Rect { y: body.bottom() - height, height, ..body };
        let inner = canvas.overlay(area, Line::styled(title.to_owned(), STRONG), Scope::Prompt);
        let scroll = self.0.visual_scroll(usize::from(inner.width).saturating_sub(1));
        let scrolled = |text: &str| {
            let rest = text.unicode_truncate_start(text.width().saturating_sub(scroll)).0;
            rest.unicode_truncate(inner.width.into()).0.to_owned()
        };
        let caret = Position::new(inner.x + self.0.visual_cursor().saturating_sub(scroll) as u16, inner.y);
        canvas.caret = (!inner.is_empty()).then_some(caret);
        let pointer = pointer.map(|pointer| Line::styled(scrolled(&pointer), WARNING));
        canvas.lines(inner, [Line::raw(scrolled(&printable(self.text())))].into_iter().chain(pointer))
    }
}
