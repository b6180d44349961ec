//! A paired bootstrap of the difference between two rankings' AUPRC.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

const RESAMPLES: u64 = 1000;
/// Honest rows below this rank in both rankings are not resampled. They are so many that their number hardly varies.
const RESAMPLED_RANKS: usize = 20_000;

/// A row's score in each of two rankings, and whether it is fraud.
pub type PairedRow = ([f32; 2], bool);

/// Precision matters only at the scores of frauds. So a row's band is the number of such scores above its own.
#[derive(Clone, Copy)]
struct BandedRow {
    bands: [usize; 2],
    is_fraud: bool,
}

/// For each ranking, the honest rows and the frauds in each band.
#[derive(Clone)]
struct BandCounts([Vec<[usize; 2]>; 2]);

impl BandCounts {
    fn add(&mut self, row: &BandedRow) {
        for (counts, band) in self.0.iter_mut().zip(row.bands) {
            counts[band][usize::from(row.is_fraud)] += 1;
        }
    }

    /// `None` without any fraud.
    fn difference(&self) -> Option<f64> {
        let [first, second] = self.0.each_ref().map(|counts| {
            let (mut hits, mut flagged, mut area) = (0, 0, 0.0);
            for &[honest, frauds] in counts {
                hits += frauds;
                flagged += honest + frauds;
                area += frauds as f64 * hits as f64 / flagged.max(1) as f64;
            }
            (hits > 0).then(|| area / hits as f64)
        });
        Some(first? - second?)
    }
}

/// The 95% percentile interval of the first ranking's AUPRC less the second's. `None` without any fraud.
pub fn auprc_difference_interval(rows: &[PairedRow]) -> Option<[f64; 2]> {
    let cuts = [0, 1].map(|side| {
        let mut scores = Vec::from_iter(rows.iter().filter(|row| row.1).map(|row| row.0[side]));
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        scores.dedup();
        scores
    });
    let banded = |&(scores, is_fraud): &PairedRow| BandedRow {
        bands: [0, 1].map(|side| cuts[side].partition_point(|&cut| cut > scores[side])),
        is_fraud,
    };
    let last_resampled = [0, 1].map(|side| {
        super::threshold_for_top(&Vec::from_iter(rows.iter().map(|row| row.0[side])), RESAMPLED_RANKS)
    });
    let mut fixed = BandCounts(cuts.each_ref().map(|cuts| vec![[0; 2]; cuts.len() + 1]));
    let mut resampled = Vec::new();
    for row @ &(scores, is_fraud) in rows {
        if is_fraud || scores[0] >= last_resampled[0] || scores[1] >= last_resampled[1] {
            resampled.push(banded(row));
        } else {
            fixed.add(&banded(row));
        }
    }

    let resample = |seed: u64| {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut counts = fixed.clone();
        (0..resampled.len()).for_each(|_| counts.add(&resampled[random.random_range(0..resampled.len())]));
        counts.difference()
    };
    let mut differences: Vec<f64> = (0..RESAMPLES).into_par_iter().filter_map(resample).collect();
    differences.sort_unstable_by(f64::total_cmp);
    let tail = differences.len() / 40;
    Some([*differences.get(tail)?, *differences.iter().nth_back(tail)?])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::train::metrics::Ranking;

    /// Scores of one decimal, so that many tie. The first ranking tells fraud better by `lead`.
    fn rows(count: usize, lead: f32, seed: u64) -> Vec<PairedRow> {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let row = |row: usize| {
            let is_fraud = row.is_multiple_of(10);
            let score = |lift: f32| (10.0 * (random.random::<f32>() + lift * f32::from(is_fraud))).round();
            ([0.3 + lead, 0.3].map(score), is_fraud)
        };
        (0..count).map(row).collect()
    }

    #[test]
    fn the_interval_surrounds_the_difference_and_narrows_with_more_rows() {
        let widths = [1000, 25_000].map(|count| {
            let rows = rows(count, 0.3, 1);
            let auprc =
                |side: usize| Ranking::new(rows.iter().map(|row| (row.0[side], row.1))).auprc().unwrap();
            let [low, high] = auprc_difference_interval(&rows).unwrap();
            let off_centre = (auprc(0) - auprc(1) - low.midpoint(high)).abs();
            assert!(low > 0.0 && off_centre < (high - low) / 10.0, "{low} to {high}");
            high - low
        });
        assert!((4.0..6.0).contains(&(widths[0] / widths[1])), "{widths:?}");
    }

    #[test]
    fn equally_good_rankings_are_seldom_told_apart_and_equal_ones_never() {
        let excludes_zero = |&seed: &u64| {
            let [low, high] = auprc_difference_interval(&rows(400, 0.0, seed)).unwrap();
            low > 0.0 || high < 0.0
        };
        assert!((0..40).filter(excludes_zero).count() <= 5);
        let same = Vec::from_iter(rows(400, 0.0, 0).into_iter().map(|row| ([row.0[0]; 2], row.1)));
        assert_eq!(auprc_difference_interval(&same), Some([0.0, 0.0]));
        assert_eq!(auprc_difference_interval(&[([0.1, 0.2], false)]), None);
    }
}
