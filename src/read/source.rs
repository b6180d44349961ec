//! Finds the tables of a data set in folders, archives and workbooks, and unpacks them.

use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::RecordBatch;
use calamine::{Reader, SheetVisible, Xlsx};
use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::folders::{self, is_delta_table, may_hold_data};
use super::signatures::{is_workbook, refuse_impostor, unpacking_limit};
use crate::array::Array;
use crate::memory;

const MOST_FILES: usize = 10_000;
const MOST_FILE_BYTES: u64 = 64_000_000_000;
const MOST_NESTING: usize = 3;
/// A file that has not been written for this long is taken as finished, even if its last line has no end.
pub const LINE_WAIT: Duration = Duration::from_secs(60);
/// Smaller files are copied, since a mapped file that is overwritten while it is read ends the process.
const LEAST_MAPPED_BYTES: u64 = 16 << 20;

/// One table or one part of a table, which is unpacked only when it is wanted.
#[derive(Clone)]
pub struct Source {
    /// For messages: the path as it was given, continued inside an archive or a workbook.
    pub path: PathBuf,
    /// What a mapping calls it: its path within the data's folder.
    pub name: String,
    /// Whether the data has other tables, so that it could do without this one.
    pub is_among_others: bool,
    /// The table's name in lower case, without endings.
    pub table: String,
    storage: SourceStorage,
}

#[derive(Clone)]
enum SourceStorage {
    Disk,
    Zip(ZipArchive<Cursor<Array<u8>>>, usize),
    /// The first visible sheet also has the names of the workbook's hidden ones.
    Worksheet {
        workbook: Array<u8>,
        name: String,
        hidden: Vec<String>,
    },
    Rows {
        batches: Vec<RecordBatch>,
        is_ordered: bool,
    },
    /// A file in an archive that has the ending of no table.
    Other,
}

pub enum SourceContent {
    Bytes(Array<u8>),
    /// A workbook, and which sheet of it if it has several.
    Worksheet(Array<u8>, Option<String>),
    Delta,
    Rows(Vec<RecordBatch>),
}

impl Source {
    fn new(path: PathBuf, root: &Path, storage: SourceStorage) -> Self {
        let within = path.strip_prefix(root).ok().filter(|within| !within.as_os_str().is_empty());
        let name = within.map(Path::as_os_str).or(path.file_name()).unwrap_or_default();
        Self {
            name: name.to_string_lossy().into_owned(),
            is_among_others: false,
            table: folders::table_name(&path, root),
            path,
            storage,
        }
    }

    /// The rows that a database or a cluster gave.
    pub fn of_rows(name: &str, batches: Vec<RecordBatch>, is_ordered: bool) -> Self {
        let storage = SourceStorage::Rows { batches, is_ordered };
        Self {
            path: name.into(),
            name: name.to_owned(),
            is_among_others: false,
            table: "transfers".to_owned(),
            storage,
        }
    }

    /// One that lies beside the ledger in a database.
    pub fn of_side_table(name: &str, batches: Vec<RecordBatch>) -> Self {
        let table = name.to_lowercase().replace([' ', '-'], "_");
        Self { table, is_among_others: true, ..Self::of_rows(name, batches, false) }
    }

    pub fn is_in_database(&self) -> bool {
        matches!(self.storage, SourceStorage::Rows { .. })
    }

    pub fn may_be_table(&self) -> bool {
        !matches!(self.storage, SourceStorage::Other)
    }

    /// Whether the order of its rows is an accident, as a database's is.
    pub fn is_unordered(&self) -> bool {
        matches!(self.storage, SourceStorage::Rows { is_ordered: false, .. }) || is_delta_table(&self.path)
    }

    /// Where it lies, if it is a file of its own.
    pub fn file(&self) -> Option<PathBuf> {
        self.path.canonicalize().ok().filter(|_| matches!(self.storage, SourceStorage::Disk))
    }

    /// Whether it is plain text on disk that was written a moment ago.
    pub fn may_be_in_writing(&self) -> bool {
        let written = self.file().and_then(|file| fs::metadata(file).ok()?.modified().ok());
        let is_recent = |written: std::time::SystemTime| written.elapsed().unwrap_or_default() < LINE_WAIT;
        written.is_some_and(is_recent)
            && ![".gz", ".zst"].iter().any(|ending| self.file_name().ends_with(ending))
    }

