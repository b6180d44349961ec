//! Finds columns that give the label away, such as one that is filled in only once fraud is confirmed.
//!
//! A strong feature still makes mistakes. A leak makes none: either it is the same for every honest row and
//! differs for much of the fraud, or it parts the two classes completely.

use rayon::prelude::*;

use super::split::Split;
use crate::data::{Dataset, ReadOptions};
use crate::text::count;

/// The share of the fraud that a column must mark.
const LEAST_SHARE: f64 = 0.2;
/// How unlikely the pattern must be in a column that has nothing to do with the label.
const CHANCE: f64 = 1e-7;

pub struct Leak {
    pub column: String,
    pub notice: String,
}

/// Judged on the training labels alone.
pub fn find(data: &Dataset, split: &Split, options: &ReadOptions) -> Vec<Leak> {
    let (fraud, honest): (Vec<_>, Vec<_>) = split.train.iter().partition(|&&node| split.is_fraud(node));
    let marked = |column: usize| {
        let value = |node: &u32| data.features.row(*node as usize)[column];
        let usual = value(honest.first()?);
        let differs = |node: &&u32| value(node) != usual && !(value(node).is_nan() && usual.is_nan());
        let range = |nodes: &[u32]| {
            nodes
                .iter()
                .map(value)
                .fold((f32::NAN, f32::NAN), |(low, high), value| (low.min(value), high.max(value)))
        };
        let marked = if honest.iter().any(|node| differs(&node)) {
            let ((fraud_low, fraud_high), (honest_low, honest_high)) = (range(&fraud), range(&honest));
            let apart = fraud_low > honest_high || fraud_high < honest_low;
            let honest_all_have_one = honest.iter().all(|node| !value(node).is_nan());
            fraud.iter().filter(|node| if value(node).is_nan() { honest_all_have_one } else { apart }).count()
        } else {
            fraud.iter().filter(differs).count()
        };
        let by_chance = (fraud.len() as f64 / split.train.len() as f64).powi(marked as i32);
        (marked as f64 >= LEAST_SHARE * fraud.len() as f64 && by_chance < CHANCE).then_some((column, marked))
    };
    let found: Vec<(usize, usize)> =
        (data.computed_features..data.features.width()).into_par_iter().filter_map(marked).collect();
    let leak = |(column, marked): (usize, usize)| {
        let column = source_column(data, &data.features.names[column]).to_owned();
        let (marked, all) = (count(marked), count(fraud.len()));
        let notice = format!(
            "{column:?} gives the label away: it marks {marked} of {all} training frauds without one mistake. It is left out; `--keep {column}` keeps it"
        );
        (!options.keeps(&column)).then_some(Leak { column, notice })
    };
    let mut leaks: Vec<Leak> = found.into_iter().filter_map(leak).collect();
    leaks.dedup_by(|a, b| a.column == b.column);
    leaks
}

/// The features that are left. One telling value takes its whole category along, as the others would tell by their absence.
pub fn sound_features(data: &Dataset, leaks: &[Leak]) -> Vec<String> {
    data.features
        .names
        .iter()
        .filter(|name| !leaks.iter().any(|leak| leak.column == source_column(data, name)))
        .cloned()
        .collect()
}

fn source_column<'a>(data: &Dataset, feature: &'a str) -> &'a str {
    let is_category = data.category_of(feature).is_some() || data.transfers.is_some();
    feature.split_once('=').map(|(name, _)| name).filter(|_| is_category).unwrap_or(feature)
}
