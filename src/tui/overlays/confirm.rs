//! Asks before a verdict that covers many rows.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::overlay::{Overlay, OverlayResult};
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::message::Message;
use crate::tui::theme::{FAINT, PLAIN, STRONG};
use crate::tui::widgets::{Canvas, centred, paragraph};

pub struct Confirm {
    pub question: String,
    pub on_yes: Message,
}

impl Overlay for Confirm {
    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Confirm]
    }

    fn act(&mut self, action: Action, _: &Context) -> OverlayResult {
        match action {
            Action::Open => OverlayResult::Close(Some(self.on_yes.clone())),
            Action::Cancel => OverlayResult::Close(Some(Message::Say("Nothing was saved".to_owned()))),
            _ => OverlayResult::STAY,
        }
    }

    fn draw(&self, _: &Context, canvas: &mut Canvas, body: Rect) {
        let width = body.width.min(68);
        let mut lines: Vec<Line> =
            paragraph(&self.question, usize::from(width).saturating_sub(4), PLAIN).collect();
        lines.push(Line::styled("Enter or y says yes, and Esc or n says no.", FAINT));
        let area = centred(body, width, lines.len() as u16 + 2);
        let inner = canvas.overlay(area, Line::styled("Are you sure?", STRONG), Scope::Confirm);
        canvas.lines(inner, lines);
    }
}
