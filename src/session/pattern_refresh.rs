//! Finds a growing ledger's patterns anew now and then, on one core and beside the scoring of new rows.

use std::thread::JoinHandle;
use std::time::Instant;

use super::signals::{find_patterns, searchable_ledger};
use crate::investigate::Investigation;
use crate::investigate::signals::Patterns;
use crate::progress::Progress;

/// The pause after a search, as a multiple of the time that it took.
const REST: u32 = 9;

struct PatternSearch {
    thread: JoinHandle<Option<Patterns>>,
    began: Instant,
    /// Its findings hold only if the investigation still has this generation and these services.
    generation: u32,
    services: Vec<usize>,
}

pub(super) struct PatternRefresh {
    running: Option<PatternSearch>,
    due: Instant,
}

impl PatternRefresh {
    pub fn new() -> Self {
        Self { running: None, due: Instant::now() }
    }

    /// Gives the findings of a search that has just ended, and starts the next when it is due.
    pub fn poll(&mut self, investigation: &Investigation) -> Option<Patterns> {
        if let Some(PatternSearch { thread, began, generation, services }) =
            self.running.take_if(|search| search.thread.is_finished())
        {
            self.due = Instant::now() + REST * began.elapsed();
            let still_holds =
                generation == investigation.generation && services == investigation.signals.lists.services();
            return thread.join().ok().flatten().filter(|_| still_holds);
        }
        let is_outdated = searchable_ledger(&investigation.opened).is_some_and(|ledger| {
            ledger.transfer_count() > investigation.signals.patterns.findings.transfers
        });
        if is_outdated && self.running.is_none() && Instant::now() >= self.due {
            let opened = investigation.opened.clone();
            let lists = investigation.signals.lists.clone();
            let thread = std::thread::spawn(move || {
                // The keys and the new rows come first.
                let _ = rustix::process::nice(15);
                let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().ok()?;
                let findings =
                    one_core.install(|| find_patterns(&opened.data, &lists, None, &Progress::hidden()));
                Some(Patterns::new(findings, &opened.data))
            });
            self.running = Some(PatternSearch {
                thread,
                began: Instant::now(),
                generation: investigation.generation,
                services: investigation.signals.lists.services(),
            });
        }
        None
    }
}
