//! The rows of delimited text.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use rayon::prelude::*;

use super::SAMPLE_ROWS;
use super::dialect::{decode, sniff_delimiter};
use crate::array::Array;
use crate::progress::Progress;

const BLOCK_BYTES: usize = 4 << 20;
const MOST_LINE_BYTES: usize = 16 << 20;

pub struct Delimited {
    /// UTF-8.
    text: Array<u8>,
    pub delimiter: u8,
    /// Where the table begins, after any title.
    start: usize,
    /// The first rows, header included.
    pub sample: Vec<StringRecord>,
}

impl Delimited {
    pub fn open(bytes: Array<u8>) -> Result<Self> {
        let text = decode(bytes);
        let head = &text[..text.len().min(MOST_LINE_BYTES)];
        ensure!(
            !head[..head.len().min(4096)].contains(&0),
            "it holds NUL bytes, so it is not text; nor is it Parquet or a MATLAB file"
        );
        let has_line_end = head.len() == text.len() || memchr::memchr2(b'\n', b'\r', head).is_some();
        ensure!(has_line_end, "line 1 is longer than the limit of 16 MB");

        let mut file = Self { delimiter: sniff_delimiter(head), text, start: 0, sample: Vec::new() };
        let mut rows = Vec::new();
        file.for_each_row(0..file.text.len(), |row, offset| {
            rows.push((row.clone(), offset));
            Ok(rows.len() < SAMPLE_ROWS)
        })?;
        // A title or a remark fills fewer cells than the table's rows do.
        let filled = |row: &StringRecord| row.iter().filter(|cell| !cell.trim().is_empty()).count();
        let mut widths: Vec<usize> = rows.iter().map(|(row, _)| filled(row)).collect();
        widths.sort_unstable();
        let usual = *widths.get(widths.len() / 2).context("the file has no rows")?;
        let is_header = |row: &StringRecord| {
            filled(row) + 1 >= usual
                && row.len() >= usual
                && filled(row) >= usual.min(2)
                && !row[0].starts_with("# ")
        };
        let header = rows.iter().position(|(row, _)| is_header(row)).unwrap_or(0);
        file.start = rows[header].1 as usize;
        file.sample = rows.into_iter().skip(header).map(|(row, _)| row).collect();
        Ok(file)
    }

    pub fn line_at(&self, offset: u64) -> usize {
        let (before, after) = self.text.split_at(offset as usize);
        // A row's offset lies before any empty lines that lead up to it.
        let blank = after.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let before = &self.text[..before.len() + blank];
        1 + memchr::memchr_iter(b'\n', before).count().max(memchr::memchr_iter(b'\r', before).count())
    }

    pub fn scan<T: Default + Send>(
        &self,
        path: &Path,
        has_header: bool,
        stage: &str,
        progress: &Progress,
        visit: impl Fn(&mut T, &StringRecord, u64) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        progress.stage(stage, self.text.len() as u64);
        let header = self.sample.first().filter(|_| has_header);
        let scan_block = |block: Range<usize>| {
            let (mut state, mut reported) = (T::default(), block.start as u64);
            self.for_each_row(block, |row, offset| {
                if offset - reported > 1 << 20 {
                    progress.advance(offset - std::mem::replace(&mut reported, offset));
                }
                ensure!(
                    !self.swallows_rows(row),
                    "{}, line {}: a quote is never closed, and takes in the rows below",
                    path.display(),
                    self.line_at(offset)
                );
                // Files that were glued together repeat their header.
                if header.is_none_or(|header| header.as_slice() != row.as_slice()) {
                    visit(&mut state, row, offset)?;
                }
                Ok(true)
            })?;
            Ok(state)
        };
        // Collected first, so that the error that is reported is always the file's first.
        let results: Vec<Result<T>> = self.blocks().into_par_iter().map(scan_block).collect();
        results.into_iter().collect()
    }

    /// Whether a cell goes on into a line that looks just like a row of the table.
    fn swallows_rows(&self, row: &StringRecord) -> bool {
        let width = self.sample.first().map_or(0, StringRecord::len);
        let is_row = |line: &str| width > 1 && line.split(char::from(self.delimiter)).count() == width;
        memchr::memchr(b'\n', row.as_slice().as_bytes()).is_some()
            && row.iter().any(|cell| cell.lines().nth(1).is_some_and(is_row))
    }

    /// Stretches of whole rows. A line break may lie inside quotes, so text with quotes stays in one piece.
    fn blocks(&self) -> Vec<Range<usize>> {
        let line_end = |from: usize| {
            let rest = self.text.get(from..).unwrap_or_default();
            memchr::memchr(b'\n', rest).map_or(self.text.len(), |at| from + at + 1)
        };
        let quoted = self.text[line_end(self.start)..]
            .par_chunks(BLOCK_BYTES)
            .any(|text| memchr::memchr(b'"', text).is_some());
        let (mut blocks, mut start) = (Vec::new(), self.start);
        while start < self.text.len() {
            let end = if quoted { self.text.len() } else { line_end(start + BLOCK_BYTES) };
            blocks.push(std::mem::replace(&mut start, end)..end);
        }
        blocks
    }

    /// Visits the rows that are not empty, until `visit` returns false.
    fn for_each_row(
        &self,
        bytes: Range<usize>,
        mut visit: impl FnMut(&StringRecord, u64) -> Result<bool>,
    ) -> Result<()> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.delimiter).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        let mut reader = builder.from_reader(&self.text[bytes.clone()]);
        let mut row = StringRecord::new();
        while reader.read_record(&mut row)? {
            let offset = bytes.start as u64 + row.position().map_or(0, csv::Position::byte);
            if !row.as_slice().trim_start().is_empty() && !visit(&row, offset)? {
                break;
            }
        }
        Ok(())
    }
}
