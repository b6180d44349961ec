//! Work that happens off the screen's thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow};
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::app::App;

/// What a background thread wants done to the state. Each also causes a new frame.
pub type Message = Box<dyn FnOnce(&mut App) + Send>;

#[derive(Clone)]
pub struct Jobs {
    runtime: Handle,
    messages: UnboundedSender<Message>,
    running: Arc<AtomicUsize>,
}

impl Jobs {
    pub fn new(runtime: Handle, messages: UnboundedSender<Message>) -> Self {
        Self { runtime, messages, running: Arc::default() }
    }

    /// False once the explorer has closed.
    pub fn send(&self, message: impl FnOnce(&mut App) + Send + 'static) -> bool {
        self.messages.send(Box::new(message)).is_ok()
    }

    pub fn is_closed(&self) -> bool {
        self.messages.is_closed()
    }

    pub fn is_idle(&self) -> bool {
        self.running.load(Ordering::SeqCst) == 0
    }

    /// Runs `work` on the blocking pool, and then `done` there too. A panic becomes an error.
    pub fn spawn<T: 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        done: impl FnOnce(Result<T>, &Self) + Send + 'static,
    ) {
        let jobs = self.clone();
        self.running.fetch_add(1, Ordering::SeqCst);
        self.runtime.spawn_blocking(move || {
            let result = catch_unwind(AssertUnwindSafe(work))
                .unwrap_or_else(|_| Err(anyhow!("an internal error; its details follow when txlens closes")));
            done(result, &jobs);
            jobs.running.fetch_sub(1, Ordering::SeqCst);
        });
    }

    /// Runs `work`, then applies its result to the state or shows its error.
    pub fn then<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        apply: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        self.spawn(work, |result, jobs| {
            jobs.send(|app| match result {
                Ok(value) => apply(app, value),
                Err(error) => app.warn(format!("{error:#}")),
            });
        });
    }
}

/// A value that follows a key. One job runs at a time, and when it ends the newest key is next,
/// so holding an arrow key down builds up no backlog.
pub struct Derived<K, T> {
    wanted: Option<K>,
    pending: Option<(K, oneshot::Receiver<Result<T>>)>,
    value: Option<(K, Result<T>)>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Self { wanted: None, pending: None, value: None }
    }
}

impl<K: Clone + PartialEq, T: Send + 'static> Derived<K, T> {
    /// Asks for the value of `key`. `prepare` is called only if work must start. True when that value has just arrived.
    pub fn want<W: FnOnce() -> Result<T> + Send + 'static>(
        &mut self,
        key: K,
        jobs: &Jobs,
        prepare: impl FnOnce() -> W,
    ) -> bool {
        let arrived =
            self.pending.as_mut().and_then(|(key, result)| Some((key.clone(), result.try_recv().ok()?)));
        let is_news = arrived.as_ref().is_some_and(|(own, _)| *own == key);
        if arrived.is_some() {
            self.pending = None;
            self.value = arrived.filter(|_| is_news).or(self.value.take());
        }
        if self.pending.is_none() && self.value.as_ref().is_none_or(|(own, _)| *own != key) {
            let (sender, receiver) = oneshot::channel();
            self.pending = Some((key.clone(), receiver));
            jobs.spawn(prepare(), |result, jobs| {
                let _ = sender.send(result);
                jobs.send(|_| ());
            });
        }
        self.wanted = Some(key);
        is_news
    }

    /// The result for the wanted key, once it is there.
    pub fn result(&self) -> Option<&Result<T>> {
        self.value.as_ref().filter(|(key, _)| Some(key) == self.wanted.as_ref()).map(|(_, result)| result)
    }

    pub fn fresh(&self) -> Option<&T> {
        self.result()?.as_ref().ok()
    }

    /// The last value, which may be for an earlier key. Showing it meanwhile keeps the screen from flickering.
    pub fn latest(&self) -> Option<&T> {
        self.value.as_ref()?.1.as_ref().ok()
    }
}
