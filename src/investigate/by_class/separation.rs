//! How well each column alone tells the classes apart.

use rayon::prelude::*;

use super::groups::{Class, Group, Rows};
use crate::graph::Node;
use crate::investigate::{Column, Investigation};
use crate::train::metrics::Ranking;

/// Rows of each class. With so many, an AUROC's standard error is about 0.005 at most.
const SAMPLE: usize = 10_000;

pub struct Separation {
    /// The class that is sought, and the one that it is told from.
    pub classes: [Class; 2],
    pub is_sampled: bool,
    /// Each column with its AUROC, the farthest from 0.5 first.
    pub ranked: Vec<(Column, f64)>,
}

impl Separation {
    /// `None` unless there are two classes to tell apart.
    pub fn new(investigation: &Investigation, columns: &[Column], rows: Rows) -> Option<Self> {
        let groups = Group::all(investigation, rows);
        let opposed = Group::opposed(&groups)?;
        let samples = opposed.map(|group| group.sample(SAMPLE, 0));
        columns.iter().for_each(|column| column.prepare(investigation));
        let measure = |&column: &Column| {
            let values = |nodes: &Vec<Node>| {
                Vec::from_iter(nodes.iter().map(|&node| column.number(investigation, node)))
            };
            (column, auroc(&values(&samples[0]), &values(&samples[1])))
        };
        let mut ranked: Vec<(Column, f64)> = columns.par_iter().map(measure).collect();
        ranked.sort_by(|a, b| (b.1 - 0.5).abs().total_cmp(&(a.1 - 0.5).abs()));
        Some(Self {
            classes: opposed.map(|group| group.class),
            is_sampled: opposed.iter().any(|group| group.nodes.len() > SAMPLE),
            ranked,
        })
    }

    pub fn auroc_of(&self, column: Column) -> Option<f64> {
        self.ranked.iter().find(|(own, _)| *own == column).map(|(_, auroc)| *auroc)
    }
}

/// A missing value ties with every other, so that a column cannot rank high by the few rows that have one.
pub(super) fn auroc(positives: &[f32], negatives: &[f32]) -> f64 {
    let marked =
        positives.iter().map(|&value| (value, true)).chain(negatives.iter().map(|&value| (value, false)));
    let ranking = Ranking::new(marked.filter(|(value, _)| !value.is_nan()));
    let pairs = ranking.frauds as f64 * (ranking.rows - ranking.frauds) as f64;
    let all_pairs = positives.len() as f64 * negatives.len() as f64;
    ranking.auroc().map_or(0.5, |auroc| 0.5 + (auroc - 0.5) * pairs / all_pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_and_missing_values_count_half() {
        assert_eq!(auroc(&[2.0, 3.0], &[1.0, 2.0]), 0.875);
        assert_eq!(auroc(&[0.0, f32::NAN], &[1.0, 2.0]), 0.25);
        assert_eq!(auroc(&[f32::NAN], &[1.0]), 0.5);
    }
}
