//! Arrow streams to and from Spark. `assets/spark_driver.py` names the same columns.

use std::io::{Read, Write};

use anyhow::{Context, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::ArrowPrimitiveType;
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;

/// A row's file and its place there, which names it until it is scored.
pub const PLACE: &str = "txlens_place";
/// Rows that are worked on at a time.
const PIECE_ROWS: usize = 200_000;

pub fn column<'a>(rows: &'a RecordBatch, name: &str) -> Result<&'a ArrayRef> {
    rows.column_by_name(name).with_context(|| format!("the stream from Spark lacks the column {name:?}"))
}

fn wrong_type(name: &str) -> String {
    format!("in the stream from Spark, the column {name:?} has the wrong type")
}

pub fn numbers<'a, T: ArrowPrimitiveType>(rows: &'a RecordBatch, name: &str) -> Result<&'a [T::Native]> {
    Ok(column(rows, name)?.as_primitive_opt::<T>().with_context(|| wrong_type(name))?.values())
}

pub fn texts<'a>(rows: &'a RecordBatch, name: &str) -> Result<&'a StringArray> {
    column(rows, name)?.as_string_opt().with_context(|| wrong_type(name))
}

pub fn flags<'a>(rows: &'a RecordBatch, name: &str) -> Result<&'a BooleanArray> {
    column(rows, name)?.as_boolean_opt().with_context(|| wrong_type(name))
}

pub fn all_batches(input: impl Read) -> Result<Vec<RecordBatch>> {
    Ok(StreamReader::try_new_buffered(input, None)?.collect::<Result<_, _>>()?)
}

pub fn joined(batches: &[RecordBatch]) -> Result<RecordBatch> {
    Ok(arrow_select::concat::concat_batches(
        batches.first().context("there are no rows")?.schema_ref(),
        batches,
    )?)
}

/// Gives `take` a stream in pieces. Rows that follow each other with one value of `key` stay together.
pub fn for_each_piece(
    input: impl Read,
    key: &str,
    mut take: impl FnMut(RecordBatch) -> Result<()>,
) -> Result<()> {
    let mut waiting: Vec<RecordBatch> = Vec::new();
    let mut rows = 0;
    for batch in StreamReader::try_new_buffered(input, None)? {
        let mut batch = batch?;
        let keys = column(&batch, key)?.clone();
        let starts_group = |&row: &usize| *keys.slice(row - 1, 1) != *keys.slice(row, 1);
        // A batch that has one key from end to end lies inside a hub.
        let may_end =
            rows >= PIECE_ROWS && keys.len() > 1 && *keys.slice(0, 1) != *keys.slice(keys.len() - 1, 1);
        if let Some(cut) = may_end.then(|| (1..keys.len()).find(starts_group)).flatten() {
            waiting.push(batch.slice(0, cut));
            take(joined(&std::mem::take(&mut waiting))?)?;
            batch = batch.slice(cut, keys.len() - cut);
            rows = 0;
        }
        rows += batch.num_rows();
        waiting.push(batch);
    }
    if rows > 0 { take(joined(&waiting)?) } else { Ok(()) }
}

/// A stream that takes its schema from its first batch. Without any, it stays empty.
pub struct ArrowOutput<W: Write> {
    unused: Option<W>,
    writer: Option<StreamWriter<W>>,
}

impl<W: Write> ArrowOutput<W> {
    pub fn new(out: W) -> Self {
        Self { unused: Some(out), writer: None }
    }

    pub fn write<N: AsRef<str>>(&mut self, columns: impl IntoIterator<Item = (N, ArrayRef)>) -> Result<()> {
        let batch = RecordBatch::try_from_iter_with_nullable(
            columns.into_iter().map(|(name, column)| (name, column, true)),
        )?;
        if let Some(out) = self.unused.take() {
            self.writer = Some(StreamWriter::try_new(out, batch.schema_ref())?);
        }
        Ok(self.writer.iter_mut().try_for_each(|writer| writer.write(&batch))?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.writer.into_iter().try_for_each(|mut writer| writer.finish())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_never_ends_inside_one_keys_rows() {
        let batches = [vec![1; PIECE_ROWS], vec![1, 1, 2, 2], vec![2, 3]].map(|keys| {
            RecordBatch::try_from_iter([(
                "key",
                std::sync::Arc::new(arrow_array::Int64Array::from(keys)) as _,
            )])
            .unwrap()
        });
        let mut writer = StreamWriter::try_new(Vec::new(), &batches[0].schema()).unwrap();
        batches.iter().for_each(|batch| writer.write(batch).unwrap());
        let mut lengths = Vec::new();
        let note_length = |piece: RecordBatch| {
            lengths.push(piece.num_rows());
            Ok(())
        };
        for_each_piece(&writer.into_inner().unwrap()[..], "key", note_length).unwrap();
        assert_eq!(lengths, [PIECE_ROWS + 2, 4]);
    }
}
