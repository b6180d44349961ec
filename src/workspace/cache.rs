//! What can be made again, kept in a form that maps straight into memory. It can be deleted at any time.

use std::convert::Infallible;
use std::fs::{self, File};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Opened, Workspace};
use crate::array;
use crate::atomic_file::{self, Durability};
use crate::graph::subscores::Subscores;
use crate::progress::Progress;

/// Raised whenever a reader or a subscore changes what it yields.
const CACHE_VERSION: u32 = 17;
pub(super) const CACHE: &str = "cache";
/// Another process may still be writing a file that is younger.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// What is cached also depends on the size from which a ledger counts as large.
fn cache_release() -> String {
    format!("{} {}", env!("CARGO_PKG_VERSION"), crate::data::large_from())
}

impl Workspace {
    /// The value that was stored under this name and key, or else a new one. A damaged file is simply replaced.
    pub fn cached<T: Serialize + DeserializeOwned, E>(
        &self,
        name: &str,
        key: u64,
        progress: &Progress,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some((_, value)) = self.load_cached(name).filter(|(stored_key, _)| *stored_key == key) {
            return Ok(value);
        }
        let value = make()?;
        self.save_cached(name, key, &value, progress);
        Ok(value)
    }

    /// With the key that it was stored under.
    pub fn load_cached<T: DeserializeOwned>(&self, name: &str) -> Option<(u64, T)> {
        let file = File::open(self.root.join(CACHE).join(name)).ok()?;
        let ((version, release, key), value): ((u32, String, u64), T) = array::unpack(&file).ok()?;
        (version == CACHE_VERSION && release == cache_release()).then_some((key, value))
    }

    /// Without room for a cache, the next opening is only slower.
    #[tracing::instrument(name = "save_cache", skip_all)]
    pub fn save_cached(&self, name: &str, key: u64, value: &impl Serialize, progress: &Progress) {
        progress.stage("Writing the cache", 1);
        let label = (CACHE_VERSION, cache_release(), key);
        let _ = self.folder(CACHE).and_then(|folder| {
            atomic_file::sweep(&folder, ABANDONED_AFTER);
            atomic_file::write(&folder.join(name), Durability::AsCache, |out| {
                array::pack(&(label, value), out)
            })
        });
    }

    /// Deletes the files that `is_unwanted` picks by their names. What cannot be deleted is only out of date.
    pub fn remove_cached(&self, is_unwanted: impl Fn(&str) -> bool) {
        let files = fs::read_dir(self.root.join(CACHE)).into_iter().flatten().flatten();
        files
            .filter(|file| is_unwanted(&file.file_name().to_string_lossy()))
            .for_each(|file| _ = fs::remove_file(file.path()));
    }

    pub fn cache_size(&self) -> u64 {
        super::size_on_disk(&self.root.join(CACHE))
    }

    pub fn clear_cache(&self) -> Result<()> {
        let folder = self.root.join(CACHE);
        if folder.exists() {
            fs::remove_dir_all(&folder).with_context(|| format!("cannot delete {}", folder.display()))
        } else {
            Ok(())
        }
    }
}

impl Opened {
    pub fn subscores(&self, progress: &Progress) -> Subscores {
        if !self.data.has_links() {
            return Subscores::zeros(self.data.node_count());
        }
        let compute = || Ok(Subscores::compute(&self.data.graph, &self.data.features.values, progress));
        let Ok(subscores) =
            self.workspace.cached::<_, Infallible>("subscores", self.digest, progress, compute);
        subscores
    }
}
