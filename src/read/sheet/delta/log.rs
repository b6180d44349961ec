//! Replays a Delta table's transaction log, from its newest commit back to the last checkpoint.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde::Deserialize;
use url::Url;

use super::deletion_vector::DeletionVector;
use crate::read::folders::DELTA_LOG;
use crate::read::sheet::parquet::without_panic;

const LATEST_READER_VERSION: u32 = 3;
const READER_FEATURES: [&str; 9] = [
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
];
/// A checkpoint's removals are only tombstones, and its statistics are most of its size.
const CHECKPOINT_COLUMNS: [&str; 6] =
    ["add.path", "add.partitionValues", "add.deletionVector", "metaData", "protocol", "sidecar.path"];

/// One line of a commit, or one row of a checkpoint.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Action {
    add: Option<DataFile>,
    remove: Option<DataFile>,
    meta_data: Option<Metadata>,
    protocol: Option<Protocol>,
    sidecar: Option<Sidecar>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataFile {
    /// A URL, most often relative to the table.
    pub path: String,
    partition_values: Option<HashMap<String, Option<String>>>,
    pub deletion_vector: Option<DeletionVector>,
}

impl DataFile {
    /// Delta writes a missing value as null or as an empty text.
    pub fn present_partition_values(&self) -> HashMap<String, String> {
        let values = self.partition_values.iter().flatten();
        let values = values.filter_map(|(column, value)| Some((column.clone(), value.clone()?)));
        values.filter(|(_, value)| !value.is_empty()).collect()
    }

    /// A file that gets another deletion vector is removed and added in one commit.
    fn key(&self) -> (Vec<u8>, Option<String>) {
        let path = percent_encoding::percent_decode_str(&self.path).collect();
        (path, self.deletion_vector.as_ref().map(DeletionVector::unique_id))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub schema_string: String,
    pub partition_columns: Vec<String>,
    pub configuration: Option<HashMap<String, Option<String>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Protocol {
    min_reader_version: u32,
    reader_features: Option<Vec<String>>,
}

impl Protocol {
    fn check(&self) -> Result<()> {
        const ADVICE: &str = "which txlens does not have; export the table as Parquet";
        let version = self.min_reader_version;
        ensure!(version <= LATEST_READER_VERSION, "it needs a reader of version {version}, {ADVICE}");
        match self.reader_features.iter().flatten().find(|own| !READER_FEATURES.contains(&own.as_str())) {
            Some(feature) => bail!("it needs the reader feature {feature:?}, {ADVICE}"),
            None => Ok(()),
        }
    }
}

/// A further file of a checkpoint.
#[derive(Deserialize)]
struct Sidecar {
    path: String,
}

/// A table's latest version.
pub struct Snapshot {
    root: Url,
    pub metadata: Metadata,
    /// The newest first.
    pub files: Vec<DataFile>,
}

impl Snapshot {
    pub fn read(folder: &Path) -> Result<Self> {
        let root = Url::from_directory_path(folder.canonicalize()?).ok().context("its path is no URL")?;
        let sidecars = root.join(&format!("{DELTA_LOG}/_sidecars/"))?;
        let (mut metadata, mut protocol) = (None, None);
        let mut files = Vec::new();
        let mut seen = HashSet::new();
        let mut unread = log_files(&folder.join(DELTA_LOG))?;
        while let Some(path) = unread.pop() {
            let mut removed = Vec::new();
            for action in actions(&path).with_context(|| format!("{} is damaged", path.display()))? {
                metadata = metadata.or(action.meta_data);
                protocol = protocol.or(action.protocol);
                files.extend(action.add.filter(|file| seen.insert(file.key())));
                removed.extend(action.remove.map(|file| file.key()));
                if let Some(sidecar) = action.sidecar {
                    unread.push(local_file(&sidecars, &sidecar.path)?);
                }
            }
            seen.extend(removed);
        }
        protocol.context("its log names no protocol")?.check()?;
        Ok(Self { root, metadata: metadata.context("its log has no schema")?, files })
    }

    /// Where a file lies that the log names.
    pub fn path_of(&self, url: &str) -> Result<PathBuf> {
        local_file(&self.root, url)
    }
}

fn local_file(base: &Url, url: &str) -> Result<PathBuf> {
    let local = Some(base.join(url)?).filter(|url| url.scheme() == "file");
    let path = local.and_then(|url| url.to_file_path().ok());
    let path = path.with_context(|| format!("the Delta log names {url}, which is not on this machine"))?;
    ensure!(
        path.is_file(),
        "the Delta log names {}, which is missing; restore that file, or copy the whole table again",
        path.display()
    );
    Ok(path)
}

/// The last whole checkpoint and then the commits after it, oldest first.
fn log_files(log: &Path) -> Result<Vec<PathBuf>> {
    let mut commits = BTreeMap::new();
    // By their version and their number of parts.
    let mut checkpoints = BTreeMap::<(u64, usize), Vec<PathBuf>>::new();
    for entry in fs::read_dir(log)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let pieces = Vec::from_iter(name.split('.'));
        let Ok(version) = pieces[0].parse::<u64>() else { continue };
        match pieces[1..] {
            ["json"] => {
                commits.insert(version, path);
            }
            ["checkpoint", "parquet"] | ["checkpoint", _, "parquet" | "json"] => {
                checkpoints.insert((version, 1), vec![path]);
            }
            ["checkpoint", _, parts, "parquet"] if let Ok(parts) = parts.parse() => {
                checkpoints.entry((version, parts)).or_default().push(path);
            }
            _ => {}
        }
    }
    let whole = checkpoints.into_iter().rfind(|((_, parts), files)| files.len() == *parts);
    let (first_commit, mut files) =
        whole.map_or((0, Vec::new()), |((version, _), files)| (version.saturating_add(1), files));
    files.sort_by(|a, b| b.cmp(a));
    for (expected, (&version, path)) in (first_commit..=u64::MAX).zip(commits.range(first_commit..)) {
        ensure!(version == expected, "its log lacks version {expected}; copy the whole table again");
        files.push(path.clone());
    }
    Ok(files)
}

fn actions(path: &Path) -> Result<Vec<Action>> {
    let lines = match path.extension().is_some_and(|extension| extension == "json") {
        true => fs::read(path)?,
        false => without_panic(|| checkpoint_as_json(path)).context("it is cut short")??,
    };
    Ok(serde_json::Deserializer::from_slice(&lines).into_iter().collect::<Result<_, _>>()?)
}

fn checkpoint_as_json(path: &Path) -> Result<Vec<u8>> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
    let columns = ProjectionMask::columns(builder.parquet_schema(), CHECKPOINT_COLUMNS);
    let mut writer = arrow_json::LineDelimitedWriter::new(Vec::new());
    for batch in builder.with_projection(columns).build()? {
        writer.write(&batch?)?;
    }
    Ok(writer.into_inner())
}
