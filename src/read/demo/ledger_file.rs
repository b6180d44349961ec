//! The demo's payments as Parquet or CSV.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::{
    ArrayRef, Float64Array, Int8Array, Int64Array, RecordBatch, StringArray, TimestampMillisecondArray,
};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::ledger::{Payment, Payments};
use super::scenes::{Details, LONGEST_DISPUTE};
use crate::atomic_file::{self, Durability};
use crate::progress::Progress;

const BATCH_ROWS: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum LedgerFormat {
    Parquet,
    Csv,
}

impl LedgerFormat {
    pub fn file_name(self) -> &'static str {
        if self == Self::Csv { "payments.csv" } else { "payments.parquet" }
    }
}

impl Payment {
    pub fn csv_line(&self, with_label: bool) -> String {
        let Self { id, customer, shop, amount, .. } = self;
        let spell =
            |time: f64| chrono::DateTime::from_timestamp(time as i64, 0).unwrap_or_default().naive_utc();
        let mut line = format!("{id},{},C{customer},S{shop},{amount:.2},", spell(self.time));
        if let Some(details) = &self.details {
            line.extend((0..Details::COLUMNS.len()).map(|column| details.cell(column) + ","));
            line.extend(self.disputed_at().filter(|_| with_label).map(|time| spell(time).to_string()));
            line.push(',');
        }
        line + if with_label { ["0\n", "1\n"][usize::from(self.is_fraud)] } else { "\n" }
    }

    fn disputed_at(&self) -> Option<f64> {
        self.details.filter(|_| self.is_fraud).map(|details| self.time + details.dispute_lag)
    }

    /// A payment without details has its label at once.
    fn has_label_at(&self, present: f64) -> bool {
        self.details.is_none() || self.disputed_at().unwrap_or(self.time + LONGEST_DISPUTE) <= present
    }
}

/// Writes so many payments, with the labels that are known at the last one's time.
pub fn write_ledger(
    mut payments: Payments,
    count: usize,
    format: LedgerFormat,
    folder: &Path,
    progress: &Progress,
) -> Result<()> {
    let path = folder.join(format.file_name());
    super::folder::claim(folder, "Synthetic card payments from `txlens demo --ledger`.")?;
    progress.stage("Writing the ledger", count as u64);
    let (present, has_details) = (payments.time_of(count - 1), payments.has_details());
    let schema = records(&[], has_details, present)?.schema();
    let batches = (0..count).step_by(BATCH_ROWS).map(|start| {
        progress.advance(BATCH_ROWS as u64);
        Vec::from_iter(payments.by_ref().take(BATCH_ROWS.min(count - start)))
    });
    atomic_file::write(&path, Durability::AsCache, |out| {
        if format == LedgerFormat::Csv {
            writeln!(
                out,
                "{}",
                Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str())).join(",")
            )?;
            let mut lines = batches.flatten().map(|payment| payment.csv_line(payment.has_label_at(present)));
            return Ok(lines.try_for_each(|line| out.write_all(line.as_bytes()))?);
        }
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = ArrowWriter::try_new(Vec::new(), schema, Some(properties))?;
        for batch in batches {
            writer.write(&records(&batch, has_details, present)?)?;
            out.write_all(&std::mem::take(writer.inner_mut()))?;
        }
        Ok(out.write_all(&writer.into_inner()?)?)
    })
}

fn records(payments: &[Payment], has_details: bool, present: f64) -> Result<RecordBatch> {
    let each = || payments.iter();
    let texts = |cell: &dyn Fn(&Payment) -> String| Arc::new(StringArray::from_iter_values(each().map(cell)));
    let times = |time: &dyn Fn(&Payment) -> Option<f64>| {
        Arc::new(TimestampMillisecondArray::from_iter(
            each().map(|payment| Some(1000 * time(payment)? as i64)),
        ))
    };
    let mut columns: Vec<(&str, ArrayRef)> = vec![
        ("transaction_id", Arc::new(Int64Array::from_iter_values(each().map(|payment| payment.id as i64)))),
        ("time", times(&|payment| Some(payment.time))),
        ("customer", texts(&|payment| format!("C{}", payment.customer))),
        ("merchant", texts(&|payment| format!("S{}", payment.shop))),
        ("amount", Arc::new(Float64Array::from_iter_values(each().map(|payment| payment.amount)))),
    ];
    if has_details {
        for (column, name) in Details::COLUMNS.into_iter().enumerate() {
            columns.push((
                name,
                texts(&|payment| payment.details.map(|own| own.cell(column)).unwrap_or_default()),
            ));
        }
        columns
            .push(("disputed_at", times(&|payment| payment.disputed_at().filter(|&time| time <= present))));
    }
    let label = |payment: &Payment| payment.has_label_at(present).then_some(i8::from(payment.is_fraud));
    columns.push(("is_fraud", Arc::new(Int8Array::from_iter(each().map(label)))));
    Ok(RecordBatch::try_from_iter_with_nullable(
        columns.into_iter().map(|(name, column)| (name, column, true)),
    )?)
}
