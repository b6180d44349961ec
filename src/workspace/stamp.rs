//! Tells whether a data set's files have changed, without reading them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use twox_hash::XxHash3_64;

use super::DataSource;
use crate::read::{Extent, ReadOptions, files_under, passed_over};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct SourceStamp(BTreeMap<PathBuf, SourceFileState>);

#[derive(Clone, Debug, Default, PartialEq)]
struct SourceFileState {
    inode: u64,
    length: u64,
    /// A file's change time cannot be set back, as its modification time can.
    times: [i64; 4],
}

impl SourceStamp {
    pub fn take(origin: &DataSource, options: &ReadOptions) -> Result<Self> {
        let mut files = BTreeMap::new();
        for path in origin.path().into_iter().chain(options.mapping.labels.file.as_deref()) {
            for path in files_under(path)? {
                let about = fs::metadata(&path).with_context(|| format!("cannot open {}", path.display()))?;
                wait_out_clock_tick(&about);
                let times = [about.mtime(), about.mtime_nsec(), about.ctime(), about.ctime_nsec()];
                files.insert(path, SourceFileState { inode: about.ino(), length: about.len(), times });
            }
        }
        // Their files are not followed, but a new folder calls for its notice.
        let folders = origin.path().map(passed_over).transpose()?.unwrap_or_default();
        files.extend(folders.into_iter().map(|folder| (folder, SourceFileState::default())));
        Ok(Self(files))
    }

    pub fn digest(&self) -> u64 {
        XxHash3_64::oneshot(format!("{self:?}").as_bytes())
    }

    /// Of the files' names alone, and of their states. `of_tables` has the same for a database's side tables.
    pub fn digests(&self, of_tables: [u64; 2]) -> [u64; 2] {
        let of_names = XxHash3_64::oneshot(format!("{:?}", self.0.keys()).as_bytes());
        [of_names ^ of_tables[0], self.digest() ^ of_tables[1]]
    }

    /// As a log is that has just been rotated.
    pub fn is_one_empty_file(&self) -> bool {
        self.0.len() == 1 && self.0.values().all(|file| file.length == 0)
    }

    /// Whether every file that was there is as it was, or longer.
    pub fn has_only_grown_from(&self, earlier: &Self) -> bool {
        let has_grown = |(path, then): (&PathBuf, &SourceFileState)| {
            self.0
                .get(path)
                .is_some_and(|now| now == then || (now.inode == then.inode && now.length > then.length))
        };
        earlier.0.iter().all(has_grown)
    }

    /// Of the files that are not the ledger's own, such as a table of accounts.
    pub fn without(&self, extents: &[Extent]) -> Self {
        let is_ledgers = |path: &PathBuf| {
            path.canonicalize().is_ok_and(|path| extents.iter().any(|extent| extent.path == path))
        };
        Self(self.0.clone().into_iter().filter(|(path, _)| !is_ledgers(path)).collect())
    }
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
