//! The honest rows that a value is set against.

use crate::data::Matrix;
use crate::features::sentences::{Unit, Vocabulary};

pub struct Peers {
    pub table: Matrix,
    /// `honest payments`.
    pub name: String,
    pub is_sample: bool,
}

impl Peers {
    /// The values in a column that are not missing, ascending.
    pub fn values(&self, column: usize) -> Vec<f32> {
        let mut values = Vec::from_iter(self.table.column(column).filter(|value| !value.is_nan()));
        values.sort_unstable_by(f32::total_cmp);
        values
    }

    /// The upper one of two, so that it is some row's own.
    pub fn median(&self, column: usize) -> Option<f32> {
        let values = self.values(column);
        values.get(values.len() / 2).copied()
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
    pub fn how_common(&self, holds: impl Fn(&[f32]) -> bool) -> Option<String> {
        let name = &self.name;
        Some(match self.share(holds) {
            share if share.is_nan() => return None,
            ..0.01 => format!("that is rare among {name}"),
            0.99.. => format!("that holds for nearly all {name}"),
            share => format!("that holds for {} of {name}", self.percent(share)),
        })
    }

    /// `most have 1`, or `41 days is typical`: the median, as seen from the row's `own` value.
    pub fn usual(&self, column: usize, own: f32, unit: Unit, words: &Vocabulary) -> Option<String> {
        let values = self.values(column);
        if unit != Unit::Count && 2 * values.len() < self.count() {
            return Some("most have none".to_owned());
        }
        let median = *values.get(values.len() / 2)?;
        let is_most = 2 * values.iter().filter(|&&value| value == median).count() > values.len();
        let shown = words.show(median.into(), unit);
        Some(match unit {
            Unit::Count if median == 0.0 => "most have none".to_owned(),
            Unit::Count if is_most => format!("most have {shown}"),
            Unit::Count if own > median => format!("most have at most {shown}"),
            Unit::Count if own < median => format!("most have at least {shown}"),
            Unit::Ratio => format!("{shown} times is typical"),
            _ => format!("{shown} is typical"),
        })
    }

    /// `, higher than in 97% of honest payments`; nothing for a value that does not stand out.
    pub fn rank(&self, column: usize, own: f32) -> String {
        let values = self.values(column);
        let lower = values.partition_point(|&value| value < own);
        let higher = values.len() - values.partition_point(|&value| value <= own);
        let side = if lower > higher { "higher" } else { "lower" };
        match lower.max(higher) as f64 / self.count() as f64 {
            0.99.. => format!(", {side} than in nearly all {}", self.name),
            share @ 0.6.. => format!(", {side} than in {} of {}", self.percent(share), self.name),
            _ => String::new(),
        }
    }
}
