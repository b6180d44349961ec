//! The encoding and the separator of delimited text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use rayon::prelude::*;

use crate::array::Array;

const SNIFFED_LINE_BYTES: usize = 256 << 10;
const SNIFFED_LINES: usize = 40;

pub fn decode(bytes: Array<u8>) -> Array<u8> {
    if bytes.par_chunks(1 << 20).all(<[u8]>::is_ascii) {
        return bytes;
    }
    let valid = encoding_rs::Encoding::utf8_valid_up_to(&bytes);
    let mut encoding = encoding_rs::UTF_8;
    if valid < bytes.len() {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[valid.saturating_sub(64)..bytes.len().min(valid + (1 << 20))], false);
        encoding = detector.guess(None, Utf8Detection::Deny);
    } else if encoding_rs::Encoding::for_bom(&bytes).is_none() {
        return bytes;
    }
    // A byte-order mark overrules the guess.
    Cow::into_owned(encoding.decode(&bytes).0).into_bytes().into()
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
