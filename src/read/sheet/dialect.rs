//! The encoding of text, and the separator, quotes and header of a table in it.

use std::ops::Deref;

use anyhow::{Context, Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::StringRecord;
use encoding_rs::{Encoding, UTF_8};
use rayon::prelude::*;

use crate::array::Array;
use crate::data::Topic;
use crate::read::reader::Reader;
use crate::read::source::Source;
use crate::read::{Setting, names};

const SNIFFED_LINE_BYTES: usize = 256 << 10;
const SNIFFED_LINES: usize = 40;
const DETECTED_BYTES: usize = 1 << 20;

/// A file's content as UTF-8.
pub struct DecodedText {
    bytes: Array<u8>,
    pub encoding: &'static Encoding,
}

impl Deref for DecodedText {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DecodedText {
    /// By the encoding that the user named. Otherwise valid UTF-8 is that, and anything else has the encoding
    /// that was saved for the file or that the detector finds.
    pub fn decode(bytes: Array<u8>, source: &Source, reader: &mut Reader) -> Result<Self> {
        let named = reader.answer(Setting::Encoding).map(|name| {
            Encoding::for_label_no_replacement(name.as_bytes()).with_context(|| {
                format!("--encoding {name:?} is not known; examples are utf-8, windows-1252, utf-16le and shift_jis")
            })
        });
        // Most large files are ASCII, which all cores can check at once.
        let is_ascii = bytes.par_chunks(1 << 20).all(<[u8]>::is_ascii);
        let valid = if is_ascii { bytes.len() } else { Encoding::utf8_valid_up_to(&bytes) };
        let saved = reader.schema.dialects.get(&source.file_name());
        let saved = saved.and_then(|dialect| Encoding::for_label(dialect.encoding.as_bytes()));
        // A file in UTF-16 is known by its mark, and has lost it if it was saved anew in another encoding.
        let saved = saved.filter(|saved| saved.is_ascii_compatible());
        let encoding =
            named.transpose()?.or((valid == bytes.len()).then_some(UTF_8)).or(saved).unwrap_or_else(|| {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector
                    .feed(&bytes[valid.saturating_sub(64)..bytes.len().min(valid + DETECTED_BYTES)], false);
                detector.guess(None, Utf8Detection::Deny)
            });
        let (text, has_errors) = if is_ascii && encoding.is_ascii_compatible() {
            (Self { bytes, encoding }, false)
        } else {
            let (decoded, encoding, has_errors) = encoding.decode(&bytes);
            (Self { bytes: decoded.into_owned().into_bytes().into(), encoding }, has_errors)
        };
        ensure!(
            !text[..text.len().min(4096)].contains(&0),
            "it holds NUL bytes, so it is not text; nor is it Parquet, a workbook or a MATLAB file"
        );

        let name = text.encoding.name();
        if let Some(offset) = has_errors.then(|| memchr::memmem::find(&text, "\u{fffd}".as_bytes())).flatten()
        {
            let place = format!("{}, line {}", source.path.display(), text.line_at(offset as u64));
            reader.notice(Topic::Encoding, format!("{place} has a byte that is not {name}, shown as \u{fffd}; --encoding NAME names another encoding"));
        } else if text.legacy_encoding().is_some() && reader.answer(Setting::Encoding).is_none() {
            reader.notice(
                Topic::Encoding,
                format!("{} is read as {name}; --encoding NAME names another", source.file_name()),
            );
        } else if !reader.notes.iter().any(|note| note.topic == Topic::Encoding && note.text == name) {
            reader.note(Topic::Encoding, name);
        }
        Ok(text)
    }

    pub fn legacy_encoding(&self) -> Option<&'static str> {
        Some(self.encoding.name()).filter(|name| !name.starts_with("UTF"))
    }

    pub fn line_at(&self, offset: u64) -> usize {
        let (before, after) = self.split_at(offset as usize);
        // A row's offset lies before any empty lines that lead up to it.
        let blank = after.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let before = &self[..before.len() + blank];
        1 + memchr::memchr_iter(b'\n', before).count().max(memchr::memchr_iter(b'\r', before).count())
    }

    /// Where the line after the one that holds `offset` begins.
    pub fn line_end(&self, offset: usize) -> usize {
        let rest = self.get(offset..).unwrap_or_default();
        memchr::memchr(b'\n', rest).map_or(self.len(), |at| offset + at + 1)
    }
}

/// The sniffer is shown a few of the table's own lines, since titles, blank lines and decimal commas mislead it.
pub fn sniff_delimiter(head: &[u8]) -> u8 {
    let lines = head.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.trim_ascii().is_empty());
    let lines: Vec<&[u8]> = lines.take(SNIFFED_LINES).collect();
    let table = &lines[lines.len() / 4..];
    let mut sample =
        table.iter().map(|line| &line[..line.len().min(SNIFFED_LINE_BYTES)]).collect::<Vec<_>>().join(&b'\n');
    if let Some(&other) = b";\t|".iter().find(|other| table.iter().all(|line| line.contains(other))) {
        // Both stand in every row. A header that has the commas alone says that they are the separator.
        let commas = |line: &[u8]| memchr::memchr_iter(b',', line).count();
        let is_comma_header = |line: &&[u8]| {
            !line.contains(&other) && commas(line) > 0 && table.iter().all(|row| commas(row) >= commas(line))
        };
        let by_comma = lines
            .iter()
            .find(|line| line.contains(&other) || is_comma_header(line))
            .is_some_and(is_comma_header)
            && table.iter().all(|row| {
                row.split(|&byte| byte == other).next().is_some_and(|start| start.contains(&b','))
            });
        sample.retain(|&byte| byte != if by_comma { other } else { b',' });
    }
    csv_nose::Sniffer::new().sniff_bytes(&sample).map_or(b',', |found| found.dialect.delimiter)
}

