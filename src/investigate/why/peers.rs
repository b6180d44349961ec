//! The honest rows that a value is set against.

use std::sync::OnceLock;

use crate::data::Matrix;
use crate::features::sentences::{Unit, Vocabulary};

/// A value stands out if this share of the peers is on one side of it.
const OUTSTANDING: f64 = 0.65;
/// Two columns are near copies if their ranks correlate this well, over at least so many peers that differ from the median.
const COPY_CORRELATION: f32 = 0.95;
const LEAST_VARYING: usize = 20;

pub struct Peers {
    table: Matrix,
    /// `honest payments`.
    name: String,
    is_sample: bool,
    /// For each of the data's own columns, the first of which it is a near copy.
    originals: OnceLock<Vec<usize>>,
}

/// What the peers have: `most have 1`.
#[derive(Clone)]
pub struct Usual {
    pub text: String,
    /// Whether the row has much the same.
    pub is_met: bool,
}

impl Peers {
    pub fn new(table: Matrix, name: String, is_sample: bool) -> Self {
        Self { table, name, is_sample, originals: OnceLock::new() }
    }

    /// The values in a column that are not missing, ascending.
    pub fn values(&self, column: usize) -> Vec<f32> {
        let mut values = Vec::from_iter(self.table.column(column).filter(|value| !value.is_nan()));
        values.sort_unstable_by(f32::total_cmp);
        values
    }

    fn count(&self) -> usize {
        self.table.values.len() / self.table.width().max(1)
    }

    /// NaN if there are no peers.
    pub fn share(&self, holds: impl Fn(&[f32]) -> bool) -> f64 {
        (0..self.count()).filter(|&peer| holds(self.table.row(peer))).count() as f64 / self.count() as f64
    }

    fn percent(&self, share: f64) -> String {
        format!("{}{:.0}%", if self.is_sample { "about " } else { "" }, 100.0 * share)
    }

    /// `that holds for 12% of honest payments`.
    pub fn how_common(&self, holds: impl Fn(&[f32]) -> bool) -> Option<Usual> {
        let name = &self.name;
        let share = self.share(holds);
        let text = match share {
            _ if share.is_nan() => return None,
            ..0.01 => format!("that is rare among {name}"),
            0.99.. => format!("that holds for nearly all {name}"),
            _ => format!("that holds for {} of {name}", self.percent(share)),
        };
        Some(Usual { text, is_met: share >= 0.5 })
    }

    /// `41 days is typical`: the median of those that have a value. Of two it takes the upper, so that it is some row's own.
    pub fn typical(&self, column: usize, own: f32, show: impl Fn(f64) -> String) -> Option<Usual> {
        let values = self.values(column);
        let median = *values.get(values.len() / 2)?;
        let [lower, higher] = sides(&values, own);
        let is_met = (lower.max(higher) as f64) < OUTSTANDING * values.len() as f64;
        let typical = show(median.into());
        Some(match show(own.into()) == typical {
            true if own == median => Usual { text: "that is typical".to_owned(), is_met },
            true => Usual { text: "the typical value differs only in later digits".to_owned(), is_met: true },
            false => Usual { text: format!("{typical} is typical"), is_met },
        })
    }

    /// The median too, but it says what most have where that is none or a count.
    pub fn usual(&self, column: usize, own: f32, unit: Unit, words: &Vocabulary) -> Option<Usual> {
        let values = self.values(column);
        if unit != Unit::Count && 2 * values.len() < self.count() {
            return Some(Usual { text: "most have none".to_owned(), is_met: own.is_nan() });
        }
        let typical = self.typical(column, own, |median| words.show(median, unit))?;
        let median = values[values.len() / 2];
        let is_most = 2 * values.iter().filter(|&&value| value == median).count() > values.len();
        let shown = words.show(median.into(), unit);
        let text = match unit {
            Unit::Count if median == 0.0 => "most have none".to_owned(),
            Unit::Count if is_most => format!("most have {shown}"),
            Unit::Count if own > median => format!("most have at most {shown}"),
            Unit::Count if own < median => format!("most have at least {shown}"),
            _ => return Some(typical),
        };
        Some(Usual { text, ..typical })
    }

    /// `, higher than in 97% of honest payments`; nothing for a value that does not stand out.
    pub fn rank(&self, column: usize, own: f32) -> String {
        let [lower, higher] = sides(&self.values(column), own);
        let side = if lower > higher { "higher" } else { "lower" };
        match lower.max(higher) as f64 / self.count() as f64 {
            0.99.. => format!(", {side} than in nearly all {}", self.name),
            share @ OUTSTANDING.. => format!(", {side} than in {} of {}", self.percent(share), self.name),
            _ => String::new(),
        }
    }

    /// The first of the `given` columns that orders the peers nearly as this one does, or else this one.
    /// `given` must be the same at each call.
    pub fn original(&self, column: usize, given: impl FnOnce() -> Vec<usize>) -> usize {
        let find = || {
            let mut originals = Vec::from_iter(0..self.table.width());
            let mut seen: Vec<(usize, Vec<f32>)> = Vec::new();
            for (own, ranks) in given().into_iter().filter_map(|own| Some((own, self.ranks(own)?))) {
                let correlation = |other: &[f32]| ranks.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
                match seen.iter().find(|(_, other)| correlation(other).abs() >= COPY_CORRELATION) {
                    Some((first, _)) => originals[own] = *first,
                    None => seen.push((own, ranks)),
                }
            }
            originals
        };
        self.originals.get_or_init(find)[column]
    }

    /// Centred and of length 1, with missing values in the middle. `None` if too few values differ.
    fn ranks(&self, column: usize) -> Option<Vec<f32>> {
        let values = self.values(column);
        let [lower, higher] = sides(&values, *values.get(values.len() / 2)?);
        let rank = |value: f32| match sides(&values, value) {
            _ if value.is_nan() => 0.0,
            [lower, higher] => lower as f32 - higher as f32,
        };
        let ranks = Vec::from_iter(self.table.column(column).map(rank));
        let length = ranks.iter().map(|rank| rank * rank).sum::<f32>().sqrt();
        (lower + higher >= LEAST_VARYING).then(|| ranks.iter().map(|rank| rank / length).collect())
    }
}

/// How many of these ascending values are lower, and how many are higher.
fn sides(values: &[f32], own: f32) -> [usize; 2] {
    [
        values.partition_point(|&value| value < own),
        values.len() - values.partition_point(|&value| value <= own),
    ]
}
