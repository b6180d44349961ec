//! Finds columns that give the label away, such as one that is filled in only once fraud is confirmed.
//!
//! A strong feature still makes mistakes. A leak makes none: either it is the same for every honest row and
//! differs for much of the fraud, or it parts the two classes completely, by its range or value by value.

use std::hash::Hash;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::hindsight::has_times;
use super::{Leak, source_column};
use crate::data::{ColumnSource, Dataset};
use crate::graph::Node;
use crate::text::count;
use crate::train::split::Split;

/// The share of the fraud that a column must mark.
pub const LEAST_SHARE: f64 = 0.2;
/// How unlikely the pattern must be in a column that has nothing to do with the label.
pub const CHANCE: f64 = 1e-7;

/// A column of whole numbers with no more values than this may be a code.
const MOST_CODES: usize = 200;
/// On transfers, a column with more values than this names things. That each device is used only by frauds, or only by
/// honest people, is what a model should learn.
const MOST_KINDS_ON_TRANSFERS: usize = 50;

/// Judged on the training labels alone.
pub fn find(data: &Dataset, split: &Split) -> Vec<Leak> {
    let (fraud, honest): (Vec<_>, Vec<_>) = split.train.iter().partition(|&&node| split.is_fraud(node));
    let marked = |column: usize| {
        let values = data.feature_column(column);
        let value = |node: &Node| values(node.index());
        let usual = value(honest.first()?);
        let differs = |node: &&Node| value(node) != usual && !(value(node).is_nan() && usual.is_nan());
        let range = |nodes: &[Node]| {
            nodes
                .iter()
                .map(value)
                .fold((f32::NAN, f32::NAN), |(low, high), value| (low.min(value), high.max(value)))
        };
        let marked = if honest.iter().any(|node| differs(&node)) {
            let (fraud_low, fraud_high) = range(&fraud);
            // Both stop at the first honest row that decides it, so most columns cost little.
            let all_lie = |is_outside: &dyn Fn(f32) -> bool| {
                honest.iter().map(value).all(|value| value.is_nan() || is_outside(value))
            };
            let has_values = honest.iter().any(|node| !value(node).is_nan());
            let apart =
                has_values && (all_lie(&|value| value < fraud_low) || all_lie(&|value| value > fraud_high));
            let honest_all_have_one = fraud.iter().any(|node| value(node).is_nan())
                && honest.iter().all(|node| !value(node).is_nan());
            fraud.iter().filter(|node| if value(node).is_nan() { honest_all_have_one } else { apart }).count()
        } else {
            fraud.iter().filter(differs).count()
        };
        let by_chance = (fraud.len() as f64 / split.train.len() as f64).powi(marked as i32);
        (marked as f64 >= LEAST_SHARE * fraud.len() as f64 && by_chance < CHANCE).then_some(marked)
    };
    let names_things = |name: &&str| {
        let Some(cells) = data.text(name).filter(|_| has_times(data)) else { return false };
        let mut values = HashSet::new();
        split
            .train
            .iter()
            .any(|node| values.insert(cells.get(node.index())) && values.len() > MOST_KINDS_ON_TRANSFERS)
    };
    let categories: HashSet<&str> = data.feature_sources.iter().filter_map(ColumnSource::category).collect();
    let entities = Vec::from_iter(categories.into_iter().filter(names_things));
    let most_codes = if has_times(data) { MOST_KINDS_ON_TRANSFERS } else { MOST_CODES };
    let judge = |column: usize| match data.feature_source(column) {
        ColumnSource::Computed => None,
        ColumnSource::Category { column: name, .. } if entities.contains(&name.as_str()) => None,
        ColumnSource::Category { column: name, .. }
            if column == 0 || source_column(data, column - 1) != name =>
        {
            let cells = data.text(name)?;
            marked(column).max(marked_by_values(split, |node| cells.get(node.index()), usize::MAX))
        }
        ColumnSource::Given => marked(column).or_else(|| {
            let values = data.feature_column(column);
            let value = |node: Node| values(node.index());
            let is_code = split.train.iter().all(|&node| value(node).is_nan() || value(node).fract() == 0.0);
            is_code.then(|| marked_by_values(split, |node| value(node).to_bits(), most_codes)).flatten()
        }),
        _ => marked(column),
    };
    let found: Vec<(usize, usize)> = (0..data.features.width())
        .into_par_iter()
        .filter_map(|column| Some((column, judge(column)?)))
        .collect();
    let leak = |(column, marked)| leak(source_column(data, column), marked, fraud.len());
    found.into_iter().map(leak).collect()
}

pub fn leak(column: &str, marked: usize, frauds: usize) -> Leak {
    let [marked, frauds] = [marked, frauds].map(count);
    let evidence = format!("it marks {marked} of {frauds} training frauds without one mistake");
    Leak::new(column, "gives the label away", &evidence)
}

/// The frauds that a column marks, if none of its values occurs in both classes, and its values repeat too often
/// for that to be chance.
fn marked_by_values<Value: Hash + Eq>(
    split: &Split,
    value: impl Fn(Node) -> Value,
    most_values: usize,
) -> Option<usize> {
    let mut classes: HashMap<Value, bool> = HashMap::new();
    let mut repeats = [0usize; 2];
    for &node in &split.train {
        let is_fraud = split.is_fraud(node);
        match classes.insert(value(node), is_fraud) {
            Some(before) if before != is_fraud => return None,
            Some(_) => repeats[usize::from(is_fraud)] += 1,
            None if classes.len() > most_values => return None,
            None => {}
        }
    }
    let frauds = split.train.iter().filter(|&&node| split.is_fraud(node)).count();
    let fraud_share = frauds as f64 / split.train.len() as f64;
    let by_chance = (1.0 - fraud_share).powf(repeats[0] as f64) * fraud_share.powf(repeats[1] as f64);
    (repeats[1] as f64 >= LEAST_SHARE * frauds as f64 && by_chance < CHANCE).then_some(frauds)
}
