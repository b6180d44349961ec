//! A table's sources, each of which yields Arrow batches: delimited text, JSON Lines, Parquet, a worksheet, a bank's
//! statement, a Delta table or a database's rows. A [`Sheet`] is one table, in one such part or in many.

mod batch;
mod delimited;
mod delta;
mod json;
mod parquet;
mod part;
mod places;
mod statements;
mod text;
mod workbook;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;

pub use self::batch::Batch;
pub use self::delimited::Dialect;
pub use self::delta::{DeltaLayout, files as delta_files};
use self::part::FileFormat;
pub use self::part::{OpenFile, SheetPart};
pub use self::places::{RowLocation, RowLocations};
pub use self::text::DecodedText;
use super::extent::Extent;
use super::names;
use super::notes::Notes;
use super::source::Source;
use crate::data::Topic;
use crate::progress::Progress;

/// How the files are read in one reading.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub progress: &'a Progress,
    /// What an earlier reading has taken of the ledger's files, if only the rest is wanted.
    pub since: Option<&'a [Extent]>,
    /// Whether a file is taken to have been appended to if the end of what was read of it still stands.
    pub trusts_tails: bool,
    /// Whether an earlier reading has settled the ledger. A row that does not fit is then named, and is no error.
    pub is_settled: bool,
    /// Whether the files may be being written. A first reading takes them as they are.
    pub is_following: bool,
}

impl<'a> Access<'a> {
    pub fn first(progress: &'a Progress) -> Self {
        Self { progress, since: None, trusts_tails: false, is_settled: false, is_following: false }
    }

    fn earlier_extent(self, source: &Source) -> Option<&'a Extent> {
        let (since, file) = (self.since?, source.file()?);
        since.iter().find(|extent| extent.path == file)
    }

    /// The start of this content that need not be looked at again.
    fn trusted_extent(self, source: &Source, content: &[u8]) -> Option<&'a Extent> {
        self.earlier_extent(source).filter(|extent| self.trusts_tails && extent.has_tail_in(content))
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Sheet {
    parts: Vec<Arc<SheetPart>>,
}

impl Sheet {
    /// Of the parts of one table.
    pub fn new(parts: Vec<SheetPart>) -> Result<Self> {
        let first = parts.first().context("there is no file to read")?;
        // JSON leaves out the fields that have no value, so its parts need only share some.
        let is_sparse = |part: &SheetPart| {
            matches!(part.format, FileFormat::Json(_))
                && 2 * names::compare(&first.header, &part.header).0 < first.header.len()
        };
        for part in &parts {
            ensure!(
                names::can_join(&first.header, &part.header) || is_sparse(part),
                "the columns of {} differ from those of {}; make them the same, or leave one of the files out with --skip",
                part.source.path.display(),
                first.source.path.display()
            );
        }
        Ok(Self { parts: parts.into_iter().map(Arc::new).collect() })
    }

    /// Names the parts of a table whose rows come from elsewhere.
    pub fn without_rows(sources: impl Iterator<Item = Source>, header: &[String]) -> Self {
        let part =
            |source| Arc::new(SheetPart::new(source, FileFormat::Loaded(Vec::new()), header.to_vec(), false));
        Self { parts: sources.map(part).collect() }
    }

    /// The first part's columns.
    pub fn header(&self) -> &[String] {
        &self.parts[0].header
    }

    pub fn has_columns(&self, wanted: &[&str]) -> bool {
        wanted.iter().all(|name| self.header().iter().any(|own| own == name))
    }

    pub fn append(&mut self, other: Self) {
        self.parts.extend(other.parts);
    }

    /// Takes a table of another name, so that all files stand in the order of their paths.
    pub fn merge(&mut self, other: Self) {
        self.append(other);
        self.parts.sort_by(|a, b| a.source.path.cmp(&b.source.path));
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    pub fn source(&self, part: usize) -> &Source {
        &self.parts[part].source
    }

    pub fn path(&self) -> String {
        self.parts[0].source.path.display().to_string()
    }

    pub fn file_name(&self) -> String {
        // The rows that the record has added are in no file.
        let is_file =
            |part: &&Arc<SheetPart>| !matches!(&part.format, FileFormat::Loaded(rows) if rows.is_empty());
        match self.parts[1..].iter().filter(is_file).count() {
            0 => self.parts[0].source.file_name(),
            more => format!("{} and {more} more", self.parts[0].source.file_name()),
        }
    }

    pub fn table_name(&self) -> String {
        self.parts[0].source.table.clone()
    }

    /// Whether `1.234` can only be a fraction, because the file is not one that a decimal-comma locale writes.
    pub fn point_is_decimal(&self) -> bool {
        !matches!(&self.parts[0].format, FileFormat::Delimited(file) if file.dialect.separator == ';')
    }

    /// The first few rows, if they are delimited text.
    pub fn sample(&self) -> &[StringRecord] {
        if let FileFormat::Delimited(file) = &self.parts[0].format { &file.sample } else { &[] }
    }

    /// The text above a part's table.
    pub fn title(&self, part: usize) -> &str {
        if let FileFormat::Delimited(file) = &self.parts[part].format { file.title() } else { "" }
    }

    /// The encoding of a row's file, unless it is one of Unicode's, which cannot be mistaken.
    pub fn legacy_encoding(&self, place: RowLocation) -> Option<&'static str> {
        self.parts[place.part as usize].text()?.legacy_encoding()
    }

