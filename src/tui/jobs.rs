//! Work that happens off the screen's thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow};
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

#[derive(Clone)]
pub struct Jobs {
    runtime: Handle,
    wake: UnboundedSender<()>,
    running: Arc<AtomicUsize>,
}

/// While it lives, the explorer does not count as idle.
pub struct BusyGuard(Arc<AtomicUsize>);

impl Drop for BusyGuard {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

/// One piece of work, whose result is picked up at the next update.
pub struct BackgroundTask<T>(oneshot::Receiver<Result<T>>);

impl<T> BackgroundTask<T> {
    pub fn take(&mut self) -> Option<Result<T>> {
        self.0.try_recv().ok()
    }
}

/// A panic becomes an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("an internal error; its details follow when txlens closes")))
}

impl Jobs {
    pub fn new(runtime: Handle, wake: UnboundedSender<()>) -> Self {
        Self { runtime, wake, running: Arc::default() }
    }

    /// Causes an update and a new frame.
    pub fn wake(&self) {
        let _ = self.wake.send(());
    }

    pub fn is_closed(&self) -> bool {
        self.wake.is_closed()
    }

    pub fn busy(&self) -> BusyGuard {
        self.running.fetch_add(1, Ordering::SeqCst);
        BusyGuard(self.running.clone())
    }

    pub fn is_idle(&self) -> bool {
        self.running.load(Ordering::SeqCst) == 0
    }

    /// Runs `work` on the blocking pool.
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> BackgroundTask<T> {
        let (sender, receiver) = oneshot::channel();
        let jobs = self.clone();
        let busy = self.busy();
        self.runtime.spawn_blocking(move || {
            let _ = sender.send(guarded(work));
            jobs.wake();
            drop(busy);
        });
        BackgroundTask(receiver)
    }

    /// Giving back a large data set's memory takes longer than a frame may.
    pub fn drop_elsewhere(&self, value: impl Send + 'static) {
        self.runtime.spawn_blocking(move || drop(value));
    }
}

/// A value that follows a key. One job runs at a time, and when it ends the newest key is next,
/// so holding an arrow key down builds up no backlog.
pub struct Derived<K, T> {
    wanted: Option<K>,
    pending: Option<(K, BackgroundTask<T>)>,
    value: Option<(K, Result<T>)>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Self { wanted: None, pending: None, value: None }
    }
}

impl<K: Clone + PartialEq, T: Send + 'static> Derived<K, T> {
    /// Asks for the value of `key`. `prepare` is called only if work must start. True when a value has just arrived,
    /// which may be that of an earlier key: while rows come in, the key can change faster than any job ends.
    pub fn want<W: FnOnce() -> Result<T> + Send + 'static>(
        &mut self,
        key: K,
        jobs: &Jobs,
        prepare: impl FnOnce() -> W,
    ) -> bool {
        let arrived = self.pending.as_mut().and_then(|(key, task)| Some((key.clone(), task.take()?)));
        let has_arrived = arrived.is_some();
        if has_arrived {
            self.pending = None;
            self.value = arrived;
        }
        if self.pending.is_none() && self.value.as_ref().is_none_or(|(own, _)| *own != key) {
            self.pending = Some((key.clone(), jobs.spawn(prepare())));
        }
        self.wanted = Some(key);
        has_arrived
    }

    /// The result for the wanted key, once it is there.
    pub fn result(&self) -> Option<&Result<T>> {
        self.result_if(|key| Some(key) == self.wanted.as_ref())
    }

    pub fn result_if(&self, suits: impl FnOnce(&K) -> bool) -> Option<&Result<T>> {
        self.value.as_ref().filter(|(key, _)| suits(key)).map(|(_, result)| result)
    }

    /// The last value, if its key suits. Showing it while a newer one is made keeps the screen from flickering.
    pub fn latest_if(&self, suits: impl FnOnce(&K) -> bool) -> Option<&T> {
        self.result_if(suits)?.as_ref().ok()
    }

    pub fn latest_key(&self) -> Option<&K> {
        self.value.as_ref().map(|(key, _)| key)
    }

    pub fn latest(&self) -> Option<&T> {
        self.latest_if(|_| true)
    }
}
