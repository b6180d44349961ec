//! What is kept on disk for one data set. Nothing is ever written beside the user's data.
//!
//! A [`Workspace`] is that folder, and `lookup` finds it from the data's [`DataSource`]. `opening` gives an [`Opened`]:
//! from the `cache`, by a `catch_up` with the record and the source, or by reading all. A [`Follower`] does the last two
//! as the data changes. A [`Run`] is one training, written by a [`RunWriter`]. The [`Store`] holds what users enter:
//! `verdicts`, `cases`, `screening` and `views`, the `alerts` with their `grounds`, and the log of `changes`.

pub mod alerts;
mod author;
pub mod backtest;
mod cache;
pub mod cases;
mod catch_up;
pub mod causes;
pub mod changes;
mod data_source;
mod first_reading;
mod follower;
pub mod grounds;
pub mod home;
mod lookup;
mod matcher;
mod migration;
mod opened_verdicts;
mod opening;
mod pattern_settings;
pub mod policy;
pub mod run_files;
mod run_writer;
mod runs;
pub mod screening;
mod settings;
mod stamp;
mod store;
mod subject;
pub mod verdicts;
pub mod views;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::atomic_file::{self, Durability};
use crate::data::{Conventions, Dataset, Ledger, find_id};
use crate::features::RunningView;
use crate::graph::Node;
use crate::permissions;
use crate::read::changes::KnownIds;
use crate::read::record::{Cursor, Position};
use crate::read::served::Inbox;
use crate::read::{ColumnPreview, ReadOptions};

pub use author::Signature;
pub use data_source::{ClusterResults, DataSource};
pub use first_reading::settle_label_delay;
pub use follower::Follower;
pub use lookup::all_workspaces;
pub use run_writer::RunWriter;
pub use runs::{EventReader, Run, RunState};
pub use settings::WorkspaceSettings;
pub use store::{Revisions, Store};

/// Of the settings and of runs. The cache, models and verdicts each have their own.
const FORMAT_VERSION: u32 = 3;
const SETTINGS: &str = crate::read::WORKSPACE_SETTINGS;

const RECORD: &str = "record";

#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
}

/// A data set, read, with its workspace.
#[derive(Clone)]
pub struct Opened {
    pub workspace: Workspace,
    pub origin: DataSource,
    pub options: ReadOptions,
    pub data: Dataset,
    /// Of all that a model can see of the data, labels aside.
    pub digest: u64,
    /// A ledger's present, whatever `--as-of` says.
    pub latest_time: Option<f64>,
    first_reading: Option<first_reading::FirstReading>,
    /// A ledger's columns with their roles; empty for other data.
    pub preview: Vec<ColumnPreview>,
    /// Whether the files were parsed just now, rather than found in the cache.
    pub freshly_read: bool,
    /// Whether the mapping rests on answers that nobody has given yet.
    has_open_doubts: bool,
    /// Where `data` stands in the record, if it has one, and how far its source had been read by then.
    position: Option<Position>,
    cursor: Cursor,
    /// The files as they were just before they were last looked at.
    files: stamp::SourceStamp,
    has_waiting_line: bool,
    /// Whether the last look at the files was only at their ends.
    has_unchecked_rows: bool,
    /// Present once changes have been applied to `data`.
    view: Option<RunningView>,
    /// Present once it has been followed.
    known_ids: Option<KnownIds>,
    /// Whether changes have been applied to it since it was read or cached.
    pub has_caught_up: bool,
    /// What has been applied since the cache was written.
    uncached: catch_up::Backlog,
}

impl Opened {
    /// The row with this id.
    pub fn find(&self, id: &str) -> Result<Node> {
        let is_account = |ledger: &Ledger| find_id(&ledger.accounts, ledger.accounts_have_kinds, id).is_ok();
        self.data.find(id).map_err(|error| {
            if self.data.transfer_ledger().is_some_and(is_account) {
                return anyhow::anyhow!(
                    "{id:?} is an account, but this data's rows are transfers; `transfers`, `funds` and \
                     `cases` take an account, and `verdict` takes it as account={id}"
                );
            }
            match &self.options.transient.as_of {
                Some(time) => anyhow::anyhow!("{error}; --as-of leaves out all that came after {time}"),
                None => error,
            }
        })
    }

