//! A value that is made at first use, and shared by all its clones.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Initialiser<T> = Box<dyn FnOnce() -> T + Send>;

pub struct Deferred<T>(Arc<LazyLock<T, Initialiser<T>>>);

impl<T: Send + 'static> Deferred<T> {
    pub fn new(make: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(|| apart(make)))))
    }

    pub fn of(value: T) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(|| value))))
    }

    /// `None` until it has been used.
    pub fn if_made(&self) -> Option<&T> {
        LazyLock::get(&self.0)
    }
}

/// Runs on threads of its own. A thread of the shared pool might take up other work meanwhile, and wait there for this very value.
fn apart<T: Send>(make: impl FnOnce() -> T + Send) -> T {
    let is_in_pool_of_one = rayon::current_thread_index().is_some() && rayon::current_num_threads() == 1;
    if is_in_pool_of_one {
        return make();
    }
    let work = || match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(make),
        Err(_) => make(),
    };
    std::thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl<T> Deref for Deferred<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Deferred<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        (**self).fmt(out)
    }
}

impl<T: Serialize> Serialize for Deferred<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de> + Send + 'static> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::of)
    }
}
