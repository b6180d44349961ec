//! Parquet, with each value spelled as a clean CSV would spell it.

use std::cell::Cell;
use std::fmt::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use anyhow::{Context, Result};
use bytes::Bytes;
use chrono::DateTime;
use csv::StringRecord;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use rayon::prelude::*;

use super::SAMPLE_ROWS;
use crate::progress::Progress;

const DAMAGED: &str = "the Parquet file is cut short or damaged";

pub struct Parquet {
    file: SerializedFileReader<Bytes>,
    /// The header and the first rows.
    pub sample: Vec<StringRecord>,
}

impl Parquet {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let open = || {
            let file = SerializedFileReader::new(Bytes::copy_from_slice(bytes)).context(DAMAGED)?;
            let columns = file.metadata().file_metadata().schema().get_fields();
            let mut sample = vec![columns.iter().map(|column| column.name()).collect()];
            for row in file.get_row_iter(None).context(DAMAGED)?.take(SAMPLE_ROWS) {
                sample.push(spell(&row.context(DAMAGED)?)?);
            }
            Ok(Self { file, sample })
        };
        without_panic(open).context(DAMAGED)?
    }

    pub fn scan<T: Default + Send>(
        &self,
        path: &Path,
        stage: &str,
        progress: &Progress,
        visit: impl Fn(&mut T, &StringRecord, u64) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let groups = self.file.metadata().row_groups();
        let rows_before =
            |group: usize| groups[..group].iter().map(|group| group.num_rows() as u64).sum::<u64>();
        let damaged = || format!("{}: {DAMAGED}", path.display());
        progress.stage(stage, rows_before(groups.len()));
        let scan_group = |index: usize| {
            let (mut state, group) = (T::default(), self.file.get_row_group(index).with_context(damaged)?);
            for (row, number) in group.get_row_iter(None).with_context(damaged)?.zip(rows_before(index)..) {
                visit(&mut state, &spell(&row.with_context(damaged)?)?, number)?;
                if number % 4096 == 0 {
                    progress.advance(4096);
                }
            }
            Ok(state)
        };
        (0..groups.len())
            .into_par_iter()
            .map(|index| without_panic(|| scan_group(index)).with_context(damaged)?)
            .collect()
    }
}

/// The parquet crate panics on some kinds of damage. That is bad input like any other, and must print no panic.
fn without_panic<T>(decode: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });
    static QUIETENED: Once = Once::new();
    QUIETENED.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |about| {
            if !DECODING.get() {
                usual(about);
            }
        }));
    });
    DECODING.set(true);
    let decoded = panic::catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(false);
    decoded.ok()
}

fn spell(row: &Row) -> Result<StringRecord> {
    let (mut record, mut cell) = (StringRecord::new(), String::new());
    let moment = |micros: i64| DateTime::from_timestamp_micros(micros).unwrap_or_default().to_rfc3339();
    for (_, field) in row.get_column_iter() {
        cell.clear();
        match field {
            Field::Null => {}
            Field::Str(text) => cell.push_str(text),
            Field::Float(number) => write!(cell, "{number}")?,
            Field::Double(number) => write!(cell, "{number}")?,
            Field::TimestampMillis(millis) => cell.push_str(&moment(millis.saturating_mul(1000))),
            Field::TimestampMicros(micros) => cell.push_str(&moment(*micros)),
            Field::Bytes(bytes) => match bytes.as_utf8() {
                Ok(text) => cell.push_str(text),
                Err(_) => bytes.data().iter().try_for_each(|byte| write!(cell, "{byte:02x}"))?,
            },
            other => write!(cell, "{other}")?,
        }
        record.push_field(&cell);
    }
    Ok(record)
}
