//! A place in a list, and which part of the list is on screen.

use std::cell::Cell;
use std::ops::Range;

use super::action::Motion;

#[derive(Default)]
pub struct Cursor {
    pub at: usize,
    /// As last drawn.
    top: Cell<usize>,
    height: Cell<usize>,
}

impl Cursor {
    pub fn go(&mut self, motion: Motion, length: usize) {
        let page = self.height.get().max(2) - 1;
        let last = length.saturating_sub(1);
        let at = self.at.min(last);
        self.at = match motion {
            Motion::Up => at.saturating_sub(1),
            Motion::Down => at + 1,
            Motion::PageUp => at.saturating_sub(page),
            Motion::PageDown => at + page,
            Motion::First => 0,
            Motion::Last => last,
        }
        .min(last);
    }

    /// For text without a cursor: moves the page itself.
    pub fn scroll(&mut self, motion: Motion, length: usize) {
        self.go(motion, length.saturating_sub(self.height.get()) + 1);
        self.top.set(self.at);
    }

    /// The rows to draw, scrolled no more than is needed to show the cursor.
    pub fn window(&self, length: usize, height: usize) -> Range<usize> {
        let top = self
            .top
            .get()
            .clamp((self.at + 1).saturating_sub(height.max(1)), self.at)
            .min(length.saturating_sub(height));
        self.top.set(top);
        self.height.set(height);
        top..length.min(top + height)
    }
}
