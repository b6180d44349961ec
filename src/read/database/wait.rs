//! Waiting for a driver: with a time limit, a notice, and a way to stop.
//!
//! ADBC's calls block and have no limit of their own, so each runs on a thread that can be left behind.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{PoisonError, RwLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use adbc_core::CancelHandle;
use anyhow::{Result, anyhow, bail};

use super::Database;
use crate::progress::Progress;
use crate::text::{count, counted};

pub const TIMEOUT_VARIABLE: &str = "TXLENS_DATABASE_TIMEOUT";
const NOTICEABLE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(100);
/// How many ticks a cancelled call gets to end.
const CANCEL_TICKS: u32 = 15;

static IS_STOPPED: AtomicBool = AtomicBool::new(false);
/// Each call that is waited for holds this for reading.
static CALLS: RwLock<()> = RwLock::new(());

/// Cancels all calls, and refuses later ones. A server would otherwise go on with a query after this process has ended.
pub fn stop_calls() {
    IS_STOPPED.store(true, Ordering::SeqCst);
    drop(CALLS.write());
}

/// What a call reports while it runs.
pub enum Heartbeat {
    /// So many rows have come.
    Rows(usize),
    /// The rest is work in this process, which the limit is not for.
    Computing,
}

/// Waits for the calls of one connection.
pub struct Waiter {
    url: String,
    /// The longest silence.
    pub limit: Option<Duration>,
    progress: Progress,
    has_given_notice: bool,
    /// Why a call was given up. It may still hold the connection, so no other can follow.
    failure: Option<String>,
}

impl Waiter {
    pub fn new(database: &Database, progress: &Progress) -> Result<Self> {
        Ok(Self {
            url: database.shown_url(),
            limit: crate::config::config().database_timeout,
            progress: progress.clone(),
            has_given_notice: false,
            failure: None,
        })
    }

    pub fn call<T: Send + 'static>(
        &mut self,
        cancel: Box<dyn CancelHandle>,
        work: impl FnOnce(&Sender<Heartbeat>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _running = CALLS.read().unwrap_or_else(PoisonError::into_inner);
        self.ensure_usable()?;
        let (sender, heartbeats) = mpsc::channel();
        let worker = thread::Builder::new().spawn(move || work(&sender))?;
        if let Err(failure) = self.wait(heartbeats) {
            abandon(worker, cancel);
            self.failure = Some(failure.to_string());
            return Err(failure);
        }
        worker.join().map_err(|_| anyhow!("the driver has failed"))?
    }

    pub fn ensure_usable(&self) -> Result<()> {
        if IS_STOPPED.load(Ordering::SeqCst) {
            bail!("the reading was stopped");
        }
        self.failure.as_ref().map_or(Ok(()), |failure| bail!("{failure}"))
    }

    /// Returns when the call has ended, or with the reason to give it up.
    fn wait(&mut self, heartbeats: Receiver<Heartbeat>) -> Result<()> {
        let mut limit = self.limit;
        // Counted in ticks, so that the time after a Ctrl-Z is not blamed on the database.
        let mut silence = Duration::ZERO;
        loop {
            match heartbeats.recv_timeout(TICK) {
                Ok(Heartbeat::Rows(rows)) => {
                    self.progress.say(format!("Fetching rows: {}", count(rows)));
                    silence = Duration::ZERO;
                }
                Ok(Heartbeat::Computing) => limit = None,
                Err(RecvTimeoutError::Timeout) => silence += TICK,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            self.ensure_usable()?;
            if silence >= NOTICEABLE {
                self.say_waiting();
            }
            if let Some(limit) = limit.filter(|&limit| silence >= limit) {
                bail!(
                    "the database has sent nothing for {}; it may be locked, busy or out of reach. \
                    {TIMEOUT_VARIABLE}=SECONDS sets another limit, and 0 sets none",
                    counted(limit.as_secs() as usize, "second")
                );
            }
        }
    }

    fn say_waiting(&mut self) {
        self.progress.say("Waiting for the database");
        if !self.has_given_notice {
            self.progress.notice(&format!("waiting for {} to answer; Ctrl-C stops the command", self.url));
            self.has_given_notice = true;
        }
    }
}

/// Cancels a call, and waits a moment for it to end.
fn abandon<T: Send + 'static>(worker: JoinHandle<T>, cancel: Box<dyn CancelHandle>) {
    let (sender, ended) = mpsc::channel();
    // Cancelling blocks too if the server is silent.
    let _ = thread::Builder::new().spawn(move || {
        // A server ignores a request that comes between two statements, so it is repeated.
        for _ in 0..CANCEL_TICKS {
            if worker.is_finished() || cancel.try_cancel().is_err() {
                break;
            }
            thread::sleep(TICK);
        }
        sender.send(())
    });
    let _ = ended.recv_timeout(TICK * CANCEL_TICKS);
}
