//! How far a long job has come. Commands draw it on standard error; the explorer draws it itself.

use std::time::Duration;

use indicatif::ProgressBar;

#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    tell: fn(&str),
}

impl Progress {
    /// `tell` is given each notice.
    pub fn new(bar: ProgressBar, tell: fn(&str)) -> Self {
        Self { bar, tell }
    }

    pub fn hidden() -> Self {
        Self::notices_only(|_| ())
    }

    /// No bar, for work that is repeated all the time.
    pub fn notices_only(tell: fn(&str)) -> Self {
        Self::new(ProgressBar::hidden(), tell)
    }

    /// Begins a stage of `total` units of work.
    pub fn stage(&self, name: impl AsRef<str>, total: u64) {
        self.bar.reset();
        self.bar.set_length(total.max(1));
        self.say(name);
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(120));
        }
    }

    /// Gives the current stage so many units of work.
    pub fn set_length(&self, total: u64) {
        self.bar.set_length(total.max(1));
    }

    pub fn say(&self, message: impl AsRef<str>) {
        self.bar.set_message(crate::text::printable(message.as_ref()).into_owned());
    }

    pub fn notice(&self, text: &str) {
        self.bar.suspend(|| (self.tell)(&crate::text::printable(text)));
    }

    pub fn advance(&self, units: u64) {
        self.bar.inc(units);
    }

    /// Takes the bar off the screen until the next stage.
    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// The stage's name, and the share of it that is done.
    pub fn state(&self) -> (String, f64) {
        let share = self.bar.position() as f64 / self.bar.length().unwrap_or(1).max(1) as f64;
        (self.bar.message(), share.min(1.0))
    }
}
