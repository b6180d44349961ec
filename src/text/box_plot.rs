//! A distribution in one line.

use super::pad;

/// An axis that several plots share.
pub struct Axis {
    low: f64,
    high: f64,
}

impl Axis {
    /// The hundredths around some values between 0 and 1.
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((1.0, 0.0), |(low, high), value| (value.min(low), value.max(high)));
        Self {
            low: ((low * 100.0 - 0.5).floor() / 100.0).max(0.0),
            high: ((high * 100.0 + 0.5).ceil() / 100.0).min(1.0),
        }
    }

    /// Both ends, `width` cells apart.
    pub fn labels(&self, width: usize) -> String {
        format!("{}{:.2}", pad(&format!("{:.2}", self.low), width.saturating_sub(4)), self.high)
    }

    /// `├──██┃█─┤`: the range, quartiles and median of some values, in `width` cells.
    pub fn plot(&self, values: &[f64], width: usize) -> String {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let cell = |share: f64| {
            let rank = share * sorted.len().saturating_sub(1) as f64;
            let below = sorted.get(rank.floor() as usize)?;
            let above = sorted.get(rank.ceil() as usize)?;
            let value = below + (above - below) * rank.fract();
            Some(((value - self.low) / (self.high - self.low) * width.saturating_sub(1) as f64).round()
                as usize)
        };
        let [least, lower, median, upper, most] =
            [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| cell(share).unwrap_or(usize::MAX));
        let symbol = |cell: usize| match cell {
            _ if cell == median => '┃',
            _ if (lower..=upper).contains(&cell) => '█',
            _ if cell == least => '├',
            _ if cell == most => '┤',
            _ if (least..most).contains(&cell) => '─',
            _ => ' ',
        };
        (0..width).map(symbol).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_plot_marks_range_quartiles_and_median() {
        assert_eq!(Axis::around([0.0, 1.0].into_iter()).plot(&[0.1, 0.4, 0.5, 0.7, 0.9], 11), " ├──█┃██─┤ ");
    }
}
