//! Does all that is slow beside the desk: follows the source, the store and the model, and raises the alerts.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};

use super::Answer;
use super::desk::Job;
use super::lane::{Lane, Patience, Running};
use crate::data::Note;
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::progress::Progress;
use crate::read::served::Inbox;
use crate::session::{BRIEFLY, LiveSession};

/// Between two looks, and at most after a slow one.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(5));
/// The pause after a look, as a multiple of the time that it took.
const REST: u32 = 6;
/// A power cut loses what was answered within this time, and within that which the disk then takes.
const SYNC_PAUSE: Duration = Duration::from_millis(500);
const NICENESS: i32 = 10;

pub struct Keeper {
    live: LiveSession,
    follows_model: bool,
    inbox: Inbox,
    desk: SyncSender<Job>,
    retired: Receiver<Lane>,
    /// The recorded answers other than `allow`.
    held: Receiver<Answer>,
    spare: Option<Running>,
    /// What the desk's lane was made from.
    handed_over: Investigation,
    taken: u32,
    told: Vec<Note>,
    last_error: Option<String>,
    tell: fn(&str),
}

pub struct KeeperThreads {
    /// Dropping them stops the threads.
    running: [Sender<()>; 2],
    keeper: JoinHandle<Result<()>>,
    syncer: JoinHandle<Result<()>>,
}

pub fn claim_inbox(investigation: &Investigation) -> Result<Inbox> {
    let opened = &investigation.opened;
    ensure!(
        opened.options.transient.as_of.is_none(),
        "--as-of fixes the ledger at one time, so it cannot be served; leave it out"
    );
    ensure!(
        opened.data.transfer_ledger().is_some_and(|ledger| ledger.record.is_some()),
        "only a ledger whose transfers are scored, and that has a record, can be served; `--rows transfers` scores a ledger's transfers"
    );
    Inbox::for_server(&opened.workspace.record_folder())
}

fn reader_of_inbox(investigation: &Investigation) -> Result<Inbox> {
    Inbox::existing(&investigation.opened.workspace.record_folder())?.context("the server's inbox is gone")
}

/// Whether a lane that was made from the earlier state, and has taken all served payments, now decides otherwise.
fn has_outdated(now: &Investigation, earlier: &Investigation) -> bool {
    let state = |own: &Investigation| {
        let model = own.scoring().scorer().and_then(|scorer| scorer.model().ok().map(Arc::as_ptr));
        // A lane's filter of ids suits the ledger until that has doubled.
        (
            model,
            own.verdict_index.last_number(),
            own.signals.revision,
            own.data().node_count().checked_ilog2(),
        )
    };
    state(now) != state(earlier) || !now.opened.has_source_of(&earlier.opened)
}

impl Keeper {
    pub fn new(
        investigation: Investigation,
        follows_model: bool,
        desk: SyncSender<Job>,
        (retired, held): (Receiver<Lane>, Receiver<Answer>),
        tell: fn(&str),
    ) -> Result<Self> {
        let mut live = LiveSession::new(investigation);
        live.act_on_scores(None);
        let investigation = live.investigation();
        Ok(Self {
            inbox: reader_of_inbox(investigation)?,
            told: investigation.data().notices().cloned().collect(),
            handed_over: investigation.clone(),
            live,
            held,
            follows_model,
            desk,
            retired,
            spare: None,
            taken: 0,
            last_error: None,
            tell,
        })
    }

    pub fn new_lane(&mut self, progress: &Progress) -> Result<Lane> {
        let investigation = self.live.investigation();
        self.handed_over = investigation.clone();
        let mut lane = Lane::new(investigation, self.spare.take(), progress)?;
        // What all explanations share is made now, and not while the first of them waits.
        progress.stage("Preparing the reasons", 1);
        investigation.kinds.all();
        investigation.prepare_reasons(Node::new(investigation.data().node_count()))?;
        lane.replay(self.inbox.entries_after(lane.last_entry)?, Patience::Background)?;
        Ok(lane)
    }

