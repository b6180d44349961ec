//! Finds the files of a data set in folders and archives, and unpacks them.

use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use crate::array::Array;
use crate::memory;

const MOST_FILES: usize = 10_000;
const MOST_FILE_BYTES: u64 = 64_000_000_000;
/// Tables pack to a fifth or so. An archive may grow by this factor, plus an allowance for small ones.
const MOST_GROWTH: usize = 100;
const GROWTH_ALLOWANCE: usize = 256_000_000;
const MOST_NESTING: usize = 3;
const TABLE_ENDINGS: [&str; 10] = ["csv", "tsv", "tab", "txt", "parquet", "pq", "mat", "gz", "zip", "xlsx"];

/// One file, which is unpacked only when it is wanted.
#[derive(Clone)]
pub struct Source {
    /// For messages: the path as it was given, continued inside an archive.
    pub path: PathBuf,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Disk,
    Zip(ZipArchive<Cursor<Archive>>, usize),
}

#[derive(Clone)]
struct Archive(Array<u8>);

impl AsRef<[u8]> for Archive {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Source {
    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The table's name in lower case, without endings. The parts that Spark writes take their folder's.
    pub fn table_name(&self) -> String {
        let is_part = ["part-", "part."].iter().any(|start| self.file_name().starts_with(start));
        let mut folders =
            self.path.ancestors().skip(1).filter_map(Path::file_name).map(|name| name.to_string_lossy());
        let folder = folders.find(|name| !name.contains('=')).filter(|_| is_part);
        let name = folder.map_or_else(|| self.file_name(), Into::into).to_lowercase();
        name.split('.').next().unwrap_or_default().trim().replace([' ', '-'], "_")
    }

    /// Whether both are one table in two forms: `a.csv` beside `a.csv.gz`, or beside the archive that it came from.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let stem = |source: &Self| Path::new(&source.file_name().replace(".gz", "")).with_extension("");
        let one_is_unpacked = matches!(self.origin, Origin::Disk) != matches!(other.origin, Origin::Disk);
        stem(self) == stem(other) && (one_is_unpacked || self.path.parent() == other.path.parent())
    }

    /// The `column=value` folders in which Spark has put a part.
    pub fn partition(&self) -> Vec<(String, String)> {
        let folders = self.path.ancestors().skip(1).filter(|_| self.file_name().starts_with("part"));
        let pair = |folder: &Path| {
            folder
                .file_name()?
                .to_str()?
                .split_once('=')
                .map(|(column, value)| (column.to_owned(), value.replace("%3A", ":")))
        };
        folders.map_while(pair).collect()
    }

    /// The unpacked content. Files that only pretend to be data are named for what they are.
    pub fn bytes(&self) -> Result<Array<u8>> {
        let read = || {
            let mut bytes = self.stored_bytes()?;
            if bytes.starts_with(b"\x1f\x8b") {
                bytes = unpack(MultiGzDecoder::new(&*bytes), bytes.len())?.into();
            }
            refuse_impostor(&bytes)?;
            anyhow::Ok(bytes)
        };
        read().with_context(|| self.path.display().to_string())
    }

    fn stored_bytes(&self) -> Result<Array<u8>> {
        match &self.origin {
            Origin::Disk => {
                let about = fs::metadata(&self.path)?;
                ensure!(about.is_file(), "not an ordinary file; save the data to one first");
                let size = memory::show(about.len() as usize);
                ensure!(about.len() <= MOST_FILE_BYTES, "{size} is past the limit of 64 GB for one file");
                Ok(Array::of_file(&File::open(&self.path)?)?)
            }
            Origin::Zip(archive, index) => {
                let mut archive = archive.clone();
                let entry = archive.by_index(*index)?;
                let packed = entry.compressed_size() as usize;
                Ok(unpack(entry, packed)?.into())
            }
        }
    }

