//! Follows the data on a thread of its own, and hands the screen each new state of it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::jobs::{BusyGuard, Jobs, guarded};
use crate::progress::Progress;
use crate::session::{BRIEFLY, LiveSession, LiveUpdate};
use crate::train::ModelSource;
use crate::workspace::Run;

/// Between two looks at data that stands still. It is longer where a look is slow, as in a folder of many files.
const PAUSE: Duration = Duration::from_millis(80);
/// Work that takes longer is named in the header.
const NOTICEABLE: Duration = Duration::from_millis(700);

const PREPARING: &str = "Preparing to follow";

pub enum FeedCommand {
    UseRun(Run),
    ShowFirstMember(Run),
    RankWithoutModel,
    /// Look for changes at once.
    Look,
}

pub enum FeedReport {
    Rows(LiveUpdate),
    /// The answer to a command.
    Scores(LiveUpdate),
    /// The data cannot be read or scored as it is now.
    Unreadable(String),
    CommandFailed(String),
}

pub struct LiveFeed {
    commands: Sender<(FeedCommand, BusyGuard)>,
    reports: Receiver<FeedReport>,
    next: Option<FeedReport>,
    activity: FeedStatus,
    jobs: Jobs,
}

/// What the thread is doing.
#[derive(Clone)]
struct FeedStatus {
    progress: Progress,
    /// Its name, and when it began.
    work: Arc<Mutex<Option<(&'static str, Instant)>>>,
}

impl FeedStatus {
    fn during<T>(&self, name: &'static str, work: impl FnOnce(&Progress) -> Result<T>) -> Result<T, String> {
        let set = |work| self.work.lock().map(|mut own| *own = work).unwrap_or_default();
        self.progress.stage(name, 1);
        set(Some((name, Instant::now())));
        let result = guarded(|| work(&self.progress));
        set(None);
        result.map_err(|error| format!("{error:#}"))
    }

    /// The name of work that has gone on for a while.
    fn noticeable(&self) -> Option<&'static str> {
        let (name, began) = (*self.work.lock().ok()?)?;
        (began.elapsed() > NOTICEABLE).then_some(name)
    }
}

impl LiveFeed {
    pub fn start(live: LiveSession, jobs: &Jobs) -> Self {
        let (commands, received) = mpsc::channel();
        // The thread waits while the screen has not taken a state, so that none pile up.
        let (sender, reports) = mpsc::sync_channel(1);
        let activity = FeedStatus { progress: Progress::hidden(), work: Arc::default() };
        let worker = FeedWorker { live, reports: sender, activity: activity.clone(), jobs: jobs.clone() };
        let busy = jobs.busy();
        std::thread::spawn(move || worker.run(&received, busy));
        let watched = activity.clone();
        let waker = jobs.clone();
        std::thread::spawn(move || {
            let mut was_noticeable = false;
            while !waker.is_closed() {
                std::thread::sleep(NOTICEABLE / 2);
                let is_noticeable = watched.noticeable().is_some();
                // Once more after it has ended, to take it off the screen.
                if is_noticeable || was_noticeable {
                    waker.wake();
                }
                was_noticeable = is_noticeable;
            }
        });
        Self { commands, reports, next: None, activity, jobs: jobs.clone() }
    }

    pub fn send(&self, command: FeedCommand) {
        let _ = self.commands.send((command, self.jobs.busy()));
    }

    /// A state in which rows have other numbers is held back unless `may_renumber`.
    pub fn take(&mut self, may_renumber: bool) -> Option<FeedReport> {
        self.next = self.next.take().or_else(|| self.reports.try_recv().ok());
        let renumbers =
            |report: &FeedReport| matches!(report, FeedReport::Rows(update) if update.renumbering.is_some());
        self.next.take_if(|report| may_renumber || !renumbers(report))
    }

    /// The stage of work that has gone on for a while, and the share of it that is done.
    pub fn activity(&self) -> Option<(String, f64)> {
        let name = self.activity.noticeable()?;
        let (stage, share) = self.activity.progress.state();
        // Its stages would not tell the user that new rows must wait.
        Some((if name == PREPARING { name.to_owned() } else { stage }, share))
    }
}

struct FeedWorker {
    live: LiveSession,
    reports: SyncSender<FeedReport>,
    activity: FeedStatus,
    jobs: Jobs,
}

impl FeedWorker {
    fn run(mut self, commands: &Receiver<(FeedCommand, BusyGuard)>, busy: BusyGuard) {
        self.warm_up();
        drop(busy);
        let mut pause = PAUSE;
        loop {
            match commands.recv_timeout(pause) {
                Ok((command, _busy)) => pause = self.obey(command),
                Err(RecvTimeoutError::Timeout) => pause = self.poll(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Gives the pause before the next look.
    fn obey(&mut self, command: FeedCommand) -> Duration {
        match command {
            FeedCommand::Look => self.poll(),
            FeedCommand::UseRun(run) => self.score(|live, progress| live.use_run(run, progress)),
            // Its files are gone once the run has finished, and then the whole model comes anyway.
            FeedCommand::ShowFirstMember(run) => self.score(|live, progress| {
                live.score_with(ModelSource::Early(run), progress).or_else(|_| live.raise_alerts())
            }),
            FeedCommand::RankWithoutModel => self.score(LiveSession::rank_without_model),
        }
    }

    fn score(&mut self, work: impl FnOnce(&mut LiveSession, &Progress) -> Result<LiveUpdate>) -> Duration {
        let result = self.activity.during("Scoring", |progress| work(&mut self.live, progress));
        self.report(result.map_or_else(FeedReport::CommandFailed, FeedReport::Scores));
        self.warm_up();
        PAUSE
    }

    fn poll(&mut self) -> Duration {
        let began = Instant::now();
        match self.activity.during("Reading new rows", |progress| self.live.poll(progress)) {
            Ok(None) => {
                let pause = PAUSE.max(10 * began.elapsed()).min(Duration::from_secs(2));
                // An error shows where it matters: in the reasons.
                let _ = guarded(|| self.live.keep_grounds(BRIEFLY, &Progress::hidden()));
                return pause;
            }
            Ok(Some(update)) => self.report(FeedReport::Rows(update)),
            Err(error) => self.report(FeedReport::Unreadable(error)),
        }
        self.warm_up();
        PAUSE / 4
    }

    /// An error shows where it matters: in the reasons, or at the next change.
    fn warm_up(&mut self) {
        let _ = self.activity.during(PREPARING, |progress| {
            self.live.warm_up_view();
            self.live.warm_up(progress)
        });
    }

    fn report(&self, report: FeedReport) {
        if let FeedReport::Rows(update) = &report {
            // Links and columns are made when they are first read, and the screen must not be the one to wait for that.
            update.investigation.data().prepare_view();
        }
        let _ = self.reports.send(report);
        self.jobs.wake();
    }
}
