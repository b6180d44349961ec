//! JSON Lines, and a JSON array of records.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use arrow_array::RecordBatch;
use arrow_json::reader::{ReaderBuilder, infer_json_schema_from_iterator};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use rayon::prelude::*;
use serde_json::Value;

use super::dialect::Text;
use crate::progress::Progress;

const BLOCK_BYTES: usize = 2 << 20;
const BATCH_ROWS: usize = 1 << 14;

pub fn recognises(text: &[u8]) -> bool {
    let start = text.trim_ascii_start();
    let record = start.strip_prefix(b"[").unwrap_or(start).trim_ascii_start();
    record.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

pub fn first_schema(text: &Text) -> Result<SchemaRef> {
    let end = if has_record_in_first_line(text) { text.line_end(1 << 16) } else { text.len() };
    schema_of(text, 0..end)
}

pub fn read(text: &Text, mut from: usize, path: &Path, progress: &Progress) -> Result<Vec<RecordBatch>> {
    progress.stage(
        format!("Reading {}", path.file_name().unwrap_or_default().display()),
        (text.len() - from) as u64,
    );
    let step = if has_record_in_first_line(text) { BLOCK_BYTES } else { text.len() };
    let mut blocks = Vec::new();
    while from < text.len() {
        let end = text.line_end(from + step);
        blocks.push(from..end);
        from = end;
    }
    let read_block = |block: Range<usize>| -> Result<Vec<RecordBatch>> {
        let builder = ReaderBuilder::new(schema_of(text, block.clone())?).with_batch_size(BATCH_ROWS);
        let batches = builder.with_coerce_primitive(true).with_flatten(true).build(&text[block.clone()])?;
        let batches = batches.collect::<Result<_, _>>()?;
        progress.advance(block.len() as u64);
        Ok(batches)
    };
    let results: Vec<_> = blocks.into_par_iter().map(read_block).collect();
    Ok(results.into_iter().collect::<Result<Vec<_>>>().with_context(|| path.display().to_string())?.concat())
}

fn has_record_in_first_line(text: &Text) -> bool {
    text.starts_with(b"{")
        && serde_json::from_slice::<serde::de::IgnoredAny>(&text[..text.line_end(0)]).is_ok()
}

fn schema_of(text: &Text, block: Range<usize>) -> Result<SchemaRef> {
    let mut records = Vec::new();
    for value in serde_json::Deserializer::from_slice(&text[block.clone()]).into_iter() {
        let value = value.map_err(|error| {
            let line = text.line_at(block.start as u64) + error.line().saturating_sub(1);
            anyhow!("line {line}: the JSON is {}", if error.is_eof() { "cut short" } else { "not valid" })
        })?;
        match value {
            Value::Array(many) => records.extend(many),
            one => records.push(one),
        }
    }
    if let Some(other) = records.iter().find(|record| !record.is_object()) {
        bail!("{} is not a record with named fields", crate::text::cut(&other.to_string(), 40));
    }
    let inferred = infer_json_schema_from_iterator(records.iter().map(Ok))?;
    Ok(Arc::new(Schema::new(Vec::from_iter(inferred.fields().iter().map(as_text)))))
}

/// Values are taken as they are written, since ids and amounts of wei have more digits than JSON's numbers keep.
fn as_text(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(as_text).collect()),
        DataType::List(item) => DataType::List(as_text(item)),
        _ => DataType::Utf8,
    };
    Arc::new(Field::new(field.name(), data_type, true))
}
