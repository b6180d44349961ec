//! Finds the columns that were filled in or changed after their transfer. New rows do not have those values yet, so
//! a model that leans on them does well in a test and fails in use.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::column::{Cell, Column, is_meant, thinned};
use super::{Leak, flawless};
use crate::data::{Dataset, RowKind};
use crate::graph::Node;
use crate::read::names::same_name;
use crate::read::{Mapping, Setting};
use crate::text::{count, percent};
use crate::train::split::Split;

pub const NOT_KNOWN: &str = "was not known at the time";

/// An outcome is set on frauds at least so many times as often as on honest rows. A strong feature is not.
const LEAST_RATIO: f64 = 20.0;
/// Fewer rows than these prove nothing.
const LEAST_MARKED_FRAUDS: usize = 5;
const LEAST_HONEST: usize = 100;

/// Whether the rows are events with times, after which a cell can have been filled in.
pub fn has_times(data: &Dataset) -> bool {
    match data.transfer_ledger() {
        Some(ledger) => ledger.times.is_some(),
        None => data.row_kind() == RowKind::Row && data.timeline.is_some(),
    }
}

/// The columns of which the user, the mapping or the record says so.
pub fn stated(data: &Dataset, columns: &[Column], mapping: &Mapping) -> Vec<Leak> {
    let later = mapping.later();
    let judge = |column: &Column| {
        let is_status = mapping.ledgers().any(|table| table.role_of(column.name) == Some(Setting::Status));
        let evidence = match () {
            _ if later.iter().any(|own| is_meant(data, column.name, own)) => {
                "the mapping says that it is filled in later"
            }
            _ if !has_times(data) => return None,
            _ if is_status => "a status is set after its transfer",
            _ if data.changing_columns.iter().any(|own| same_name(own, column.name)) => {
                "it has often changed in rows that txlens had read before"
            }
            _ => return None,
        };
        Some(Leak::new(column.name, NOT_KNOWN, evidence))
    };
    columns.iter().filter_map(judge).collect()
}

/// The columns that are blank or constant on nearly all honest training rows, and set on most frauds.
pub fn marking_fraud(data: &Dataset, columns: &[Column], split: &Split) -> Vec<Leak> {
    if data.transfer_ledger().is_none() && !has_times(data) {
        return Vec::new();
    }
    let (fraud, honest): (Vec<Node>, Vec<Node>) = split.train.iter().partition(|&&node| split.is_fraud(node));
    let fraud_share = fraud.len() as f64 / split.train.len() as f64;
    let (fraud, honest) = (thinned(&fraud), thinned(&honest));
    let judge = |column: &Column| {
        let usual = usual_cell(column, &honest)?;
        let differing = |rows: &[Node]| rows.iter().filter(|row| column.cell(row.index()) != usual).count();
        let (marked, mistakes) = (differing(&fraud), differing(&honest));
        let [on_fraud, on_honest] =
            [(marked, fraud.len()), (mistakes, honest.len())].map(|(part, all)| part as f64 / all as f64);
        // `flawless` sees only features, and a text with many values is an entity instead.
        let is_flawless = mistakes == 0
            && on_fraud >= flawless::LEAST_SHARE
            && fraud_share.powi(marked as i32) < flawless::CHANCE;
        if is_flawless {
            return Some(flawless::leak(column.name, marked, fraud.len()));
        }
        let is_outcome = on_fraud > 0.5 && on_fraud >= LEAST_RATIO * on_honest;
        let is_proven = marked >= LEAST_MARKED_FRAUDS && honest.len() >= LEAST_HONEST;
        let evidence = format!(
            "it is set on {} of {} training frauds and on {} of honest rows, as a refund or a dispute is",
            count(marked),
            count(fraud.len()),
            percent(Some(on_honest))
        );
        (is_outcome && is_proven && has_times(data))
            .then(|| Leak::new(column.name, "looks like an outcome", &evidence))
    };
    columns.par_iter().filter_map(judge).collect()
}

/// The cell that most of these rows have, if any. A few hundred rows settle that.
fn usual_cell<'a>(column: &Column<'a>, rows: &[Node]) -> Option<Cell<'a>> {
    let sample = rows.iter().step_by(rows.len().div_ceil(300).max(1));
    let size = sample.len();
    let mut counts: HashMap<Cell, usize> = HashMap::new();
    sample.for_each(|row| *counts.entry(column.cell(row.index())).or_default() += 1);
    counts.into_iter().find(|&(_, rows)| 2 * rows > size).map(|(cell, _)| cell)
}
