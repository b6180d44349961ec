//! Decides payments before they move.
//!
//! A [`Gate`] passes requests to the `desk`, one thread that takes all that are waiting, scores them on its `lane`, writes
//! them to the inbox and answers. A lane is a private copy of the ledger with the model's running state, so nothing that
//! the desk does waits for a lock or grows with the history. The `keeper` does all that is slow, beside it: it follows the
//! source, the store and the model in use, raises the alerts, and hands the desk a new lane when any of those has changed.

mod desk;
mod keeper;
mod lane;
mod reasons;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::oneshot;

use self::desk::{Desk, Job, Request};
use self::keeper::{Keeper, KeeperThreads};
use crate::investigate::Investigation;
use crate::progress::Progress;
use crate::workspace::screening::Decision;

/// More requests than this are refused instead of waiting.
const MOST_WAITING: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub id: String,
    pub score: f32,
    pub decision: Decision,
    /// `model; rule large`. It is empty for a payment that is allowed.
    pub raised_by: String,
    /// `None` unless the model is a run's.
    pub run: Option<String>,
    /// `None` for a payment that is allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasons: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PostedLabel {
    pub id: Value,
    pub label: Value,
    /// When it became known. By default that is now, on the ledger's clock.
    #[serde(default)]
    pub time: Value,
}

/// Why a request has changed nothing.
#[derive(Clone, Debug)]
pub enum Refusal {
    Invalid(String),
    /// Another payment has its id.
    Conflict(String),
    /// No payment has its id.
    Unknown(String),
    /// It may be tried again.
    Unavailable(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Invalid(cause) | Self::Conflict(cause) | Self::Unknown(cause) | Self::Unavailable(cause)) =
            self;
        out.write_str(cause)
    }
}

impl std::error::Error for Refusal {}

type Reply<T> = oneshot::Sender<Result<T, Refusal>>;

#[derive(Clone)]
pub struct Gate {
    jobs: SyncSender<Job>,
    current_as_of: Arc<AtomicI64>,
}

/// The threads behind a gate.
pub struct Service {
    pub gate: Gate,
    desk: JoinHandle<()>,
    keeper: KeeperThreads,
}

impl Service {
    /// Returns once it can score. `tell` is given what an operator should know from then on.
    pub fn start(
        investigation: Investigation,
        follows_model: bool,
        progress: &Progress,
        tell: fn(&str),
    ) -> Result<Self> {
        let (jobs, waiting) = mpsc::sync_channel(MOST_WAITING);
        let (retired, spares) = mpsc::channel();
        let (held, to_alert) = mpsc::channel();
        let inbox = keeper::claim_inbox(&investigation)?;
        let mut keeper = Keeper::new(investigation, follows_model, jobs.clone(), (spares, to_alert), tell)?;
        let desk = Desk::new(
            keeper.new_lane(progress)?,
            inbox,
            reasons::start(jobs.clone(), tell),
            (retired, held),
            tell,
        )?;
        let gate = Gate { jobs, current_as_of: desk.current_as_of.clone() };
        Ok(Self { gate, desk: desk.start(waiting)?, keeper: keeper.start()? })
    }

    /// Whether one of its threads has ended unasked.
    pub fn has_failed(&self) -> bool {
        self.desk.is_finished() || self.keeper.has_ended()
    }

    /// Answers what is waiting, and leaves all in the record with its alerts.
    pub fn stop(self) -> Result<()> {
        let kept = self.keeper.stop();
        let _ = self.gate.jobs.send(Job::Stop);
        self.desk.join().map_err(|_| anyhow!("scoring has stopped after an internal error"))?;
        kept
    }
}

impl Gate {
    /// Unless `is_dry`, the payment has been recorded when this returns.
    pub async fn score(&self, payment: Map<String, Value>, is_dry: bool) -> Result<Answer, Refusal> {
        self.ask(|reply| Job::Score(Request { payment, is_dry, reply })).await
    }

    /// Decisions know of all that had been added to the source and the workspace by this Unix time. `None` before the first look.
    pub fn current_as_of(&self) -> Option<f64> {
        let milliseconds = self.current_as_of.load(Ordering::Relaxed);
        (milliseconds > 0).then(|| milliseconds as f64 / 1000.0)
    }

    /// Gives the payment's id as the ledger has it.
    pub async fn label(&self, label: PostedLabel) -> Result<String, Refusal> {
        self.ask(|reply| Job::Label(label, reply)).await
    }

    async fn ask<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T, Refusal> {
        let has_stopped = || Refusal::Unavailable("scoring has stopped".to_owned());
        let (reply, answer) = oneshot::channel();
        self.jobs.try_send(job(reply)).map_err(|error| match error {
            TrySendError::Full(_) => Refusal::Unavailable("too many requests are waiting".to_owned()),
            TrySendError::Disconnected(_) => has_stopped(),
        })?;
        answer.await.unwrap_or_else(|_| Err(has_stopped()))
    }
}