    pub fn is_worksheet(&self) -> bool {
        matches!(self.storage, SourceStorage::Worksheet { .. })
    }

    /// Those of its workbook. Only one of the workbook's sources gives them.
    pub fn hidden_sheets(&self) -> &[String] {
        if let SourceStorage::Worksheet { hidden, .. } = &self.storage { hidden } else { &[] }
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn stem(&self) -> PathBuf {
        Path::new(&self.file_name().replace(".gz", "").replace(".zst", "")).with_extension("")
    }

    /// Whether both may be one table in two forms: `a.csv` beside `a.csv.gz`, or beside the archive that it came from.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let one_is_unpacked =
            matches!(self.storage, SourceStorage::Disk) != matches!(other.storage, SourceStorage::Disk);
        (one_is_unpacked || self.path.parent() == other.path.parent()) && self.stem() == other.stem()
    }

    /// The `column=value` folders in which a part lies. A missing value is empty.
    pub fn partition(&self) -> Vec<(String, String)> {
        let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pair = |folder: &Path| {
            let (column, value) = folder.file_name()?.to_str()?.split_once('=')?;
            Some((
                decode(column),
                if value == "__HIVE_DEFAULT_PARTITION__" { String::new() } else { decode(value) },
            ))
        };
        self.path.ancestors().skip(1).map_while(pair).collect()
    }

    pub fn content(&self) -> Result<SourceContent> {
        match &self.storage {
            SourceStorage::Rows { batches, .. } => Ok(SourceContent::Rows(batches.clone())),
            SourceStorage::Worksheet { workbook, name, .. } => {
                Ok(SourceContent::Worksheet(workbook.clone(), Some(name.clone())))
            }
            SourceStorage::Disk if is_delta_table(&self.path) => Ok(SourceContent::Delta),
            _ => self.bytes().map(|bytes| {
                if is_workbook(&bytes) {
                    SourceContent::Worksheet(bytes, None)
                } else {
                    SourceContent::Bytes(bytes)
                }
            }),
        }
    }

    /// The unpacked content. Files that only pretend to be data are named for what they are.
    pub fn bytes(&self) -> Result<Array<u8>> {
        let read = || {
            let mut bytes = self.stored_bytes()?;
            if bytes.starts_with(b"\x1f\x8b") {
                bytes = unpack(MultiGzDecoder::new(&*bytes), bytes.len())?.into();
            } else if bytes.starts_with(b"\x28\xb5\x2f\xfd") {
                bytes = unpack(zstd::Decoder::new(&*bytes)?, bytes.len())?.into();
            }
            refuse_impostor(&bytes, &self.path)?;
            anyhow::Ok(bytes)
        };
        read().with_context(|| self.path.display().to_string())
    }

    fn stored_bytes(&self) -> Result<Array<u8>> {
        if let SourceStorage::Zip(archive, index) = &self.storage {
            let mut archive = archive.clone();
            let entry = archive.by_index(*index)?;
            let packed = entry.compressed_size() as usize;
            return Ok(unpack(entry, packed)?.into());
        }
        let about = fs::metadata(&self.path)?;
        ensure!(about.is_file(), "not an ordinary file; save the data to one first");
        let size = memory::show(about.len() as usize);
        ensure!(about.len() <= MOST_FILE_BYTES, "{size} is past the limit of 64 GB for one file");
        if about.len() < LEAST_MAPPED_BYTES {
            return Ok(fs::read(&self.path)?.into());
        }
        Ok(Array::of_file(&File::open(&self.path)?)?)
    }

