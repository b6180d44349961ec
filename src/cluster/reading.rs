//! Gives a partition's raw rows their meaning, by the plan's mapping.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::types::Int64Type;
use arrow_array::{
    ArrayRef, BooleanArray, Float32Array, Float64Array, Int8Array, Int64Array, RecordBatch, StringArray,
};

use super::plan::ClusterPlan;
use super::wire::{self, ArrowOutput, PLACE};
use crate::data::{AccountId, TransferId};
use crate::features;
use crate::progress::Progress;
use crate::read::{self, GivenRows};

pub fn read(plan: &ClusterPlan, mut raw: RecordBatch, out: &mut ArrowOutput<impl Write>) -> Result<()> {
    let places = wire::numbers::<Int64Type>(&raw, PLACE)?.to_vec();
    raw.remove_column(raw.schema().index_of(PLACE)?);
    let name = "a partition of the table".to_owned();
    let rows = GivenRows { name, batches: vec![raw], is_ordered: true };
    let contents = read::read_piece(rows, &plan.options)?;
    let data = features::complete(contents, &plan.options, &Progress::hidden())?;
    let ledger = data.transfer_ledger().context("a partition of the table cannot be read as a ledger")?;

    let rows = || 0..ledger.transfer_count();
    let floats = |value: &dyn Fn(TransferId) -> Option<f64>| -> ArrayRef {
        Arc::new(Float64Array::from_iter_values(
            ledger.transfers().map(|transfer| value(transfer).unwrap_or(f64::NAN)),
        ))
    };
    let parties = |parties: &[AccountId]| -> ArrayRef {
        Arc::new(StringArray::from_iter_values(
            parties.iter().map(|party| ledger.accounts.get(party.index())),
        ))
    };
    let fixed: [(&str, ArrayRef); 10] = [
        (
            PLACE,
            Arc::new(Int64Array::from_iter_values(ledger.file_rows.iter().map(|&row| places[row as usize]))),
        ),
        ("id", Arc::new(StringArray::from_iter_values(ledger.ids.iter()))),
        ("time", floats(&|transfer| ledger.time(transfer))),
        ("sender", parties(&ledger.senders)),
        ("receiver", parties(&ledger.receivers)),
        ("amount", floats(&|transfer| ledger.written_amount(transfer))),
        ("worth", floats(&|transfer| ledger.worth(transfer))),
        (
            "failed",
            Arc::new(BooleanArray::from(Vec::from_iter(
                ledger.transfers().map(|transfer| ledger.has_failed(transfer)),
            ))),
        ),
        ("label", Arc::new(Int8Array::from_iter_values(data.labels.iter().map(|label| label.index() as i8)))),
        ("label_time", floats(&|transfer| data.labels.date(transfer.node()))),
    ];
    let mut columns = Vec::from_iter(fixed.map(|(name, column)| (name.to_owned(), column)));
    // A column that is blank all through this piece may be lacking.
    for (place, name) in plan.texts.iter().enumerate() {
        let cells = data.text(name);
        let cells = StringArray::from_iter_values(rows().map(|row| cells.map_or("", |cells| cells.get(row))));
        columns.push((format!("text_{place}"), Arc::new(cells)));
    }
    for (place, name) in plan.numbers.iter().enumerate() {
        let values = data.features.position(name).map(|column| data.feature_column(column));
        let values = Float32Array::from_iter_values(
            rows().map(|row| values.as_ref().map_or(f32::NAN, |value| value(row))),
        );
        columns.push((format!("number_{place}"), Arc::new(values)));
    }
    for (place, entity) in plan.entities.iter().enumerate() {
        let cells = entity.cells(ledger);
        // The transfers that name none go by their ids, or they would all meet at one worker.
        let key = |transfer: TransferId| {
            let value = cells.as_ref().and_then(|cells| cells.value(transfer));
            value.unwrap_or_else(|| ledger.ids.get(transfer.index()).to_owned())
        };
        columns.push((
            format!("entity_{place}"),
            Arc::new(StringArray::from_iter_values(ledger.transfers().map(key))),
        ));
    }
    out.write(columns)
}
