//! The middle and the spread of some numbers. Each is NaN where there are none.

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn middles_and_spreads_have_their_textbook_values() {
        assert_eq!((median([9.0, f64::NAN, 1.0, 2.0]), median([9.0, 1.0, 2.0, 4.0])), (2.0, 3.0));
        assert_eq!((deviation(&[1.0, 3.0]), sample_deviation(&[1.0, 3.0, 5.0])), (1.0, 2.0));
        assert!(median([f64::NAN]).is_nan() && sample_deviation(&[]).is_nan());
    }
}
