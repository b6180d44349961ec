//! How a fit tells of its progress.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::progress::Progress;
use crate::workspace::run_files::Event;
use crate::workspace::{Run, RunWriter};

/// All that a fit needs of its surroundings.
pub(super) trait Reporter {
    fn progress(&self) -> &Progress;

    fn log(&self, event: Event) -> Result<()>;

    fn stop_requested(&self) -> bool;

    /// Without one, a fit saves nothing and cannot be resumed.
    fn checkpoint_path(&self) -> Option<PathBuf>;

    fn notice(&self, text: String) -> Result<()> {
        self.log(Event::Notice { text })
    }

    fn working(&self, text: &str) -> Result<()> {
        self.log(Event::Working { text: text.to_owned() })
    }
}

/// Whoever started the run.
pub struct Observer<'a> {
    pub progress: &'a Progress,
    /// Set to finish with the best so far.
    pub stop: &'a AtomicBool,
    pub on_event: &'a dyn Fn(&Event),
}

impl Observer<'_> {
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

impl Reporter for Observer<'_> {
    fn progress(&self) -> &Progress {
        self.progress
    }

    fn log(&self, event: Event) -> Result<()> {
        (self.on_event)(&event);
        Ok(())
    }

    fn stop_requested(&self) -> bool {
        self.is_stopped()
    }

    fn checkpoint_path(&self) -> Option<PathBuf> {
        None
    }
}

/// Tells both the run's log and its observer.
pub(super) struct RunLog<'a> {
    pub writer: &'a RunWriter,
    pub observer: &'a Observer<'a>,
}

impl RunLog<'_> {
    pub fn run(&self) -> &Run {
        &self.writer.run
    }
}

impl Reporter for RunLog<'_> {
    fn progress(&self) -> &Progress {
        self.observer.progress
    }

    fn log(&self, event: Event) -> Result<()> {
        (self.observer.on_event)(&event);
        self.writer.log(&event)
    }

    fn stop_requested(&self) -> bool {
        self.observer.stop_requested() || self.writer.stop_requested()
    }

    fn checkpoint_path(&self) -> Option<PathBuf> {
        Some(self.run().checkpoint_path())
    }
}
