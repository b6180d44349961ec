//! A Delta table's columns, which may have been renamed, added, dropped or widened since a file was written.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, NullArray, RecordBatch, StringArray, StructArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field, TimeUnit};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use serde::Deserialize;
use serde_json::Value;

use super::log::Metadata;

const PHYSICAL_NAME: &str = "delta.columnMapping.physicalName";
const FIELD_ID: &str = "delta.columnMapping.id";

/// How a column is found in the files.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnMapping {
    None,
    Name,
    Id,
}

#[derive(Deserialize)]
struct Column {
    name: String,
    #[serde(rename = "type")]
    kind: ColumnType,
    #[serde(default)]
    metadata: HashMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum ColumnType {
    Primitive(String),
    Struct {
        fields: Vec<Column>,
    },
    List {
        element_type: Box<ColumnType>,
    },
    /// A map, which is kept as it is stored.
    Other {},
}

pub struct TableSchema {
    /// As the log has it.
    pub document: Value,
    pub mapping: ColumnMapping,
    columns: Vec<Column>,
    partition_columns: Vec<String>,
}

impl TableSchema {
    pub fn of(metadata: &Metadata) -> Result<Self> {
        let document: Value =
            serde_json::from_str(&metadata.schema_string).context("its schema is damaged")?;
        let settings = metadata.configuration.as_ref();
        let mapping = match settings.and_then(|all| all.get("delta.columnMapping.mode")?.as_deref()) {
            None | Some("none") => ColumnMapping::None,
            Some("name") => ColumnMapping::Name,
            Some("id") => ColumnMapping::Id,
            Some(other) => bail!("its columns are mapped in the unknown mode {other:?}"),
        };
        Ok(Self {
            columns: Vec::deserialize(&document["fields"]).context("its schema is damaged")?,
            partition_columns: metadata.partition_columns.clone(),
            document,
            mapping,
        })
    }

    fn physical_name<'a>(&self, column: &'a Column) -> &'a str {
        let mapped = column.metadata.get(PHYSICAL_NAME).filter(|_| self.mapping != ColumnMapping::None);
        mapped.and_then(Value::as_str).unwrap_or(&column.name)
    }

    pub fn physical_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| self.physical_name(column).to_owned()).collect()
    }

    fn is_partition(&self, name: &str) -> bool {
        self.partition_columns.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// The document without the partition columns, and with the names that the files use.
    pub fn document_of_files(&self) -> Value {
        let mut document = self.document.clone();
        if let Some(fields) = document["fields"].as_array_mut() {
            fields.retain(|field| !self.is_partition(field["name"].as_str().unwrap_or_default()));
        }
        if self.mapping != ColumnMapping::None {
            use_physical_names(&mut document);
        }
        document
    }

    /// Gives some rows of a file the table's columns.
    pub fn conform(
        &self,
        batch: RecordBatch,
        partition_values: &HashMap<String, String>,
    ) -> Result<RecordBatch> {
        let stored = StructArray::from(batch);
        let rows = stored.len();
        let conform = |column: &Column| {
            let cells = match self.is_partition(&column.name) {
                true => partition_values
                    .get(self.physical_name(column))
                    .map(|value| Arc::new(StringArray::new_repeated(value, rows)) as ArrayRef),
                false => self.find(column, &stored),
            };
            let cells = self.conform_cells(cells, &column.kind, rows);
            Ok((column.name.clone(), cells.with_context(|| format!("the column {:?}", column.name))?))
        };
        Ok(RecordBatch::try_from_iter(self.columns.iter().map(conform).collect::<Result<Vec<_>>>()?)?)
    }

    fn find(&self, column: &Column, stored: &StructArray) -> Option<ArrayRef> {
        let wanted_id = column.metadata.get(FIELD_ID).filter(|_| self.mapping == ColumnMapping::Id);
        let is_meant = |field: &Field| match (wanted_id, field.metadata().get(PARQUET_FIELD_ID_META_KEY)) {
            (Some(wanted), Some(id)) => wanted.as_i64() == id.parse().ok(),
            _ => field.name().eq_ignore_ascii_case(self.physical_name(column)),
        };
        let place = stored.fields().iter().position(|field| is_meant(field))?;
        Some(stored.column(place).clone())
    }

    /// `cells` is `None` where the column was added after the file was written.
    fn conform_cells(&self, cells: Option<ArrayRef>, kind: &ColumnType, rows: usize) -> Result<ArrayRef> {
        let cells = cells.unwrap_or_else(|| Arc::new(NullArray::new(rows)));
        Ok(match kind {
            ColumnType::Primitive(name) if let Some(wanted) = arrow_type(name) => {
                cast_with_options(&cells, &wanted, &CastOptions { safe: false, ..CastOptions::default() })?
            }
            ColumnType::Struct { fields } => {
                let stored = cells.as_struct_opt();
                let (mut names, mut arrays) = (Vec::new(), Vec::new());
                for field in fields {
                    let inner = stored.and_then(|stored| self.find(field, stored));
                    let inner = self.conform_cells(inner, &field.kind, rows)?;
                    names.push(Field::new(&field.name, inner.data_type().clone(), true));
                    arrays.push(inner);
                }
                Arc::new(StructArray::try_new_with_length(names.into(), arrays, cells.logical_nulls(), rows)?)
            }
            ColumnType::List { element_type } if let Some(lists) = cells.as_list_opt::<i32>() => {
                let (_, offsets, elements, nulls) = lists.clone().into_parts();
                let count = elements.len();
                let elements = self.conform_cells(Some(elements), element_type, count)?;
                let field = Field::new_list_field(elements.data_type().clone(), true);
                Arc::new(ListArray::try_new(field.into(), offsets, elements, nulls)?)
            }
            _ => cells,
        })
    }
}

fn use_physical_names(value: &mut Value) {
    if let Some(name) = value.get("metadata").and_then(|metadata| metadata.get(PHYSICAL_NAME)) {
        value["name"] = name.clone();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(use_physical_names),
        Value::Object(entries) => entries.values_mut().for_each(use_physical_names),
        _ => {}
    }
}

/// `None` for a type that is kept as it is stored.
fn arrow_type(name: &str) -> Option<DataType> {
    Some(match name {
        "string" => DataType::Utf8,
        "binary" => DataType::Binary,
        "boolean" => DataType::Boolean,
        "byte" => DataType::Int8,
        "short" => DataType::Int16,
        "integer" => DataType::Int32,
        "long" => DataType::Int64,
        "float" => DataType::Float32,
        "double" => DataType::Float64,
        "date" => DataType::Date32,
        "timestamp" => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        "timestamp_ntz" => DataType::Timestamp(TimeUnit::Microsecond, None),
        _ => {
            let (precision, scale) = name.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
            DataType::Decimal128(precision.trim().parse().ok()?, scale.trim().parse().ok()?)
        }
    })
}
