//! The parsed data, kept in a form that maps straight into memory. It can be deleted at any time.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::first_reading::{self, FirstReading};
use super::{Opened, Origin, Settings, Workspace};
use crate::atomic_file::{self, Keep};
use crate::data::{Dataset, Labels, Ledger};
use crate::graph::subscores::Subscores;
use crate::progress::Progress;
use crate::read::{self, ReadOptions, demo, files_under};
use crate::{array, features};

/// Raised whenever a reader or a subscore changes what it yields.
const CACHE_VERSION: u32 = 3;
const CACHE: &str = "cache";
/// Another process may still be writing a file that is younger.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// What reading the files gave.
#[derive(Serialize, Deserialize)]
struct Reading {
    data: Dataset,
    digest: u64,
    latest_time: Option<f64>,
    first: Option<FirstReading>,
}

impl Reading {
    fn new(
        origin: &Origin,
        options: &ReadOptions,
        first: Option<FirstReading>,
        progress: &Progress,
    ) -> Result<Self> {
        let first = first.filter(|first| first.holds_under(options));
        let options =
            &ReadOptions { keeps_own_ids: first.is_some_and(|first| first.has_own_ids), ..options.clone() };
        let mut contents = match origin {
            Origin::Demo => demo::read(options, progress)?,
            Origin::Files { given, .. } => read::read(given, options, progress)?,
        };
        let ledger = contents.data.ledger.as_ref();
        let latest_time = ledger.and_then(Ledger::time_range).map(|(_, latest)| latest);
        let first = FirstReading::settle(&contents, options, first);
        first_reading::apply_label_delay(&mut contents.data, options.label_delay, first)?;
        if let Some(time) = &options.as_of {
            contents.data = features::as_of(&contents.data, time)?;
        }
        let data = features::complete(contents, options, progress)?;
        let seen_by_models =
            Dataset { name: String::new(), labels: Labels::default(), notes: Vec::new(), ..data.clone() };
        Ok(Self { digest: array::pack(&seen_by_models, std::io::sink())?, data, latest_time, first })
    }
}

impl Workspace {
    /// Reads the data, from the cache if no file has changed, and remembers `options` if that works.
    pub fn open(self, origin: Origin, options: ReadOptions, progress: &Progress) -> Result<Opened> {
        let key = stamp(&origin, &options)?;
        let stored = self.settings().ok().and_then(|settings| settings.first_reading);
        let mut freshly_read = false;
        let name = if options.as_of.is_some() { "data-as-of" } else { "data" };
        let Reading { data, digest, latest_time, first } = self.cached(name, key, progress, || {
            let reading = Reading::new(&origin, &options, stored, progress)?;
            ensure!(
                stamp(&origin, &options)? == key,
                "the data changed while it was read; try again once it is written"
            );
            freshly_read = true;
            Ok(reading)
        })?;
        self.remember(&Settings {
            data: origin.path().map(Path::to_owned),
            fingerprint: origin.fingerprint()?,
            options: ReadOptions { as_of: None, ..options.clone() },
            first_reading: first,
        })?;
        let first_latest_time = first.map(|first| first.latest_time);
        Ok(Opened {
            workspace: self,
            origin,
            options,
            data,
            digest,
            latest_time,
            first_latest_time,
            freshly_read,
        })
    }

    /// The value that was stored under this name and key, or else a new one. A damaged file is simply replaced.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        key: u64,
        progress: &Progress,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (path, key) =
            (self.root.join(CACHE).join(name), (CACHE_VERSION, env!("CARGO_PKG_VERSION").to_owned(), key));
        let stored =
            File::open(&path).ok().and_then(|file| array::unpack::<((u32, String, u64), T)>(&file).ok());
        if let Some((_, value)) = stored.filter(|(stored_key, _)| *stored_key == key) {
            return Ok(value);
        }
        let value = make()?;
        progress.stage("Writing the cache", 1);
        // Without room for a cache, the next opening is only slower.
        let _ = self.folder(CACHE).and_then(|folder| {
            atomic_file::sweep(&folder, ABANDONED_AFTER);
            atomic_file::write(&path, Keep::AsCache, |out| array::pack(&(key, &value), out))
        });
        Ok(value)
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
    pub fn subscores(&self, progress: &Progress) -> Result<Subscores> {
        let compute = || Ok(Subscores::compute(&self.data.graph, &self.data.features.values, progress));
        self.workspace.cached("subscores", self.digest, progress, compute)
    }
}

/// Changes whenever a file or an option does. A file's change time cannot be set back, as its modification time can.
fn stamp(origin: &Origin, options: &ReadOptions) -> Result<u64> {
    let mut files = Vec::new();
    for path in origin.path().into_iter().chain(options.labels.as_deref()) {
        for path in files_under(path)? {
            let about = fs::metadata(&path).with_context(|| format!("cannot open {}", path.display()))?;
            wait_out_clock_tick(&about);
            files.push((
                path,
                about.ino(),
                about.len(),
                [about.mtime(), about.mtime_nsec(), about.ctime(), about.ctime_nsec()],
            ));
        }
    }
    Ok(XxHash3_64::oneshot(format!("{files:?}{options:?}").as_bytes()))
}

/// A file that was written a moment ago could be written again without its times changing.
fn wait_out_clock_tick(about: &fs::Metadata) {
    let tick = Duration::from_millis(if about.ctime_nsec() == 0 { 2000 } else { 12 });
    let changed =
        SystemTime::UNIX_EPOCH + Duration::new(about.ctime().max(0) as u64, about.ctime_nsec() as u32);
    if let Ok(age) = changed.elapsed() {
        std::thread::sleep(tick.saturating_sub(age));
    }
}