    /// `file, line 12`.
    pub fn locate(&self, place: RowLocation) -> String {
        let part = &self.parts[place.part as usize];
        match &part.format {
            FileFormat::Delimited(file) => {
                format!("{}, line {}", part.source.path.display(), file.text.line_at(place.offset))
            }
            _ => format!("{}, row {}", part.source.path.display(), place.offset + 1),
        }
    }

    /// All rows, in order, with the columns that folders such as `date=2024-03-25` stand for.
    pub fn batches(&self, access: Access, notes: &mut Notes) -> Result<Vec<Batch>> {
        let mut by_part: Vec<Vec<Batch>> = Vec::new();
        let mut by_stem: hashbrown::HashMap<_, Vec<usize>> = hashbrown::HashMap::new();
        for (index, part) in self.parts.iter().enumerate() {
            let mut batches =
                Batch::of_records(part.records(access, notes)?, index as u32, &part.source.partition());
            if let Some(place) = batches.last_mut().and_then(Batch::pop_total) {
                notes.notice("total row", format!("{} is left out", self.locate(place)));
            }
            let namesakes = by_stem.entry(part.source.stem()).or_default();
            let is_copy = |&&earlier: &&usize| {
                self.source(earlier).is_twin_of(&part.source)
                    && batch::have_same_rows(&by_part[earlier], &batches)
            };
            // The parts in a table's partitions may all have one name.
            let twin = namesakes.iter().rev().take(3).find(is_copy).copied();
            namesakes.push(index);
            if let Some(twin) = twin {
                let text =
                    format!("{} is a copy of {}", part.source.file_name(), self.source(twin).file_name());
                notes.notice(Topic::NotRead, text);
                batches.clear();
            }
            by_part.push(batches);
        }
        Ok(by_part.into_iter().flatten().collect())
    }

    /// All names of columns in any part.
    pub fn all_names(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().flat_map(|part| &part.header)
    }

    /// What has been read once `places` have. `None` if a part is no file of its own, such as a worksheet.
    pub fn extents(&self, places: &RowLocations, access: Access) -> Option<Vec<Extent>> {
        let extent = |(index, part): (usize, &Arc<SheetPart>)| {
            let rows = places.rows_before(index)..places.rows_before(index + 1);
            let is_delimited = matches!(part.format, FileFormat::Delimited(_));
            let offset_of = |row: usize| is_delimited.then(|| places.of(rows.start + row).offset as usize);
            let kept = part.unchanged_segments(access).unwrap_or_default();
            Some(Extent::new(
                part.source.file()?,
                part.content()?,
                part.text().is_some(),
                kept,
                rows.len(),
                offset_of,
            ))
        };
        let extents = self.parts.iter().enumerate().map(extent).collect();
        for part in &self.parts {
            if let FileFormat::Parquet(file) = &part.format {
                file.release();
            }
        }
        extents
    }

    /// How many rows come before those that are read under `access`. `None` unless all of them do: only the last of the
    /// earlier files may have changed, and any others must follow it.
    pub fn rows_kept(&self, access: Access) -> Option<usize> {
        let earlier = access.since.filter(|earlier| earlier.len() <= self.parts.len())?;
        let mut rows = 0;
        for (place, (part, extent)) in self.parts.iter().zip(earlier).enumerate() {
            let kept = part.unchanged_segments(access)?.last()?;
            let is_whole = kept.end == extent.length() && kept.end == part.content()?.len();
            if part.source.file()? != extent.path || !(is_whole || place + 1 == earlier.len()) {
                return None;
            }
            rows += kept.rows;
        }
        Some(rows)
    }

    pub fn is_delimited(&self) -> bool {
        self.parts.iter().all(|part| matches!(part.format, FileFormat::Delimited(_)))
    }

    /// Visits every row of delimited text, in parallel, for a reader that wants no columns. Each run of rows
    /// folds into one `T`; those come back in order.
    pub fn scan<T: Default + Send>(
        &self,
        has_header: bool,
        progress: &Progress,
        visit: impl Fn(&mut T, &StringRecord, RowLocation) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let mut runs = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let FileFormat::Delimited(file) = &part.format else {
                bail!("{} is not text", part.source.path.display())
            };
            let visit_at = |state: &mut T, row: &StringRecord, offset: u64| {
                let place = RowLocation { part: index as u32, offset };
                let visited = file.check_width(row).and_then(|()| visit(state, row, place));
                visited.map_err(|error| anyhow!("{}: {error:#}", self.locate(place)))
            };
            runs.extend(file.scan(0, has_header, &part.source.path, progress, visit_at)?);
        }
        Ok(runs)
    }
}
