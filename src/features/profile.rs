//! How a model's features and scores were distributed when it was trained, to tell later when they have drifted.

use serde::{Deserialize, Serialize};

use super::{Feature, Inputs};
use crate::data::Dataset;
use crate::graph::Node;
use crate::progress::Progress;

const SAMPLE: usize = 20_000;
const BINS: usize = 10;
/// Nearly all scores are close to zero, and differ there from one fit to the next without meaning anything.
const SCORE_CUTS: [f32; 3] = [0.02, 0.1, 0.5];
/// Keeps a bin that is empty on one side from giving an infinite distance.
const LEAST_SHARE: f64 = 1e-3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// A ledger's latest time. Only later transfers can show drift.
    pub until: Option<f64>,
    pub flagged_share: f64,
    pub scores: Distribution,
    /// Each with its place among the model's features.
    pub features: Vec<(usize, Distribution)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Distribution {
    cuts: Vec<f32>,
    /// Of the values up to each cut, then of those above all, and last of the missing ones.
    pub shares: Vec<f64>,
    pub median: Option<f32>,
}

impl Profile {
    /// Of a ledger's latest fifth, which the next transfers should resemble; or of all rows of other data.
    pub fn new(inputs: &Inputs, scores: &[f32], threshold: f32) -> Self {
        let ledger = inputs.data.transfer_ledger();
        let first = Self::rows(&inputs.data).start;
        let sample: Vec<Node> = Self::sample(Self::rows(&inputs.data));
        let inputs = inputs.holding(&sample, &Progress::hidden());
        let values = |column: usize| Vec::from_iter(sample.iter().map(|&node| inputs.row(node)[column]));
        let steady = inputs.spec.features.iter().enumerate().filter(|(_, feature)| match feature {
            Feature::Transfer(feature) => feature.is_steady(),
            _ => true,
        });
        let flagged = scores[first..].iter().filter(|&&score| score >= threshold).count();
        Self {
            until: ledger.and_then(|ledger| ledger.time_range()).map(|(_, latest)| latest),
            flagged_share: flagged as f64 / (scores.len() - first).max(1) as f64,
            scores: Distribution::with_cuts(SCORE_CUTS.to_vec(), &scores[first..]),
            features: steady.map(|(column, _)| (column, Distribution::by_deciles(&values(column)))).collect(),
        }
    }

    pub fn rows(data: &Dataset) -> std::ops::Range<usize> {
        let first = if data.transfer_ledger().is_some() { data.node_count() * 4 / 5 } else { 0 };
        first..data.node_count()
    }

    pub fn sample(rows: std::ops::Range<usize>) -> Vec<Node> {
        let step = rows.len().div_ceil(SAMPLE).max(1);
        rows.step_by(step).map(Node::new).collect()
    }
}

impl Distribution {
    fn by_deciles(values: &[f32]) -> Self {
        let mut sorted: Vec<f32> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let mut cuts: Vec<f32> =
            (1..BINS).filter_map(|bin| sorted.get(sorted.len() * bin / BINS).copied()).collect();
        cuts.dedup();
        Self::with_cuts(cuts, values)
    }

    fn with_cuts(cuts: Vec<f32>, values: &[f32]) -> Self {
        let mut shares = vec![0.0; cuts.len() + 2];
        for value in values {
            let bin = if value.is_nan() { cuts.len() + 1 } else { cuts.partition_point(|cut| cut < value) };
            shares[bin] += 1.0 / values.len() as f64;
        }
        let median = crate::statistics::median(values.iter().copied()) as f32;
        Self { cuts, shares, median: Some(median).filter(|median| median.is_finite()) }
    }

    /// Other values, in the same bins.
    pub fn of_other(&self, values: &[f32]) -> Self {
        Self::with_cuts(self.cuts.clone(), values)
    }

    /// The population stability index. From 0.25 up, a shift is usually called large.
    pub fn distance(&self, other: &Self) -> f64 {
        let term = |(then, now): (&f64, &f64)| {
            let then = then.max(LEAST_SHARE);
            let now = now.max(LEAST_SHARE);
            (now - then) * (now / then).ln()
        };
        self.shares.iter().zip(&other.shares).map(term).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_and_a_column_gone_missing_are_far_and_a_like_sample_is_near() {
        let values =
            |shift: f32, step: usize| Vec::from_iter((0..1000).step_by(step).map(|n| n as f32 + shift));
        let then = Distribution::by_deciles(&values(0.0, 1));
        let distance = |values: &[f32]| then.distance(&then.of_other(values));
        assert!(distance(&values(0.0, 7)) < 0.01);
        assert!(distance(&values(400.0, 7)) > 0.25 && distance(&[f32::NAN; 9]) > 0.25);
    }
}
