//! How far a long job has come. Commands draw it on standard error; the explorer draws it itself.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(Clone)]
pub struct Progress(ProgressBar);

impl Progress {
    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// A bar on standard error, drawn only where that is a terminal.
    pub fn on_stderr() -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:28.cyan/dim} {percent:>3}% {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// Begins a stage of `total` units of work.
    pub fn stage(&self, name: impl AsRef<str>, total: u64) {
        self.0.reset();
        self.0.set_length(total.max(1));
        self.say(name);
        if !self.0.is_hidden() {
            self.0.enable_steady_tick(Duration::from_millis(120));
        }
    }

    /// Gives the current stage so many units of work.
    pub fn set_length(&self, total: u64) {
        self.0.set_length(total.max(1));
    }

    pub fn say(&self, message: impl AsRef<str>) {
        self.0.set_message(crate::text::printable(message.as_ref()).into_owned());
    }

    pub fn advance(&self, units: u64) {
        self.0.inc(units);
    }

    /// Takes the bar off the screen until the next stage.
    pub fn clear(&self) {
        self.0.finish_and_clear();
    }

    /// The stage's name, and the share of it that is done.
    pub fn state(&self) -> (String, f64) {
        let share = self.0.position() as f64 / self.0.length().unwrap_or(1).max(1) as f64;
        (self.0.message(), share.min(1.0))
    }
}