    /// The model in use for the data as it was opened.
    pub fn run_in_use(&self) -> Result<Option<Run>> {
        self.workspace.run_in_use_at(self.as_of())
    }

    /// The time that `--as-of` names, on the ledger's clock.
    pub fn as_of(&self) -> Option<f64> {
        crate::read::parse_moment(self.options.transient.as_of.as_ref()?, self.data.ledger()?.clock())
    }

    /// Whether both rest on one snapshot of the record, so that no row has been removed or has returned between them.
    pub fn has_snapshot_of(&self, other: &Self) -> bool {
        let snapshot = |opened: &Self| opened.position.map(|position| (position.record, position.snapshot));
        snapshot(self) == snapshot(other)
    }

    /// The same with a later state of its ledger, of which nothing is cached.
    pub fn with_data(&self, data: Dataset) -> Self {
        let digest =
            data.transfer_ledger().and_then(|ledger| ledger.digests.last().copied()).unwrap_or_default();
        Self { latest_time: data.present, data, digest, ..self.clone() }
    }

    /// How new rows take their places. `None` unless they can be added without reading all.
    pub fn conventions(&self) -> Option<Conventions> {
        self.cursor.conventions.filter(|_| self.position.is_some())
    }

    /// The number of the last of the server's entries that it has.
    pub fn last_served(&self) -> u32 {
        self.cursor.served
    }

    /// Whether the two differ in nothing but served payments.
    pub fn has_source_of(&self, other: &Self) -> bool {
        let state = |opened: &Self| (opened.cursor.other_changes, opened.cursor.side_files);
        self.has_snapshot_of(other) && state(self) == state(other)
    }

    /// Whether a file ends in a line that is still being written, and was not read.
    pub fn has_waiting_line(&self) -> bool {
        self.has_waiting_line
    }
}

impl Workspace {
    fn has_stored_work(&self) -> bool {
        self.has_entries() || !self.run_ids().is_empty()
    }

    /// A folder inside the workspace. A new workspace is private, unless it lies in a shared folder.
    fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.root.join(name);
        permissions::create_folders(&path).with_context(|| {
            format!("cannot create {}; --workspace DIR names another place", path.display())
        })?;
        Ok(path)
    }

    pub fn record_folder(&self) -> PathBuf {
        self.root.join(RECORD)
    }

    /// The number of the last entry that a server has recorded; 0 if there is none.
    fn last_served(&self) -> Result<u32> {
        Inbox::existing(&self.record_folder())?.map_or(Ok(0), |inbox| inbox.last_number())
    }

    /// The bytes of the rows that it keeps.
    pub fn record_size(&self) -> u64 {
        size_on_disk(&self.record_folder())
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

fn write_json(path: &Path, content: &impl Serialize) -> Result<()> {
    let versioned = Versioned { version: FORMAT_VERSION, content };
    atomic_file::write(path, Durability::Durably, |out| Ok(serde_json::to_writer_pretty(out, &versioned)?))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || {
        let Versioned { version, content } =
            serde_json::from_slice::<Versioned<serde_json::Value>>(&fs::read(path)?)
                .context("it is damaged")?;
        ensure!(
            version <= FORMAT_VERSION,
            "it was written by a newer txlens (format {version}); upgrade txlens to read it"
        );
        serde_json::from_value(content).context("it is damaged")
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The bytes of all files in and below a folder.
pub fn size_on_disk(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size_on_disk(&entry.path())).sum(),
        Err(_) => fs::symlink_metadata(path).map_or(0, |about| about.len()),
    }
}
