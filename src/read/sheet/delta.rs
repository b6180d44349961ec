//! The live rows of a Delta table, as its log and its deletion vectors say.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use arrow_array::RecordBatch;
use delta_kernel::engine::arrow_data::EngineDataArrowExt;
use delta_kernel::object_store::local::LocalFileSystem;
use delta_kernel::scan::state::ScanFile;
use delta_kernel::scan::{Scan, ScanMetadata};
use delta_kernel::{Engine, Snapshot};
use delta_kernel_default_engine::DefaultEngine;
use url::Url;

use super::parquet::without_panic;

const UNREADABLE: &str = "cannot read the Delta table";

pub fn read(folder: &Path) -> Result<Vec<RecordBatch>> {
    with_scan(folder, |scan, engine| {
        scan.execute(engine)?.map(|data| Ok(data?.try_into_record_batch()?)).collect()
    })
}

/// The files that hold its live rows, and no others.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let found = with_scan(folder, |scan, engine| {
        let add = |found, metadata: Result<ScanMetadata, _>| {
            anyhow::Ok(metadata?.visit_scan_files(found, |found: &mut Vec<ScanFile>, file| found.push(file))?)
        };
        scan.scan_metadata(engine.as_ref())?.try_fold(Vec::new(), add)
    })?;
    let path_of = |file: &ScanFile| {
        ensure!(
            !file.dv_info.has_vector(),
            "{} has deletion vectors; give it as a file:// URL with --delta, so that Spark's own Delta reader reads it",
            folder.display()
        );
        let path = folder.join(&*percent_encoding::percent_decode_str(&file.path).decode_utf8_lossy());
        ensure!(
            path.is_file(),
            "the Delta log of {} names {}, which is missing; restore that file, or copy the whole table again",
            folder.display(),
            path.display()
        );
        Ok(path)
    };
    ensure!(!found.is_empty(), "{} has no rows", folder.display());
    found.iter().map(path_of).collect()
}

fn with_scan<T>(folder: &Path, work: impl FnOnce(Scan, Arc<dyn Engine>) -> Result<T>) -> Result<T> {
    let root = Url::from_directory_path(folder.canonicalize()?).map_err(|()| anyhow!(UNREADABLE))?;
    let scan = || {
        // With this store alone, a log that names a file elsewhere cannot make us fetch it.
        let engine = Arc::new(DefaultEngine::builder(Arc::new(LocalFileSystem::new())).build());
        work(Snapshot::builder_for(root).build(engine.as_ref())?.scan_builder().build()?, engine)
    };
    // The kernel's errors may carry a backtrace on further lines.
    let first_line =
        |error: anyhow::Error| anyhow!("{}", error.to_string().lines().next().unwrap_or_default());
    without_panic(scan).context(UNREADABLE)?.map_err(first_line).context(UNREADABLE)
}
