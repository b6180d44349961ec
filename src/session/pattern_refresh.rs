//! Finds a changing ledger's patterns anew now and then, on one core and beside the scoring of new rows.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use super::Renumbering;
use super::signals::{cached_patterns, find_patterns, searchable_ledger};
use crate::investigate::Investigation;
use crate::investigate::signals::Patterns;
use crate::progress::Progress;
use crate::workspace::Opened;

/// The pause after a search, as a multiple of the time that it took.
const REST: u32 = 9;

struct PatternSearch {
    thread: JoinHandle<Option<Patterns>>,
    began: Instant,
    searched: Arc<Opened>,
    /// Its findings hold only if these are still the services.
    services: Vec<usize>,
}

pub(super) struct PatternRefresh {
    running: Option<PatternSearch>,
    due: Instant,
}

fn are_outdated(investigation: &Investigation) -> bool {
    let opened = &investigation.opened;
    searchable_ledger(opened).is_some() && investigation.signals.patterns.searched != Some(opened.digest)
}

impl PatternRefresh {
    pub fn new() -> Self {
        Self { running: None, due: Instant::now() }
    }

    /// Gives the findings of a search that has just ended, and starts the next when it is due.
    pub fn poll(&mut self, investigation: &Investigation) -> Option<Arc<Patterns>> {
        if let Some(PatternSearch { thread, began, searched, services }) =
            self.running.take_if(|search| search.thread.is_finished())
        {
            self.due = Instant::now() + REST * began.elapsed();
            let renumbering = Renumbering::between(&searched.data, investigation.data());
            let still_holds = renumbering.keeps_accounts()
                && searched.data.row_kind() == investigation.data().row_kind()
                && services == investigation.signals.lists.services()
                && are_outdated(investigation);
            let found = thread.join().ok().flatten().filter(|_| still_holds)?;
            if found.findings.settings != investigation.signals.patterns.findings.settings {
                return None;
            }
            let moved = found.renumbered(investigation.data(), |transfer| renumbering.transfer(transfer));
            return Some(Arc::new(moved.unwrap_or(found)));
        }
        if are_outdated(investigation) && self.running.is_none() && Instant::now() >= self.due {
            let opened = investigation.opened.clone();
            let lists = investigation.signals.lists.clone();
            let settings = investigation.signals.patterns.findings.settings.clone();
            let thread = std::thread::spawn(move || {
                // The keys and the new rows come first.
                let _ = rustix::process::nice(15);
                let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().ok()?;
                let findings = one_core
                    .install(|| find_patterns(&opened.data, &lists, &settings, None, &Progress::hidden()));
                Some(Patterns::new(findings, &opened.data, Some(opened.digest)))
            });
            self.running = Some(PatternSearch {
                thread,
                began: Instant::now(),
                searched: investigation.opened.clone(),
                services: investigation.signals.lists.services(),
            });
        }
        None
    }

    /// Searches at once, on all cores. `None` if the findings are up to date.
    pub fn finish(&mut self, investigation: &Investigation, progress: &Progress) -> Option<Arc<Patterns>> {
        self.running = None;
        let (lists, settings) =
            (&investigation.signals.lists, &investigation.signals.patterns.findings.settings);
        let find = || Arc::new(cached_patterns(&investigation.opened, lists, settings, progress));
        are_outdated(investigation).then(find)
    }
}