/// Whether the rows, split as if only `"` could quote, show that it is `'` that does.
pub fn is_single_quoted(rows: &[StringRecord]) -> bool {
    let is_quoted = |cell: &str| cell.len() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
    let quoted = rows.iter().filter(|row| row.iter().any(is_quoted)).count();
    quoted > 0 && quoted + 1 >= rows.len()
}

/// How many rows stand above the table, as a title or a bank's summary does.
pub fn count_title_rows(rows: &[StringRecord]) -> usize {
    let filled = |row: &StringRecord| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    let mut widths: Vec<usize> = rows.iter().map(filled).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).copied().unwrap_or_default();
    // A title or a remark fills fewer cells than the table's rows do.
    let is_header = |row: &StringRecord| {
        filled(row) + 1 >= usual
            && row.len() >= usual
            && filled(row) >= usual.min(2)
            && !row[0].starts_with("# ")
    };
    let first = rows.iter().position(is_header).unwrap_or(0);
    // A long summary above a short table is the usual row itself. The header is then wider, and names roles.
    let names_roles = |row: &StringRecord| {
        let header: Vec<String> = row.iter().map(str::to_owned).collect();
        let roles = [Setting::Time, Setting::Amount, Setting::Sender, Setting::Receiver];
        roles.iter().any(|&role| names::offers(&header, role))
            && !row.iter().any(|cell| cell.parse::<f64>().is_ok())
    };
    let is_wider = |row: &StringRecord| {
        filled(row) > rows[first].iter().count().min(filled(&rows[first]) + 1) && names_roles(row)
    };
    rows.iter().skip(first).position(is_wider).map_or(first, |below| first + below)
}

/// Whether the first row names no known column, and holds a number or a value that comes again below.
pub fn begins_with_data(rows: &[StringRecord]) -> bool {
    let header: Vec<String> = rows.iter().take(1).flatten().map(|name| name.trim().to_owned()).collect();
    let roles = [Setting::Id, Setting::Sender, Setting::Receiver, Setting::Label];
    let is_named =
        header.iter().any(|name| roles.iter().any(|&role| names::usual_rank(role, name).is_some()));
    let numbered_by_pandas = header.first().is_some_and(|first| names::is_row_index(first))
        || header.starts_with(&["0", "1", "2"].map(String::from));
    let other_rows = || rows.iter().filter(|row| !row.iter().map(str::trim).eq(&header));
    let is_value = |cell: &String| {
        cell.parse::<f64>().is_ok_and(f64::is_finite)
            || other_rows().flatten().any(|below| !cell.is_empty() && below == cell)
    };
    !is_named && !numbered_by_pandas && header.iter().any(is_value)
}
