//! What every overlay does.

use crossterm::event::Event;
use ratatui::layout::Rect;

use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::jobs::Jobs;
use crate::tui::message::Message;
use crate::tui::widgets::Canvas;

pub enum OverlayResult {
    Stay(Option<Message>),
    Close(Option<Message>),
}

impl OverlayResult {
    pub const STAY: Self = Self::Stay(None);
    pub const CLOSE: Self = Self::Close(None);
}

pub trait Overlay {
    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Prompt]
    }

    fn act(&mut self, action: Action, cx: &Context) -> OverlayResult;

    /// For input that is no action, such as a letter.
    fn edit(&mut self, _event: &Event, _cx: &Context) -> Option<Message> {
        None
    }

    fn update(&mut self, _cx: &Context, _jobs: &Jobs) -> OverlayResult {
        OverlayResult::STAY
    }

    /// Whether it has been accepted or given a key that it carries out once its work is done. Further keys wait until then.
    fn holds_keys(&self) -> bool {
        false
    }

    /// Whether it holds rows or columns by their numbers, which must not change while it is open.
    fn holds_numbers(&self) -> bool {
        true
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, body: Rect);
}
