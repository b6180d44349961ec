//! Small statistics. The middle and the spread of no numbers are NaN.

use twox_hash::XxHash3_64;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn squared_distances(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

/// The standard deviation of just these values.
pub fn deviation(values: &[f64]) -> f64 {
    (squared_distances(values) / values.len() as f64).sqrt()
}

/// The standard deviation of what these values are a sample of; 0 for one alone.
pub fn sample_deviation(values: &[f64]) -> f64 {
    (squared_distances(values) / values.len().checked_sub(1).map_or(0, |freedom| freedom.max(1)) as f64)
        .sqrt()
}

/// Missing values are left out.
pub fn median(values: impl IntoIterator<Item = impl Into<f64>>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().map(Into::into).filter(|value| !value.is_nan()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let mut ranked = |rank: usize| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    ranked(last / 2).midpoint(ranked(last.div_ceil(2)))
}

/// A number from 0 up to 1 that is always the same for one id and seed.
pub fn lottery(id: &str, seed: u64) -> f64 {
    (XxHash3_64::oneshot_with_seed(seed ^ 0x5eed, id.as_bytes()) >> 11) as f64 / (1u64 << 53) as f64
}

/// Wilson's 95% interval for a share that was measured on so many cases.
pub fn wilson_interval(share: f64, cases: usize) -> [f64; 2] {
    let spread = 1.96 * 1.96 / cases.max(1) as f64;
    let centre = (share + spread / 2.0) / (1.0 + spread);
    let half_width =
        (spread * share * (1.0 - share) + spread * spread / 4.0).max(0.0).sqrt() / (1.0 + spread);
    [(centre - half_width).max(0.0), (centre + half_width).min(1.0)]
}

/// Features are stored in single precision.
#[inline]
pub fn narrow(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_of_ten_has_the_textbook_interval() {
        let [low, high] = wilson_interval(0.8, 10);
        assert!((low - 0.490).abs() < 1e-3 && (high - 0.943).abs() < 1e-3);
    }

    #[test]
    fn middles_and_spreads_have_their_textbook_values() {
        assert_eq!((median([9.0, f64::NAN, 1.0, 2.0]), median([9.0, 1.0, 2.0, 4.0])), (2.0, 3.0));
        assert_eq!((deviation(&[1.0, 3.0]), sample_deviation(&[1.0, 3.0, 5.0])), (1.0, 2.0));
        assert!(median([f64::NAN]).is_nan() && sample_deviation(&[]).is_nan());
    }
}
