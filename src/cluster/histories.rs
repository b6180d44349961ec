//! Computes the features that belong to each key, from all of that key's transfers.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::types::{Float32Type, Float64Type, Int8Type, Int64Type};
use arrow_array::{ArrayRef, BinaryArray, Int32Array, RecordBatch, StringArray, UInt32Array};
use arrow_select::take::{take, take_record_batch};
use hashbrown::{HashMap, HashSet};

use super::plan::{ClusterPlan, RECEIVER_PART, SENDER_PART};
use super::wire::{self, ArrowOutput, PLACE, numbers, texts};
use crate::array::Array;
use crate::data::{
    AccountId, Attributes, ColumnSource, Dataset, Labels, Ledger, NumberColumn, RowKind, Strings, TextColumn,
    TransferId, time_order,
};
use crate::features::{FeatureSpec, Inputs};
use crate::graph::Node;
use crate::progress::Progress;

/// The account or the entity that a row has been sent here for.
pub const KEY: &str = "key";

/// `entity` is a place among the plan's, or `None` where the keys are accounts.
pub fn compute(
    plan: &ClusterPlan,
    entity: Option<usize>,
    piece: &RecordBatch,
    out: &mut ArrowOutput<impl Write>,
) -> Result<()> {
    let piece = take_record_batch(piece, &UInt32Array::from(in_time_order(plan, piece)?))?;
    let data = ledger_of(plan, &piece)?;
    let parts = entity.map_or(vec![SENDER_PART, RECEIVER_PART], |entity| vec![RECEIVER_PART + 1 + entity]);
    let columns = Vec::from_iter(parts.iter().map(|&part| plan.columns_of(part)));
    let features = columns.iter().flatten().map(|&column| plan.spec.features[column].clone()).collect();
    let inputs = Inputs::new(&data, &FeatureSpec { features, ..plan.spec.clone() }, &Progress::hidden())?;

    let keys = texts(&piece, KEY)?;
    let is_wanted = wire::flags(&piece, "is_wanted")?;
    let owners = [texts(&piece, "sender")?, texts(&piece, "receiver")?];
    let ids = own_ids(plan, &piece)?;
    let wanted = Vec::from_iter(data.nodes().filter(|node| is_wanted.value(node.index())));
    inputs.in_parts(wanted.into_iter(), &Progress::hidden(), |inputs, nodes, _| {
        let mut start = 0;
        for (&part, columns) in parts.iter().zip(&columns) {
            let cells = start..start + columns.len();
            start = cells.end;
            let is_ours = |node: &&Node| {
                owners.get(part).is_none_or(|owners| owners.value(node.index()) == keys.value(node.index()))
            };
            for nodes in Vec::from_iter(nodes.iter().filter(is_ours).copied()).chunks(10_000) {
                let rows = UInt32Array::from_iter_values(nodes.iter().map(|node| node.0));
                let copied =
                    |name: &'static str| anyhow::Ok((name, take(wire::column(&piece, name)?, &rows, None)?));
                let id = |node: &Node| if part == SENDER_PART { ids.get(node.index()) } else { "" };
                let values = nodes
                    .iter()
                    .map(|&node| bytemuck::cast_slice::<f32, u8>(&inputs.row(node)[cells.clone()]));
                out.write([
                    copied(PLACE)?,
                    ("part", Arc::new(Int32Array::from(vec![part as i32; nodes.len()])) as ArrayRef),
                    ("values", Arc::new(BinaryArray::from_iter_values(values))),
                    ("id", Arc::new(StringArray::from_iter_values(nodes.iter().map(id)))),
                    copied("time")?,
                    copied("label")?,
                    copied("label_time")?,
                ])?;
            }
        }
        Ok(())
    })
}

