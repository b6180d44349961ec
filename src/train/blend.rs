//! Which members of a blend are worth their second fit and their time in scoring, and their weights where labels are few.

use super::metrics::Ranking;
use crate::model::Calibration;

/// A member must raise the AUPRC on validation by this much.
const LEAST_GAIN: f64 = 0.002;
/// With fewer frauds, validation cannot tell, and a blend is the safer bet.
const LEAST_FRAUDS: usize = 300;
const FRAUDS_FOR_HALF_WEIGHT: f32 = 30.0;

/// For each member, whether it stays. The first always does. They come in runs of `folds`, which stay or go together.
pub fn useful_members(logits: &[Vec<f32>], folds: usize, fraud: &[bool]) -> Vec<bool> {
    let mut kept = vec![true; logits.len()];
    if logits.len() == folds || !can_tell(fraud) {
        return kept;
    }
    let quality_of = |kept: &[bool]| {
        let own = logits.iter().zip(kept).filter(|(_, is_kept)| **is_kept).map(|(own, _)| own.clone());
        quality(&Vec::from_iter(own), folds, fraud)
    };
    let whole = quality_of(&kept);
    for first in (folds..logits.len()).step_by(folds).rev() {
        kept[first..first + folds].fill(false);
        let is_useful = quality_of(&kept) < whole - LEAST_GAIN;
        kept[first..first + folds].fill(is_useful);
    }
    kept
}

/// Whether the last member, which is not finished yet, already has half of the gain that it will need.
pub fn last_shows_promise(logits: &[Vec<f32>], fraud: &[bool]) -> bool {
    let gain = || quality(logits, 1, fraud) - quality(&logits[..logits.len() - 1], 1, fraud);
    !can_tell(fraud) || gain() > LEAST_GAIN / 2.0
}

fn can_tell(fraud: &[bool]) -> bool {
    fraud.iter().filter(|&&fraud| fraud).count() >= LEAST_FRAUDS
}

fn quality(logits: &[Vec<f32>], folds: usize, fraud: &[bool]) -> f64 {
    let blended = Calibration::fit_folds(logits, folds, fraud).logits(logits);
    Ranking::new(blended.into_iter().zip(fraud.iter().copied())).auprc().unwrap_or(0.0)
}

/// Blends the ranking that needs no labels with trees that have learned from so many frauds. Validation has too few to
/// weigh them, so the trees count for more as the frauds grow, and at most as much as the ranking.
pub fn with_few_labels(
    logits: &[Vec<f32>],
    folds: usize,
    fraud: &[bool],
    learned_frauds: usize,
) -> Calibration {
    let share_of_trees = learned_frauds as f32 / (learned_frauds as f32 + FRAUDS_FOR_HALF_WEIGHT);
    let mut weights = Vec::new();
    for (place, run) in logits.chunks(folds).enumerate() {
        let mut joined =
            Vec::from_iter((0..fraud.len()).map(|row| run.iter().map(|own| own[row]).sum::<f32>()));
        joined.sort_unstable_by(f32::total_cmp);
        let spread = joined[joined.len() * 99 / 100] - joined[joined.len() / 2];
        let share = if place == 0 { 1.0 } else { share_of_trees };
        weights.extend(vec![share / spread.max(1.0); folds]);
    }
    let blended = Calibration { weights: weights.clone(), bias: 0.0 }.logits(logits);
    let Calibration { weights: slope, bias } = Calibration::fit(&[blended], fraud);
    // A fraud or two in validation must not flatten the ranking.
    let slope = slope[0].max(1.0);
    Calibration { weights: weights.into_iter().map(|weight| weight * slope).collect(), bias }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::model::probability;

    #[test]
    fn a_member_that_knows_something_else_stays_and_noise_goes() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let logits = [(); 3].map(|()| Vec::from_iter((0..5000).map(|_| random.random_range(-3.0..3.0f32))));
        let fraud = Vec::from_iter(
            (0..5000).map(|row| random.random::<f32>() < probability(logits[0][row] + logits[2][row])),
        );
        assert_eq!(useful_members(&logits, 1, &fraud), [true, false, true]);
    }
}
