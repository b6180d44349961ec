//! The live rows of a Delta table on a local disk.
//!
//! `log` replays the transaction log into a `Snapshot`, `schema` gives a file's columns the table's names and types, and
//! `deletion_vector` says which of a file's rows are deleted. Delta's own kernel would add some seventy crates, most of them
//! for cloud stores. A table that needs a reader feature beyond ours is refused, as the protocol demands.

mod deletion_vector;
mod log;
mod schema;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::filter::filter_record_batch;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::log::{DataFile, Snapshot};
use self::schema::{ColumnMapping, TableSchema};
use super::parquet::Parquet;
use crate::array::Array;
use crate::progress::Progress;

const UNREADABLE: &str = "cannot read the Delta table";

/// What only the log knows, and whoever reads the table's files must apply.
#[derive(Serialize, Deserialize)]
pub struct DeltaLayout {
    /// The table's columns. Delta writes a schema as Spark does.
    schema: serde_json::Value,
    /// The columns to read from the files. Any other that a file has was dropped.
    file_schema: serde_json::Value,
    /// What each column of `schema` is called in the files, or else among the partition values.
    physical_names: Vec<String>,
    /// For each file. A missing value is left out.
    partition_values: Vec<HashMap<String, String>>,
}

pub fn read(folder: &Path) -> Result<Vec<RecordBatch>> {
    let (snapshot, schema) = open(folder)?;
    let read_file = |file: &DataFile| {
        let path = snapshot.path_of(&file.path)?;
        live_rows(&snapshot, &schema, file, &path).with_context(|| path.display().to_string())
    };
    let files = snapshot.files.par_iter().map(read_file).collect::<Result<Vec<_>>>();
    Ok(files.context(UNREADABLE)?.concat())
}

fn open(folder: &Path) -> Result<(Snapshot, TableSchema)> {
    let snapshot = Snapshot::read(folder).context(UNREADABLE)?;
    let schema = TableSchema::of(&snapshot.metadata).context(UNREADABLE)?;
    Ok((snapshot, schema))
}

fn live_rows(
    snapshot: &Snapshot,
    schema: &TableSchema,
    file: &DataFile,
    path: &Path,
) -> Result<Vec<RecordBatch>> {
    let deleted = file.deletion_vector.as_ref().map(|vector| vector.rows(snapshot)).transpose()?;
    let stored = Parquet::open(Array::of_file(&File::open(path)?)?)?.read(path, &Progress::hidden())?;
    let partition_values = file.present_partition_values();
    let mut first_row = 0;
    let mut live = Vec::new();
    for batch in stored {
        let rows = first_row..first_row + batch.num_rows() as u64;
        first_row = rows.end;
        let mut batch = schema.conform(batch, &partition_values)?;
        if let Some(deleted) = &deleted {
            let is_kept = Vec::from_iter(rows.map(|row| !deleted.contains(row)));
            batch = filter_record_batch(&batch, &BooleanArray::from(is_kept))?;
        }
        live.push(batch);
    }
    Ok(live)
}

/// The files that hold its live rows and no others, and how to read them.
pub fn files(folder: &Path) -> Result<(Vec<PathBuf>, DeltaLayout)> {
    let (snapshot, schema) = open(folder)?;
    ensure!(!snapshot.files.is_empty(), "{} has no rows", folder.display());
    if let Some(obstacle) = obstacle(&snapshot.files, &schema) {
        bail!(
            "{} has {obstacle}; give it as a file:// URL with --delta, so that Spark's own Delta reader reads it",
            folder.display()
        );
    }
    let paths = snapshot.files.iter().map(|file| snapshot.path_of(&file.path)).collect::<Result<_>>()?;
    let layout = DeltaLayout {
        schema: schema.document.clone(),
        file_schema: schema.document_of_files(),
        physical_names: schema.physical_names(),
        partition_values: snapshot.files.iter().map(DataFile::present_partition_values).collect(),
    };
    Ok((paths, layout))
}

/// What a reader of plain Parquet would get wrong, even with the layout.
fn obstacle(files: &[DataFile], schema: &TableSchema) -> Option<&'static str> {
    let is_hidden =
        |file: &DataFile| file.path.rsplit('/').next().is_some_and(|name| name.starts_with(['_', '.']));
    if files.iter().any(|file| file.deletion_vector.is_some()) {
        Some("deletion vectors")
    } else if schema.mapping == ColumnMapping::Id {
        Some("columns that are not mapped by name")
    } else if files.iter().any(is_hidden) {
        Some("files whose names begin with _ or a dot")
    } else {
        None
    }
}