    /// This file, or what it holds if it is a zip archive or a workbook of several sheets.
    fn expand(self, root: &Path, nesting: usize, sources: &mut Vec<Source>) -> Result<()> {
        let file_name = self.file_name().to_lowercase();
        let inner = |name: &Path, storage: SourceStorage| Self::new(self.path.join(name), root, storage);
        if let Some((bytes, sheets)) = file_name.ends_with(".xlsx").then(|| self.several_sheets()).flatten() {
            let (visible, hidden): (Vec<_>, Vec<_>) =
                sheets.into_iter().partition(|sheet| sheet.visible == SheetVisible::Visible);
            let mut hidden = Vec::from_iter(hidden.into_iter().map(|sheet| sheet.name));
            for calamine::Sheet { name, .. } in visible {
                let path = name.replace(['/', '.'], " ");
                let storage = SourceStorage::Worksheet {
                    workbook: bytes.clone(),
                    name,
                    hidden: std::mem::take(&mut hidden),
                };
                sources.push(inner(path.as_ref(), storage));
            }
            return Ok(());
        }
        if !file_name.ends_with(".zip") {
            sources.push(self);
            ensure!(
                sources.len() <= MOST_FILES,
                "there are more than {MOST_FILES} files, which is past the limit"
            );
            return Ok(());
        }
        let name = self.path.display();
        ensure!(nesting < MOST_NESTING, "{name}: archives are nested more than {MOST_NESTING} deep");
        let archive = ZipArchive::new(Cursor::new(self.bytes()?)).with_context(|| {
            format!("{name}: not a whole zip archive; the download may have been cut short")
        })?;
        let mut entries = archive.clone();
        for index in 0..archive.len() {
            let Some(path) = entries.by_index_raw(index)?.enclosed_name() else { continue };
            ensure!(
                !path.iter().any(|folder| folder == folders::DELTA_LOG),
                "{name} holds a Delta table; unpack it first"
            );
            ensure!(
                !path.to_string_lossy().ends_with(".metadata.json"),
                "{name} holds a table in the Iceberg format, which txlens does not read; export its rows as Parquet"
            );
            if !may_hold_data(&path) && !folders::is_hidden(&path) && entries.by_index_raw(index)?.is_file() {
                sources.push(inner(&path, SourceStorage::Other));
            } else if may_hold_data(&path) {
                inner(&path, SourceStorage::Zip(archive.clone(), index)).expand(
                    root,
                    nesting + 1,
                    sources,
                )?;
            }
        }
        Ok(())
    }

    /// A workbook that cannot be read gets its error only if it is wanted.
    fn several_sheets(&self) -> Option<(Array<u8>, Vec<calamine::Sheet>)> {
        let bytes = self.bytes().ok()?;
        let workbook = Xlsx::new(Cursor::new(bytes.clone())).ok()?;
        let sheets = workbook.sheets_metadata();
        (sheets.len() > 1).then(|| (bytes, sheets.to_vec()))
    }
}

/// The tables at `root`, with archives opened.
pub fn find(root: &Path) -> Result<Vec<Source>> {
    Ok(find_all(root)?.into_iter().filter(Source::may_be_table).collect())
}

/// The tables at `root`, and the other files in its archives.
pub fn find_all(root: &Path) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in folders::tables_under(root)? {
        Source::new(path, root, SourceStorage::Disk).expand(root, 0, &mut sources)?;
    }
    if !sources.iter().any(Source::may_be_table) {
        // A file in another format is refused by that format's name.
        for other in folders::passed_over(root)?
            .into_iter()
            .filter(|path| path.is_file() && folders::may_be_missed(path))
            .take(1)
        {
            Source::new(other, root, SourceStorage::Disk).bytes()?;
        }
        bail!(
            "{} holds no CSV, Parquet, JSON Lines, Excel or MATLAB file, and no bank statement",
            root.display()
        );
    }
    let has_several = sources.iter().filter(|source| source.may_be_table()).count() > 1;
    sources.iter_mut().for_each(|source| source.is_among_others = has_several);
    sources.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(sources)
}

/// Unpacks a stream that came from `packed` bytes, unless it grows out of all proportion.
pub fn unpack(stream: impl Read, packed: usize) -> Result<Vec<u8>> {
    let limit = unpacking_limit(packed);
    let mut bytes = Vec::new();
    let read = stream.take(limit as u64 + 1).read_to_end(&mut bytes);
    read.context("the packed data is cut short or damaged; download or copy it again")?;
    let packed = memory::show(packed);
    let most = memory::show(limit);
    ensure!(
        bytes.len() <= limit,
        "{packed} unpack to more than the limit of {most}; if that is meant, unpack it first"
    );
    Ok(bytes)
}
