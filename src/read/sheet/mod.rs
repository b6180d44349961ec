//! A table as rows of text, whether it lies in delimited text or Parquet, in one file or in parts.

mod delimited;
mod dialect;
mod parquet;

use anyhow::{Context, Result, anyhow, ensure};
use csv::StringRecord;

use self::delimited::Delimited;
use self::parquet::Parquet;
use super::roles;
use super::source::Source;
use crate::data::Strings;
use crate::progress::Progress;

const MOST_COLUMNS: usize = 10_000;
const SAMPLE_ROWS: usize = 200;

/// Where a row lies. It becomes a line number only when a message needs one.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    part: u32,
    offset: u64,
}

enum Format {
    Delimited(Delimited),
    Parquet(Parquet),
}

struct Part {
    source: Source,
    format: Format,
}

impl Part {
    fn open(source: &Source) -> Result<Self> {
        let bytes = source.bytes()?;
        let format = if bytes.starts_with(b"PAR1") {
            Parquet::open(&bytes).map(Format::Parquet)
        } else {
            Delimited::open(bytes).map(Format::Delimited)
        };
        Ok(Self {
            format: format.with_context(|| source.path.display().to_string())?,
            source: source.clone(),
        })
    }

    fn sample(&self) -> &[StringRecord] {
        match &self.format {
            Format::Delimited(text) => &text.sample,
            Format::Parquet(file) => &file.sample,
        }
    }
}

pub struct Sheet {
    parts: Vec<Part>,
    /// The first row. Where `has_header` is false, it is also data.
    pub header: Vec<String>,
    pub has_header: bool,
}

impl Sheet {
    /// Opens the parts of one table.
    pub fn open(sources: &[Source]) -> Result<Self> {
        let parts = sources.iter().map(Part::open).collect::<Result<Vec<_>>>()?;
        let header_of =
            |part: &Part| part.sample().iter().take(1).flatten().map(|name| name.trim().to_owned()).collect();
        let header: Vec<String> = parts.first().map(header_of).context("there is no file to read")?;
        let sheet = Self { parts, header, has_header: true };
        ensure!(
            sheet.header.len() <= MOST_COLUMNS,
            "{}: more than the limit of {MOST_COLUMNS} columns",
            sheet.path()
        );
        for part in &sheet.parts {
            let (other, first) = (part.source.path.display(), sheet.path());
            ensure!(sheet.same_columns(&header_of(part)), "{other} has other columns than {first}");
        }
        Ok(sheet)
    }

    pub fn same_columns(&self, header: &[String]) -> bool {
        header.len() == self.header.len()
            && header.iter().zip(&self.header).all(|(a, b)| roles::same_name(a, b))
    }

    /// Takes on the rows of a sheet with the same columns.
    pub fn append(&mut self, other: Self) {
        self.parts.extend(other.parts);
    }

    pub fn path(&self) -> String {
        self.parts[0].source.path.display().to_string()
    }

    pub fn file_name(&self) -> String {
        match self.parts.len() {
            1 => self.parts[0].source.file_name(),
            parts => format!("{} and {} more", self.parts[0].source.file_name(), parts - 1),
        }
    }

    pub fn table_name(&self) -> String {
        self.parts[0].source.table_name()
    }

    /// The first few rows of data.
    pub fn sample(&self) -> &[StringRecord] {
        &self.parts[0].sample()[usize::from(self.has_header)..]
    }

    /// Whether `1.234` can only be a fraction, because the file is not one that a decimal-comma locale writes.
    pub fn point_is_decimal(&self) -> bool {
        !matches!(&self.parts[0].format, Format::Delimited(text) if text.delimiter == b';')
    }

    /// For each column that Spark has moved into the names of folders, its value in these rows.
    pub fn partition_columns(&self, places: &[Place]) -> Vec<(String, Strings)> {
        let by_part: Vec<_> = self.parts.iter().map(|part| part.source.partition()).collect();
        let value = |place: &Place, index: usize| {
            by_part[place.part as usize].get(index).map_or("", |(_, value)| value.as_str())
        };
        by_part[0]
            .iter()
            .enumerate()
            .map(|(index, (name, _))| {
                (name.clone(), places.iter().map(|place| value(place, index)).collect())
            })
            .collect()
    }

    /// `file, line 12`.
    pub fn locate(&self, place: Place) -> String {
        let part = &self.parts[place.part as usize];
        match &part.format {
            Format::Delimited(text) => {
                format!("{}, line {}", part.source.path.display(), text.line_at(place.offset))
            }
            Format::Parquet(_) => format!("{}, row {}", part.source.path.display(), place.offset + 1),
        }
    }

    /// Visits every row, in parallel. Each run of rows folds into one `T`; those come back in order.
    pub fn scan<T: Default + Send>(
        &self,
        progress: &Progress,
        visit: impl Fn(&mut T, &StringRecord, Place) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let mut runs = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let visit_at = |state: &mut T, row: &StringRecord, offset: u64| {
                let place = Place { part: index as u32, offset };
                let visited = self.check_width(row).and_then(|()| visit(state, row, place));
                visited.map_err(|error| anyhow!("{}: {error:#}", self.locate(place)))
            };
            let stage = format!("Reading {}", part.source.file_name());
            runs.extend(match &part.format {
                Format::Delimited(text) => {
                    text.scan(&part.source.path, self.has_header, &stage, progress, visit_at)?
                }
                Format::Parquet(file) => file.scan(&part.source.path, &stage, progress, visit_at)?,
            });
        }
        Ok(runs)
    }

    /// Empty cells at a row's end, which spreadsheets add and leave out at will, do not count.
    fn check_width(&self, row: &StringRecord) -> Result<()> {
        let (found, most) = (row.len(), self.header.len());
        if found < most {
            let needed = most - self.header.iter().rev().take_while(|name| name.is_empty()).count();
            ensure!(found >= needed, "the row is cut short: it has {found} of {needed} fields");
        }
        let surplus = found > most && row.iter().skip(most).any(|cell| !cell.trim().is_empty());
        ensure!(
            !surplus,
            "the row has {found} fields instead of {most}; a value with a separator in it needs quotes"
        );
        Ok(())
    }
}
