//! Files that appear whole or not at all.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::Builder;

/// Unfinished files begin with this, so that they can be swept up after a crash.
pub const UNFINISHED: &str = ".txlens-part-";

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// On the disk before this returns.
    Durably,
    /// Can be made again, so not worth the wait.
    AsCache,
}

pub fn write<T>(path: &Path, keep: Keep, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let attempt = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut file = Builder::new().prefix(UNFINISHED).tempfile_in(folder)?;
        let mut writer = BufWriter::new(file.as_file_mut());
        let value = fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        if keep == Keep::Durably {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        anyhow::Ok(value)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
