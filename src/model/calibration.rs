//! Blends members' log-odds into one probability, by a logistic regression on validation.

use serde::{Deserialize, Serialize};

/// How many labels' worth of evidence it takes to move a member's weight far from an even blend.
const PULL_TO_EVEN: f64 = 20.0;
const SWEEPS: usize = 200;
/// A sweep whose steps are all smaller is the last.
const SETTLED: f64 = 1e-4;

pub fn probability(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Mean binary cross-entropy.
pub fn log_loss(logits: &[f32], fraud: &[bool]) -> f64 {
    let loss = |(&logit, &fraud): (&f32, &bool)| {
        let wrong_way = if fraud { -logit } else { logit };
        f64::from(wrong_way.max(0.0) + (-wrong_way.abs()).exp().ln_1p())
    };
    logits.iter().zip(fraud).map(loss).sum::<f64>() / logits.len().max(1) as f64
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    /// One for each member, and never negative.
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Calibration {
    /// `logits` holds a list for each member.
    pub fn fit(logits: &[Vec<f32>], fraud: &[bool]) -> Self {
        // Platt's softened targets keep the slope finite where validation is separable.
        let frauds = fraud.iter().filter(|&&fraud| fraud).count() as f64;
        let honest = fraud.len() as f64 - frauds;
        let targets: Vec<f64> = fraud
            .iter()
            .map(|&fraud| if fraud { (frauds + 1.0) / (frauds + 2.0) } else { 1.0 / (honest + 2.0) })
            .collect();
        // Each member alone first, which puts them on one scale.
        let slopes: Vec<f64> = logits
            .iter()
            .map(|own| regress(&[scaled(own, 1.0)], &targets, 1.0, 1e-3).0[0].max(1e-3))
            .collect();
        let columns: Vec<Vec<f64>> =
            logits.iter().zip(&slopes).map(|(own, &slope)| scaled(own, slope)).collect();
        let (weights, bias) = regress(&columns, &targets, 1.0 / logits.len() as f64, PULL_TO_EVEN);
        let weights = weights.iter().zip(slopes).map(|(weight, slope)| (weight * slope) as f32);
        Self { weights: weights.collect(), bias: bias as f32 }
    }

    /// The same where the members come in runs of `folds`, each of which gives 0 outside its own fold.
    /// A run shares one weight.
    pub fn fit_folds(logits: &[Vec<f32>], folds: usize, fraud: &[bool]) -> Self {
        let joined =
            |run: &[Vec<f32>]| (0..fraud.len()).map(|row| run.iter().map(|own| own[row]).sum()).collect();
        let Self { weights, bias } = Self::fit(&Vec::from_iter(logits.chunks(folds).map(joined)), fraud);
        Self { weights: weights.into_iter().flat_map(|weight| vec![weight; folds]).collect(), bias }
    }

    pub fn probabilities(&self, logits: &[Vec<f32>]) -> Vec<f32> {
        self.logits(logits).into_iter().map(probability).collect()
    }

    pub fn logits(&self, logits: &[Vec<f32>]) -> Vec<f32> {
        let blend =
            |row: usize| logits.iter().zip(&self.weights).map(|(own, weight)| weight * own[row]).sum::<f32>();
        (0..logits.first().map_or(0, Vec::len)).map(|row| self.bias + blend(row)).collect()
    }
}

fn scaled(logits: &[f32], slope: f64) -> Vec<f64> {
    logits.iter().map(|&logit| f64::from(logit) * slope).collect()
}

/// Logistic regression by coordinate descent, with weights that are not negative and are pulled to `prior`.
fn regress(columns: &[Vec<f64>], targets: &[f64], prior: f64, pull: f64) -> (Vec<f64>, f64) {
    // Each class counts alike in the centre, which puts it near where the two meet. Weight and bias then hardly disturb each other.
    let frauds: f64 = targets.iter().sum();
    let share = |target: &f64| 0.5 * (target / frauds + (1.0 - target) / (targets.len() as f64 - frauds));
    let means: Vec<f64> = columns
        .iter()
        .map(|column| column.iter().zip(targets).map(|(value, target)| value * share(target)).sum())
        .collect();
    let mut weights = vec![0.0; columns.len()];
    let mut bias = 0.0;
    let mut fitted = vec![0.0; targets.len()];
    // Moves the fit along `direction` by one damped Newton step, no further back than `floor`.
    let mut descend = |direction: &dyn Fn(usize) -> f64, pull: f64, off_prior: f64, floor: f64| {
        let mut slope = pull * off_prior;
        let mut curvature = pull + 1e-9;
        let mut spread = 1e-9;
        for (row, (&logit, target)) in fitted.iter().zip(targets).enumerate() {
            let chance = f64::from(probability(logit as f32));
            let value: f64 = direction(row);
            slope += (chance - target) * value;
            curvature += chance * (1.0 - chance) * value * value;
            spread += value * value / targets.len() as f64;
        }
        let step = (-slope / curvature).clamp(-1.0 / spread.sqrt(), 1.0 / spread.sqrt()).max(floor);
        fitted
            .iter_mut()
            .enumerate()
            .for_each(|(row, logit): (usize, &mut f64)| *logit += step * direction(row));
        step
    };
    for _ in 0..SWEEPS {
        let mut moved = descend(&|_| 1.0, 0.0, 0.0, f64::MIN);
        bias += moved;
        for ((weight, column), mean) in weights.iter_mut().zip(columns).zip(&means) {
            let step = descend(&|row| column[row] - mean, pull, *weight - prior, -*weight);
            *weight += step;
            moved = moved.abs().max(step.abs());
        }
        if moved < SETTLED {
            break;
        }
    }
    let shift: f64 = weights.iter().zip(&means).map(|(weight, mean)| weight * mean).sum();
    (weights, bias - shift)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn recovers_true_probabilities_and_ignores_a_useless_member() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let truth: Vec<f32> = (0..5000).map(|_| random.random_range(-6.0..2.0)).collect();
        let fraud: Vec<bool> =
            truth.iter().map(|&logit| random.random::<f32>() < probability(logit)).collect();
        let logits = [
            truth.iter().map(|logit| 5.0 * logit + 7.0).collect(),
            truth.iter().map(|_| random.random()).collect(),
        ];
        let fitted = Calibration::fit(&logits, &fraud).probabilities(&logits);
        assert!(fitted.iter().zip(&truth).all(|(fitted, &logit)| (fitted - probability(logit)).abs() < 0.05));
    }
}
