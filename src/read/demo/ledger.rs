//! A seeded, synthetic ledger of card payments that never ends.
//!
//! Each customer has a usual amount and a few usual shops. Now and then a card is stolen, and makes a burst of
//! large payments at strange shops; or a shop is taken over, and all its payments are fraud for some days.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::{
    ArrayRef, Float64Array, Int8Array, Int64Array, RecordBatch, StringArray, TimestampMillisecondArray,
};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use twox_hash::XxHash3_64;

use crate::atomic_file::{self, Durability};
use crate::data::DAY;
use crate::progress::Progress;

/// 2025-01-01.
const START: f64 = 1_735_689_600.0;
/// The planned number of payments takes this long.
const SPAN: f64 = 60.0 * DAY;
const PAYMENTS_A_CUSTOMER: usize = 60;
const CUSTOMERS_A_SHOP: u64 = 4;
const USUAL_SHOPS: u64 = 6;
const THEFTS_A_PAYMENT: f64 = 0.0012;
/// In any stretch of this length, one shop in so many is taken over.
const TAKEOVER: (f64, u64) = (12.0 * DAY, 250);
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

pub struct Payment {
    id: u64,
    time: f64,
    customer: u64,
    shop: u64,
    amount: f64,
    is_fraud: bool,
}

impl Payment {
    pub fn csv_line(&self, with_label: bool) -> String {
        let Self { id, customer, shop, amount, .. } = self;
        let time = chrono::DateTime::from_timestamp(self.time as i64, 0).unwrap_or_default().naive_utc();
        let label = if with_label { ["0", "1"][usize::from(self.is_fraud)] } else { "" };
        format!("{id},{time},C{customer},S{shop},{amount:.2},{label}\n")
    }
}

#[derive(Clone)]
pub struct Payments {
    seed: u64,
    random: Pcg64Mcg,
    customers: u64,
    gap: f64,
    next: u64,
    /// The stolen cards, each with the number of its next payment and how many more it will make.
    stolen: VecDeque<(u64, u64, u32)>,
}

impl Payments {
    /// `planned` sets the number of customers and the pace.
    pub fn new(planned: usize, seed: u64) -> Self {
        Self {
            seed,
            random: Pcg64Mcg::seed_from_u64(seed),
            customers: (planned / PAYMENTS_A_CUSTOMER).max(40) as u64,
            gap: SPAN / planned as f64,
            next: 0,
            stolen: VecDeque::new(),
        }
    }

    pub fn time_of(&self, number: usize) -> f64 {
        (START + number as f64 * self.gap).floor()
    }

    /// A number that is always the same for the same words.
    fn trait_of(&self, words: [u64; 3]) -> u64 {
        XxHash3_64::oneshot_with_seed(self.seed, bytemuck::cast_slice(&words))
    }
}

impl Iterator for Payments {
    type Item = Payment;

    fn next(&mut self) -> Option<Payment> {
        let id = self.next;
        let time = self.time_of(self.next as usize);
        let shops = self.customers / CUSTOMERS_A_SHOP;
        self.next += 1;
        if self.random.random_bool(THEFTS_A_PAYMENT) {
            self.stolen.push_back((
                self.random.random_range(0..self.customers),
                id,
                self.random.random_range(2..7),
            ));
        }
        let theft = self.stolen.pop_front_if(|(_, due, _)| *due <= id);
        if let Some((card, _, more @ 1..)) = theft {
            self.stolen.push_back((card, id + self.random.random_range(5..120), more - 1));
        }
        let customer = theft.map_or_else(|| self.random.random_range(0..self.customers), |(card, ..)| card);
        let is_strange = theft.is_some() || self.random.random_bool(0.05);
        let which = if is_strange { self.random.random() } else { self.random.random_range(0..USUAL_SHOPS) };
        let shop = self.trait_of([0, customer, which]) % shops;

        let usual = 12.0 + (self.trait_of([1, customer, 0]) % 90) as f64;
        let factor = if theft.is_some() { self.random.random_range(2.0..7.0) } else { 1.0 };
        let spread: f64 = self.random.sample(StandardNormal);
        let amount = (100.0 * usual * factor * (0.4 * spread).exp()).round() / 100.0;
        let stretch =
            ((time - START) / TAKEOVER.0 + (self.trait_of([2, shop, 0]) % 100) as f64 / 100.0) as u64;
        let is_taken_over = self.trait_of([3, shop, stretch]).is_multiple_of(TAKEOVER.1);
        Some(Payment { id, time, customer, shop, amount, is_fraud: theft.is_some() || is_taken_over })
    }
}

/// Writes so many payments. Those after `labelled_until` have no label.
pub fn write_ledger(
    mut payments: Payments,
    count: usize,
    labelled_until: f64,
    format: LedgerFormat,
    folder: &Path,
    progress: &Progress,
) -> Result<()> {
    let path = folder.join(format.file_name());
    super::folder::claim(folder, "Synthetic card payments from `txlens demo --ledger`.")?;
    progress.stage("Writing the ledger", count as u64);
    let batches = (0..count).step_by(BATCH_ROWS).map(|start| {
        progress.advance(BATCH_ROWS as u64);
        Vec::from_iter(payments.by_ref().take(BATCH_ROWS.min(count - start)))
    });
    atomic_file::write(&path, Durability::AsCache, |out| {
        if format == LedgerFormat::Csv {
            writeln!(out, "{}", NAMES.join(","))?;
            let mut lines = batches.flatten().map(|payment| payment.csv_line(payment.time <= labelled_until));
            return Ok(lines.try_for_each(|line| out.write_all(line.as_bytes()))?);
        }
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer =
            ArrowWriter::try_new(Vec::new(), records(&[], labelled_until)?.schema(), Some(properties))?;
        for batch in batches {
            writer.write(&records(&batch, labelled_until)?)?;
            out.write_all(&std::mem::take(writer.inner_mut()))?;
        }
        Ok(out.write_all(&writer.into_inner()?)?)
    })
}

const NAMES: [&str; 6] = ["transaction_id", "time", "customer", "merchant", "amount", "is_fraud"];

fn records(payments: &[Payment], labelled_until: f64) -> Result<RecordBatch> {
    let each = || payments.iter();
    let label = |payment: &Payment| (payment.time <= labelled_until).then_some(i8::from(payment.is_fraud));
    let columns: [ArrayRef; 6] = [
        Arc::new(Int64Array::from_iter_values(each().map(|payment| payment.id as i64))),
        Arc::new(TimestampMillisecondArray::from_iter_values(
            each().map(|payment| 1000 * payment.time as i64),
        )),
        Arc::new(StringArray::from_iter_values(each().map(|payment| format!("C{}", payment.customer)))),
        Arc::new(StringArray::from_iter_values(each().map(|payment| format!("S{}", payment.shop)))),
        Arc::new(Float64Array::from_iter_values(each().map(|payment| payment.amount))),
        Arc::new(Int8Array::from_iter(each().map(label))),
    ];
    Ok(RecordBatch::try_from_iter_with_nullable(
        NAMES.into_iter().zip(columns).map(|(name, column)| (name, column, true)),
    )?)
}
