//! The live rows of a Delta table, as its log and its deletion vectors say.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use arrow_array::RecordBatch;
use delta_kernel::Snapshot;
use delta_kernel::engine::arrow_data::EngineDataArrowExt;
use delta_kernel::object_store::local::LocalFileSystem;
use delta_kernel_default_engine::DefaultEngine;
use url::Url;

use super::parquet::without_panic;

const UNREADABLE: &str = "cannot read the Delta table";

pub fn read(folder: &Path) -> Result<Vec<RecordBatch>> {
    let root = Url::from_directory_path(folder.canonicalize()?).map_err(|()| anyhow!(UNREADABLE))?;
    let scan = || -> Result<Vec<RecordBatch>> {
        // With this store alone, a log that names a file elsewhere cannot make us fetch it.
        let engine = Arc::new(DefaultEngine::builder(Arc::new(LocalFileSystem::new())).build());
        let scan = Snapshot::builder_for(root).build(engine.as_ref())?.scan_builder().build()?;
        scan.execute(engine)?.map(|data| Ok(data?.try_into_record_batch()?)).collect()
    };
    // The kernel's errors may carry a backtrace on further lines.
    let first_line =
        |error: anyhow::Error| anyhow!("{}", error.to_string().lines().next().unwrap_or_default());
    without_panic(scan).context(UNREADABLE)?.map_err(first_line).context(UNREADABLE)
}