    /// This file, or what it holds if it is a zip archive.
    fn expand(self, nesting: usize, sources: &mut Vec<Source>) -> Result<()> {
        if !self.file_name().to_lowercase().ends_with(".zip") {
            sources.push(self);
            ensure!(
                sources.len() <= MOST_FILES,
                "there are more than {MOST_FILES} files, which is past the limit"
            );
            return Ok(());
        }
        let name = self.path.display();
        ensure!(nesting < MOST_NESTING, "{name}: archives are nested more than {MOST_NESTING} deep");
        let archive = ZipArchive::new(Cursor::new(Archive(self.bytes()?))).with_context(|| {
            format!("{name}: not a whole zip archive; the download may have been cut short")
        })?;
        let mut entries = archive.clone();
        for index in 0..archive.len() {
            let inner = entries.by_index_raw(index)?.enclosed_name().filter(|inner| may_hold_data(inner));
            if let Some(inner) = inner {
                let origin = Origin::Zip(archive.clone(), index);
                Self { path: self.path.join(inner), origin }.expand(nesting + 1, sources)?;
            }
        }
        Ok(())
    }
}

/// The data files at `path`, with archives opened.
pub fn find(path: &Path) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in files_under(path)? {
        Source { path, origin: Origin::Disk }.expand(0, &mut sources)?;
    }
    ensure!(!sources.is_empty(), "{} holds no CSV, TSV, Parquet or MATLAB file", path.display());
    sources.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(sources)
}

/// The files on disk that reading `path` may touch: itself, or a folder's data files.
pub fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    let about = fs::metadata(path).with_context(|| format!("cannot open {}", path.display()))?;
    if about.is_dir() { folder_files(path, 0) } else { Ok(vec![path.to_owned()]) }
}

/// Subfolders count when they hold the parts of a table, or when there is only one and nothing beside it.
fn folder_files(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    let name = |path: &Path| PathBuf::from(path.file_name().unwrap_or_default());
    let mut entries: Vec<PathBuf> = listing.filter_map(|entry| Some(entry.ok()?.path())).collect();
    entries.retain(|path| !is_hidden(&name(path)));
    entries.sort();
    let (folders, mut files): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| path.is_dir());
    files.retain(|path| may_hold_data(&name(path)));
    let only_a_wrapper = files.is_empty() && folders.len() == 1;
    for inner in folders.iter().filter(|_| depth < MOST_NESTING) {
        let is_part = |path: &PathBuf| name(path).to_string_lossy().starts_with("part");
        let found = folder_files(inner, depth + 1).unwrap_or_default();
        files.extend(found.into_iter().filter(|path| only_a_wrapper || is_part(path)));
    }
    Ok(files)
}

/// What Spark, macOS and Excel leave beside the data.
fn is_hidden(relative: &Path) -> bool {
    relative.iter().any(|name| name.to_string_lossy().starts_with(['.', '_', '~']))
}

fn may_hold_data(relative: &Path) -> bool {
    let name = relative.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_prose = ["readme", "license", "licence"].iter().any(|start| name.starts_with(start));
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    !is_hidden(relative) && !is_prose && TABLE_ENDINGS.contains(&ending)
}

/// Unpacks a stream that came from `packed` bytes, unless it grows out of all proportion.
pub fn unpack(stream: impl Read, packed: usize) -> Result<Vec<u8>> {
    let limit =
        packed.saturating_mul(MOST_GROWTH).saturating_add(GROWTH_ALLOWANCE).min(memory::available() / 2);
    let mut bytes = Vec::new();
    let read = stream.take(limit as u64 + 1).read_to_end(&mut bytes);
    read.context("the packed data is cut short or damaged; download or copy it again")?;
    let (packed, most) = (memory::show(packed), memory::show(limit));
    ensure!(
        bytes.len() <= limit,
        "{packed} unpack to more than the limit of {most}; if that is meant, unpack it first"
    );
    Ok(bytes)
}

fn refuse_impostor(bytes: &[u8]) -> Result<()> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]).to_lowercase();
    let start = start.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let workbook =
        bytes.starts_with(b"PK") && memchr::memmem::find(&bytes[..bytes.len().min(4096)], b"xl/").is_some();
    if bytes.trim_ascii().is_empty() {
        bail!("the file is empty");
    } else if start.starts_with("version https://git-lfs") {
        bail!("this is a Git LFS pointer, not the data; run `git lfs pull` in its repository");
    } else if ["<!doctype", "<html", "<?xml", "<head"].iter().any(|tag| start.starts_with(tag)) {
        bail!(
            "this is an HTML or XML page, not the data; the download probably gave an error or a login page"
        );
    } else if workbook || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        bail!("this is an Excel workbook; save its sheet as CSV");
    }
    Ok(())
}
