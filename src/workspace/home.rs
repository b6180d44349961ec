//! The user's data directory, and which workspace in it belongs to which data.

use std::fs::{self, File};
use std::hash::Hasher;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::{Settings, Workspace};
use crate::read::database::Database;
use crate::read::{fetch, files_under};

/// Stretches of each file that go into its fingerprint, and their length.
const PROBES: u64 = 16;
const PROBE_BYTES: usize = 16 << 10;

/// Where a data set comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Demo,
    Files {
        /// As the user wrote it, for messages.
        given: PathBuf,
        resolved: PathBuf,
    },
    Database(Database),
}

impl Origin {
    /// A path, or where there is none of that name, `demo` or a set that `txlens fetch` has brought.
    pub fn resolve(name: &Path) -> Result<Self> {
        let mut given = name.to_owned();
        if !name.exists() && name == "demo" {
            return Ok(Self::Demo);
        } else if let Some(set) = fetch::SETS.iter().find(|set| !name.exists() && name == set.name) {
            given = fetched()?.join(set.name);
            if !given.exists() {
                bail!(
                    "there is no file or folder {0}; `txlens fetch {0}` downloads the public set of that name",
                    set.name
                );
            }
        }
        let resolved =
            fs::canonicalize(&given).with_context(|| format!("cannot open {}", given.display()))?;
        Ok(Self::Files { given, resolved })
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Demo | Self::Database(_) => None,
            Self::Files { resolved, .. } => Some(resolved),
        }
    }

    /// What its workspace knows it by: a path, or a database's URL with its table or query.
    pub fn identity(&self) -> Option<PathBuf> {
        match self {
            Self::Database(database) => Some(database.identity().into()),
            _ => self.path().map(Path::to_owned),
        }
    }

    /// Depends on the files' content alone, and is quick however large they are.
    pub(super) fn fingerprint(&self) -> Result<u64> {
        let mut hasher = XxHash3_64::new();
        let files = self.path().map(files_under).transpose()?.unwrap_or_default();
        for path in files.iter().filter(|path| path.is_file()) {
            let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
            let (length, mut probe) = (file.metadata()?.len(), vec![0; PROBE_BYTES]);
            hasher.write_u64(length);
            for index in 0..=PROBES {
                let read =
                    file.read_at(&mut probe, length.saturating_sub(PROBE_BYTES as u64) * index / PROBES)?;
                hasher.write(&probe[..read]);
            }
        }
        Ok(hasher.finish())
    }
}

/// `TXLENS_HOME`, or `txlens` in the user's data directory.
pub fn root() -> Result<PathBuf> {
    match std::env::var_os("TXLENS_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Ok(std::path::absolute(home)?),
        None => Ok(etcetera::choose_base_strategy()
            .context("there is no home directory; set TXLENS_HOME")?
            .data_dir()
            .join("txlens")),
    }
}

pub fn fetched() -> Result<PathBuf> {
    Ok(root()?.join("fetched"))
}

/// Where the explorer keeps its growing demo ledger.
pub fn demo_ledger() -> Result<PathBuf> {
    Ok(root()?.join("demo-ledger"))
}

pub fn all_workspaces() -> Result<Vec<(Workspace, Settings)>> {
    let entries = fs::read_dir(root()?.join("workspaces")).into_iter().flatten().flatten();
    let mut all: Vec<Workspace> = entries.map(|entry| Workspace { root: entry.path() }).collect();
    all.retain(|workspace| workspace.root.join(super::SETTINGS).exists());
    all.sort_by(|a, b| a.root.cmp(&b.root));
    Ok(all
        .into_iter()
        .filter_map(|workspace| Some((workspace.settings().ok()?, workspace)))
        .map(|(settings, workspace)| (workspace, settings))
        .collect())
}

/// The workspace that knows this data; or one whose data has vanished and was just like this; or a new one.
/// An empty workspace gives way to the second kind, since a copy whose original is then deleted has been moved.
pub(super) fn workspace_of(origin: &Origin) -> Result<PathBuf> {
    let folder = root()?.join("workspaces");
    let Some(path) = &origin.identity() else { return Ok(folder.join("demo")) };
    let all = all_workspaces()?;
    let own = all.iter().filter(|(_, settings)| settings.data.as_ref() == Some(path));
    let known = own.map(|(workspace, _)| workspace).max_by_key(|workspace| workspace.has_stored_work());
    if let Some(known) = known.filter(|known| known.has_stored_work()) {
        return Ok(known.root.clone());
    }
    let fingerprint = origin.path().map(|_| origin.fingerprint()).transpose()?;
    let was_moved = |(workspace, settings): &&(Workspace, Settings)| {
        Some(settings.fingerprint) == fingerprint
            && settings.data_is_gone()
            && (known.is_none() || workspace.has_stored_work())
    };
    let moved = all
        .iter()
        .filter(was_moved)
        .map(|(workspace, _)| workspace)
        .max_by_key(|workspace| workspace.has_stored_work());
    if let Some(found) = moved.or(known) {
        return Ok(found.root.clone());
    }
    let name = match origin {
        Origin::Database(database) => database.name(),
        _ => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
    };
    let name: String = name.chars().filter(|c| c.is_alphanumeric() || *c == '-').take(40).collect();
    let candidate = |seed: u64| {
        folder.join(format!(
            "{name}-{:08x}",
            XxHash3_64::oneshot_with_seed(seed, path.as_os_str().as_encoded_bytes()) as u32
        ))
    };
    // The first may have followed earlier data of this path to another place.
    let is_free =
        |root: &PathBuf| !all.iter().any(|(taken, settings)| taken.root == *root && settings.data.is_some());
    (0..).map(candidate).find(is_free).context("no name is free for the workspace")
}
