//! The numeric matrices of a MATLAB version 5 file, dense or sparse, packed or not.
//!
//! The crates for this format either skip sparse matrices or reject the header that SciPy writes.

use anyhow::{Context, Result, bail, ensure};
use flate2::read::ZlibDecoder;

use super::source;

const HEADER_BYTES: usize = 128;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const SPARSE_CLASS: u32 = 5;
const NUMERIC_CLASSES: std::ops::RangeInclusive<u32> = 6..=15;
const LOGICAL_FLAG: u32 = 0x200;
const DAMAGED: &str = "the MATLAB file is cut short or damaged";

pub struct Variable {
    pub name: String,
    pub rows: usize,
    pub columns: usize,
    /// `(row, column, value)` of everything that is not zero.
    pub entries: Vec<(u32, u32, f32)>,
}

/// Variables that are not two-dimensional and numeric are passed over.
pub fn parse(bytes: &[u8]) -> Result<Vec<Variable>> {
    ensure!(!bytes.starts_with(b"MATLAB 7.3"), "this is a MATLAB 7.3 (HDF5) file; save it with `save -v7`");
    let big_endian = match bytes.get(HEADER_BYTES - 2..HEADER_BYTES) {
        Some(b"IM") => false,
        Some(b"MI") => true,
        _ => bail!("this is not a MATLAB version 5 file, or it is cut short"),
    };
    let mut file = Elements { rest: &bytes[HEADER_BYTES..], big_endian };
    let mut variables = Vec::new();
    while !file.rest.is_empty() {
        let unpacked;
        let (mut kind, mut content) = file.next()?;
        if kind == COMPRESSED {
            unpacked = source::unpack(ZlibDecoder::new(content), content.len())?;
            (kind, content) = Elements { rest: &unpacked, big_endian }.next()?;
        }
        if kind == MATRIX && !content.is_empty() {
            variables.extend(Elements { rest: content, big_endian }.matrix()?);
        }
    }
    Ok(variables)
}

struct Elements<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    fn take(&mut self, bytes: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..bytes).context(DAMAGED)
    }

    fn word(&mut self) -> Result<u32> {
        let bytes = self.take(4)?.try_into()?;
        Ok(if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
    }

    /// The next element's type and content.
    fn next(&mut self) -> Result<(u32, &'a [u8])> {
        let tag = self.word()?;
        // Up to four bytes share eight with their type and length.
        if tag >> 16 != 0 {
            return Ok((tag & 0xffff, self.take(4)?.get(..tag as usize >> 16).context(DAMAGED)?));
        }
        let length = self.word()? as usize;
        let content = self.take(length)?;
        let padding = if tag == COMPRESSED { 0 } else { length.next_multiple_of(8) - length };
        self.take(padding.min(self.rest.len()))?;
        Ok((tag, content))
    }

    fn numbers(&mut self) -> Result<Vec<f64>> {
        let (kind, content) = self.next()?;
        self.decode(kind, content)
    }

    /// MATLAB stores numbers in the narrowest type that holds them, whatever the matrix's class.
    fn decode(&self, kind: u32, content: &[u8]) -> Result<Vec<f64>> {
        macro_rules! all {
            ($type:ty) => {{
                let read = if self.big_endian { <$type>::from_be_bytes } else { <$type>::from_le_bytes };
                content.as_chunks().0.iter().map(|&bytes| read(bytes) as f64).collect()
            }};
        }
        Ok(match kind {
            1 => all!(i8),
            2 => all!(u8),
            3 => all!(i16),
            4 => all!(u16),
            5 => all!(i32),
            6 => all!(u32),
            7 => all!(f32),
            9 => all!(f64),
            12 => all!(i64),
            13 => all!(u64),
            _ => bail!(DAMAGED),
        })
    }

    fn matrix(mut self) -> Result<Option<Variable>> {
        let flags = *self.numbers()?.first().context(DAMAGED)? as u32;
        let class = flags & 0xff;
        if class != SPARSE_CLASS && !NUMERIC_CLASSES.contains(&class) {
            return Ok(None);
        }
        let [rows, columns] = self.numbers()?[..] else { return Ok(None) };
        let rows = rows as u32 as usize;
        let columns = columns as u32 as usize;
        let name = String::from_utf8_lossy(self.next()?.1).into_owned();
        let mut entries = Vec::new();
        if class == SPARSE_CLASS {
            let row_of = self.numbers()?;
            let starts = self.numbers()?;
            let (kind, content) = self.next()?;
            // MATLAB marks the bytes of a logical sparse matrix as doubles.
            let bytes_as_doubles = flags & LOGICAL_FLAG != 0 && content.len() <= row_of.len();
            let values = self.decode(if bytes_as_doubles { 2 } else { kind }, content)?;
            ensure!(starts.len() == columns + 1 && starts.is_sorted(), DAMAGED);
            for (column, span) in starts.windows(2).enumerate() {
                let span = span[0] as usize..span[1] as usize;
                for (&row, &value) in
                    row_of.get(span.clone()).context(DAMAGED)?.iter().zip(values.get(span).context(DAMAGED)?)
                {
                    ensure!((0.0..rows as f64).contains(&row), DAMAGED);
                    entries.push((row as u32, column as u32, value as f32));
                }
            }
        } else {
            let values = self.numbers()?;
            ensure!(values.len() == rows * columns, DAMAGED);
            let entry =
                |(index, value): (usize, f64)| ((index % rows) as u32, (index / rows) as u32, value as f32);
            entries.extend(values.into_iter().enumerate().filter(|(_, value)| *value != 0.0).map(entry));
        }
        entries.retain(|entry| entry.2 != 0.0);
        Ok(Some(Variable { name, rows, columns, entries }))
    }
}
