//! Puts each transfer's parts together, and scores it or learns from it.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{ArrayRef, BooleanArray, Float32Array, RecordBatch, StringArray, UInt32Array};
use arrow_select::take::take_record_batch;

use super::histories::labels_of;
use super::plan::{ClusterPlan, SENDER_PART};
use super::wire::{self, ArrowOutput, PLACE, numbers, texts};
use crate::data::{AccountId, Dataset, Ledger, RowKind, Timeline, time_order};
use crate::features::{Inputs, LabelTiming};
use crate::graph::Node;
use crate::model::{Compute, Model, device};
use crate::progress::Progress;

/// The transfers of these parts in order of time, as a model's inputs and as the rows that came from their senders.
pub fn assemble(plan: &ClusterPlan, parts: &RecordBatch) -> Result<(Inputs, RecordBatch)> {
    let places = numbers::<Int64Type>(parts, PLACE)?;
    let kinds = numbers::<Int32Type>(parts, "part")?;
    let times = numbers::<Float64Type>(parts, "time")?;
    let cells = wire::column(parts, "values")?
        .as_binary_opt::<i32>()
        .context("the features from Spark are not bytes")?;
    let mut order = Vec::from_iter(0..parts.num_rows());
    order.sort_unstable_by(|&a, &b| {
        time_order(times[a], times[b]).then((places[a], kinds[a]).cmp(&(places[b], kinds[b])))
    });

    let columns = Vec::from_iter((0..plan.part_count()).map(|part| plan.columns_of(part)));
    let width = plan.spec.features.len();
    let mut values = Vec::with_capacity(order.len() / columns.len() * width);
    let mut firsts = Vec::new();
    for own in order.chunk_by(|&a, &b| places[a] == places[b]) {
        ensure!(
            own.len() == columns.len(),
            "two different transfers have the same id; on Spark, ids must be unique"
        );
        let start = values.len();
        values.resize(start + width, 0.0);
        for (&row, columns) in own.iter().zip(&columns) {
            let numbers = cells.value(row).as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes));
            columns.iter().zip(numbers).for_each(|(column, number)| values[start + column] = number);
        }
        firsts.push(own[SENDER_PART] as u32);
    }

    let rows = take_record_batch(parts, &UInt32Array::from(firsts))?;
    let times = numbers::<Float64Type>(&rows, "time")?;
    let nobody = || vec![AccountId(0); times.len()].into();
    let ledger = Ledger {
        ids: texts(&rows, "id")?.iter().map(Option::unwrap_or_default).collect(),
        times: Some((plan.clock, times.to_vec().into())),
        ..Ledger::of_parties(nobody(), nobody())
    };
    let data = Dataset {
        timeline: Timeline::new(plan.clock, times),
        label_delay: if let LabelTiming::Delayed { delay, .. } = plan.spec.label_timing {
            Some(delay)
        } else {
            None
        },
        ..Dataset::of_ledger(ledger, RowKind::Transfer, labels_of(plan, &rows)?)
    };
    Ok((Inputs::of_rows(data, plan.spec.clone(), values), rows))
}

pub fn score(
    plan: &ClusterPlan,
    model: &Model,
    parts: &RecordBatch,
    out: &mut ArrowOutput<impl Write>,
) -> Result<()> {
    let (inputs, rows) = assemble(plan, parts)?;
    let compute = Compute::new(device::DeviceChoice::Cpu, None)?;
    let scores = model.score(&inputs, &Vec::from_iter(inputs.data.nodes()), compute, &Progress::hidden())?;
    let flags = BooleanArray::from(Vec::from_iter(scores.iter().map(|&score| score >= model.threshold)));
    // The folder of alerts has too little of the ledger to compute their features again, so their reasons need these.
    let features_of = |node: Node| Vec::from_iter(inputs.row(node).iter().map(f32::to_string)).join(" ");
    let features: StringArray =
        inputs.data.nodes().map(|node| flags.value(node.index()).then(|| features_of(node))).collect();
    let copied = |name: &'static str| anyhow::Ok((name, wire::column(&rows, name)?.clone()));
    out.write([
        copied(PLACE)?,
        copied("id")?,
        copied("label")?,
        ("score", Arc::new(Float32Array::from(scores)) as ArrayRef),
        ("is_flagged", Arc::new(flags)),
        ("features", Arc::new(features)),
    ])
}