/// The rows in the order that one machine would give them. A transfer that stands twice under its id counts once.
fn in_time_order(plan: &ClusterPlan, piece: &RecordBatch) -> Result<Vec<u32>> {
    let times = numbers::<Float64Type>(piece, "time")?;
    let amounts = numbers::<Float64Type>(piece, "amount")?;
    let places = numbers::<Int64Type>(piece, PLACE)?;
    let [keys, ids, senders, receivers] =
        [texts(piece, KEY)?, texts(piece, "id")?, texts(piece, "sender")?, texts(piece, "receiver")?];
    let parties = |row: usize| (senders.value(row), receivers.value(row));
    let content = |row: usize| {
        let id = if plan.has_own_ids { ids.value(row) } else { "" };
        plan.is_unordered.then(|| (id.len(), id, parties(row), amounts[row].to_bits()))
    };
    let mut order = Vec::from_iter(0..piece.num_rows());
    order.sort_unstable_by(|&a, &b| {
        time_order(times[a], times[b]).then_with(|| (content(a), places[a]).cmp(&(content(b), places[b])))
    });
    let mut seen = HashSet::new();
    let is_last =
        |&&row: &&usize| !plan.has_own_ids || seen.insert((keys.value(row), ids.value(row), parties(row)));
    let mut kept = Vec::from_iter(order.iter().rev().filter(is_last).map(|&row| row as u32));
    kept.reverse();
    Ok(kept)
}

/// Each key's transfers get accounts of their own, so a transfer that is here for both its parties is not seen twice.
fn ledger_of(plan: &ClusterPlan, piece: &RecordBatch) -> Result<Dataset> {
    let keys = texts(piece, KEY)?;
    let mut accounts: HashMap<(&str, &str), AccountId> = HashMap::new();
    let [senders, receivers] = [texts(piece, "sender")?, texts(piece, "receiver")?].map(|parties| {
        let number = |row: usize| {
            let next = AccountId::new(accounts.len());
            *accounts.entry((keys.value(row), parties.value(row))).or_insert(next)
        };
        (0..piece.num_rows()).map(number).collect()
    });
    let floats = |name: &str| anyhow::Ok(Array::from(numbers::<Float64Type>(piece, name)?.to_vec()));
    let strings = |name: &str| {
        anyhow::Ok(Strings::from_iter(texts(piece, name)?.iter().map(Option::unwrap_or_default)))
    };
    let text = |(place, name): (usize, &String)| {
        anyhow::Ok(TextColumn::new(name, strings(&format!("text_{place}"))?))
    };
    let number = |(place, name): (usize, &String)| {
        let values = numbers::<Float32Type>(piece, &format!("number_{place}"))?;
        anyhow::Ok(NumberColumn::new(name, ColumnSource::Given, values.iter().copied()))
    };
    let attributes = Attributes {
        numbers: plan.numbers.iter().enumerate().map(number).collect::<Result<_>>()?,
        texts: plan.texts.iter().enumerate().map(text).collect::<Result<_>>()?,
        ..Attributes::default()
    };
    let ledger = Ledger {
        attributes: attributes.clone(),
        accounts: std::iter::repeat_n("", accounts.len()).collect(),
        ids: strings("id")?,
        amounts: Some(floats("amount")?).filter(|_| plan.has_amounts),
        converted: Some(floats("worth")?).filter(|_| plan.has_amounts),
        failed: wire::flags(piece, "failed")?.values().set_indices().map(TransferId::new).collect(),
        times: Some((plan.clock, floats("time")?)),
        ..Ledger::of_parties(senders, receivers)
    };
    let mut data = Dataset::of_ledger(ledger.indexed(), RowKind::Transfer, labels_of(plan, piece)?);
    data.set_attributes(attributes);
    Ok(data)
}

pub fn labels_of(plan: &ClusterPlan, rows: &RecordBatch) -> Result<Labels> {
    let dates = numbers::<Float64Type>(rows, "label_time")?;
    Ok(Labels::new(
        bytemuck::cast_slice(numbers::<Int8Type>(rows, "label")?).to_vec(),
        plan.has_label_times.then(|| dates.to_vec()),
    ))
}

/// Equal transfers without ids are numbered. They may have been read apart, but all meet at their sender.
fn own_ids(plan: &ClusterPlan, piece: &RecordBatch) -> Result<Strings> {
    let [keys, ids] = [texts(piece, KEY)?, texts(piece, "id")?];
    if plan.has_own_ids {
        return Ok(ids.iter().map(Option::unwrap_or_default).collect());
    }
    let mut twins: HashMap<(&str, &str), usize> = HashMap::new();
    let id = |row: usize| {
        let first = ids.value(row).split('-').next().unwrap_or_default();
        Ledger::twin_id(
            first,
            *twins.entry((keys.value(row), first)).and_modify(|count| *count += 1).or_insert(1),
        )
    };
    Ok((0..piece.num_rows()).map(id).collect())
}