    pub fn start(self) -> Result<KeeperThreads> {
        let inbox = reader_of_inbox(self.live.investigation())?;
        let [(keeps, stop_keeping), (syncs, stop_syncing)] = [(); 2].map(|()| mpsc::channel::<()>());
        let syncer = std::thread::spawn(move || {
            while stop_syncing.recv_timeout(SYNC_PAUSE) == Err(RecvTimeoutError::Timeout) {
                inbox.sync()?;
            }
            inbox.sync()
        });
        // Requests come first.
        let pool = rayon::ThreadPoolBuilder::new().start_handler(|_| _ = rustix::process::nice(NICENESS));
        let pool = pool.thread_name(|_| "keeper".to_owned()).build()?;
        let keeper = std::thread::spawn(move || pool.install(move || self.run(&stop_keeping)));
        Ok(KeeperThreads { running: [keeps, syncs], keeper, syncer })
    }

    fn run(mut self, stop: &Receiver<()>) -> Result<()> {
        let mut pause = Duration::ZERO;
        while stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let began = Instant::now();
            let began_at = chrono::Utc::now().timestamp_millis();
            let followed = self.follow();
            // Served payments and new rules must go on while the source is out of reach.
            let handed_over = self.hand_over();
            let noted = self.live.keep_grounds(BRIEFLY, &Progress::hidden());
            let error = handed_over.and(followed).and(noted).err().map(|error| format!("{error:#}"));
            error.iter().filter(|_| error != self.last_error).for_each(|error| (self.tell)(error));
            if let Some(read_at) = self.live.read_at().filter(|_| error.is_none()) {
                let _ = self.desk.send(Job::Current(read_at.min(began_at)));
            }
            self.last_error = error;
            pause = (REST * began.elapsed()).clamp(PAUSES.0, PAUSES.1);
        }
        self.take_served(&Progress::hidden())?;
        self.live.raise_alerts()?;
        self.report_taken();
        self.live.keep_grounds(BRIEFLY, &Progress::hidden())?;
        self.live.save_checkpoint()
    }

    fn follow(&mut self) -> Result<()> {
        let quiet = Progress::notices_only(self.tell);
        if self.follows_model
            && let Some(run) = self.live.follow_model_in_use(&quiet)?
        {
            (self.tell)(&format!("run {run} is now the model in use"));
        }
        if self.live.revisions()?.verdicts != self.live.investigation().verdict_index.last_number() {
            self.live.raise_alerts()?;
        }
        let polled = self.live.poll(&quiet);
        self.take_served(&quiet)?;
        let notices = Vec::from_iter(self.live.investigation().data().notices().cloned());
        let news = notices.iter().filter(|note| !self.told.iter().any(|told| note.repeats(told)));
        news.for_each(|note| (self.tell)(&format!("{}: {}", note.topic.name(), note.text)));
        self.told = notices;
        polled.map(drop)
    }

    /// The answers are gathered first, so that the inbox has the payment of each.
    fn take_served(&mut self, progress: &Progress) -> Result<()> {
        let held = Vec::from_iter(self.held.try_iter());
        self.live.take_served(progress)?;
        self.live.raise_answered(held)
    }

    fn hand_over(&mut self) -> Result<()> {
        if let Some(lane) = self.retired.try_iter().last() {
            self.spare = Some(lane.into_running());
        }
        if has_outdated(self.live.investigation(), &self.handed_over) {
            let lane = self.new_lane(&Progress::hidden())?;
            let _ = self.desk.send(Job::Switch(Box::new(lane)));
        }
        // An older state would keep its arrays alive.
        self.handed_over = self.live.investigation().clone();
        self.report_taken();
        self.live.warm_up(&Progress::hidden())
    }

    fn report_taken(&mut self) {
        let taken = self.live.investigation().opened.last_served();
        if std::mem::replace(&mut self.taken, taken) != taken {
            let _ = self.desk.send(Job::Taken(taken));
        }
    }
}

impl KeeperThreads {
    pub fn has_ended(&self) -> bool {
        self.keeper.is_finished() || self.syncer.is_finished()
    }

    pub fn stop(self) -> Result<()> {
        drop(self.running);
        let results = [self.keeper, self.syncer].map(JoinHandle::join);
        results.into_iter().try_for_each(|result| {
            result.map_err(|_| anyhow!("following the data has stopped after an internal error"))?
        })
    }
}
