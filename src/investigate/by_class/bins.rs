//! A column's axis, cut into bins.

use std::ops::RangeInclusive;

use crate::investigate::{Column, Investigation, filter};
use crate::text::number;

/// So many of each class's values decide on the scale.
const SAMPLE: usize = 2000;
/// The widths of linear bins, times any power of ten.
const ROUND_WIDTHS: [f64; 11] = [1.0, 1.25, 1.6, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];

pub struct Bins {
    pub column: Column,
    /// Each bin's lowest value. The last bin also holds `highest`.
    pub starts: Vec<f32>,
    pub highest: f32,
    pub logarithmic: bool,
    /// On the axis of scores, the bin that starts at the threshold.
    pub first_flagged: Option<usize>,
    has_missing: bool,
    is_whole: bool,
}

impl Bins {
    /// `values` are those of each class. Without a choice of scale, it takes the one on which they spread over more bins.
    pub(super) fn new(
        investigation: &Investigation,
        column: Column,
        values: &[Vec<f32>],
        most: usize,
        logarithmic: Option<bool>,
    ) -> Self {
        let mut spread = Spread::of(values);
        let threshold = Some(investigation.scoring().threshold).filter(|threshold| {
            column == Column::Score && threshold.is_finite() && !spread.sample.is_empty()
        });
        if let Some(threshold) = threshold {
            // Scores share the axis from 0 to 1, unless they come from elsewhere and pass that.
            spread.low = spread.low.min(threshold).min(0.0);
            spread.high = spread.high.max(threshold).max(1.0);
            spread.is_whole = false;
        }
        let linear = spread.linear_starts(most);
        let log = spread.log_starts(most);
        let has_long_tail =
            || column != Column::Score && spread.entropy(&log) > 1.3 * spread.entropy(&linear);
        let logarithmic = logarithmic.unwrap_or_else(has_long_tail);
        let mut starts = if logarithmic { log } else { linear };
        let first_flagged = threshold.map(|threshold| cut_at(&mut starts, threshold));
        let has_missing = values.iter().flatten().any(|value| value.is_nan());
        Self {
            column,
            starts,
            highest: spread.high,
            logarithmic,
            first_flagged,
            has_missing,
            is_whole: spread.is_whole,
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// `None` for a value that is missing, or off the axis.
    pub fn place_of(&self, value: f32) -> Option<usize> {
        (self.starts[0]..=self.highest).contains(&value).then(|| place_of(&self.starts, value))
    }

    /// A bin's lowest value, with as many digits as tell it from its neighbours'.
    pub fn tick(&self, bin: usize) -> String {
        let text = short(self.starts[bin]);
        let nearby = &self.starts[bin.saturating_sub(1)..self.count().min(bin + 2)];
        let is_ambiguous = nearby.iter().filter(|&&start| short(start) == text).count() > 1;
        if is_ambiguous { self.starts[bin].to_string() } else { text }
    }

    /// `0.5 to 0.75`.
    pub fn describe(&self, bins: &RangeInclusive<usize>) -> String {
        let start = self.tick(*bins.start());
        let end = match self.starts.get(bins.end() + 1) {
            Some(next) if self.is_whole => short(next - 1.0),
            Some(_) => self.tick(bins.end() + 1),
            None => short(self.highest),
        };
        if start == end { start } else { format!("{start} to {end}") }
    }

    /// What a filter must ask of a row in these bins.
    pub(super) fn condition(&self, investigation: &Investigation, bins: &RangeInclusive<usize>) -> String {
        let name = filter::quoted(&self.column.name(investigation));
        let mut condition = format!("{name} >= {}", self.starts[*bins.start()]);
        if let Some(end) = self.starts.get(bins.end() + 1) {
            condition += &format!(" and {name} < {end}");
        }
        // A filter takes an amount that no rate converts as it is written, unless it stands on the right.
        if self.column == Column::Amount && self.has_missing {
            condition += &format!(" and {name} = {name}");
        }
        condition
    }
}

/// Without zeros at the end of its decimals.
fn short(value: f32) -> String {
    let text = number(value.into());
    match text.contains('.') && !text.contains('e') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text,
    }
}

fn place_of(starts: &[f32], value: f32) -> usize {
    starts.partition_point(|&start| start <= value).saturating_sub(1)
}

/// Moves the nearest border between two bins to this value, and gives the bin that starts there.
fn cut_at(starts: &mut Vec<f32>, value: f32) -> usize {
    if value <= starts[0] {
        return 0;
    }
    let distance = |bin: usize| (starts[bin] - value).abs();
    let nearest = (1..starts.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(1);
    starts.resize(starts.len().max(2), value);
    starts[nearest] = value;
    nearest
}

struct Spread {
    low: f32,
    high: f32,
    is_whole: bool,
    sample: Vec<f32>,
}

impl Spread {
    fn of(values: &[Vec<f32>]) -> Self {
        let present = || values.iter().flatten().copied().filter(|value| !value.is_nan());
        let mut sample = Vec::new();
        for own in values {
            let own = own.iter().filter(|value| !value.is_nan());
            sample.extend(own.clone().step_by(own.count().div_ceil(SAMPLE).max(1)));
        }
        Self {
            low: present().reduce(f32::min).unwrap_or(0.0),
            high: present().reduce(f32::max).unwrap_or(0.0),
            is_whole: present().all(|value| value.fract() == 0.0),
            sample,
        }
    }

    /// How evenly the values fill these bins.
    fn entropy(&self, starts: &[f32]) -> f64 {
        let mut shares = vec![0.0; starts.len()];
        self.sample
            .iter()
            .for_each(|&value| shares[place_of(starts, value)] += 1.0 / self.sample.len() as f64);
        shares.into_iter().filter(|&share| share > 0.0).map(|share| -share * share.log2()).sum()
    }

    /// The narrowest bins of a round width of which there are few enough.
    fn linear_starts(&self, most: usize) -> Vec<f32> {
        let [low, high] = [self.low, self.high].map(f64::from);
        if self.is_whole && high - low < most as f64 {
            return (0..=(high - low) as usize).map(|step| (low + step as f64) as f32).collect();
        }
        let power = 10f64.powf(((high - low) / most as f64).log10().floor());
        let widths =
            [power, 10.0 * power].into_iter().flat_map(|power| ROUND_WIDTHS.map(|width| width * power));
        let places = |width: f64| (low / width).floor() as i64..(high / width).ceil() as i64;
        let suits = |&width: &f64| {
            let is_even = !self.is_whole || (width > 1.0 && width.fract() == 0.0);
            is_even && (1..=most).contains(&places(width).size_hint().0)
        };
        let Some(width) = widths.filter(|width| width.is_normal()).find(suits) else { return vec![self.low] };
        self.tidied(places(width).map(|place| (place as f64 * width) as f32).collect())
    }

    /// A standardised column, as Elliptic's are, crowds at its lowest value rather than at zero.
    fn log_starts(&self, most: usize) -> Vec<f32> {
        if self.is_whole && self.high - self.low < most as f32 {
            return self.linear_starts(most);
        }
        let from_zero = self.log_starts_from(0.0, most);
        let from_lowest = self.log_starts_from(self.low.min(0.0).into(), most);
        if self.entropy(&from_lowest) > self.entropy(&from_zero) { from_lowest } else { from_zero }
    }

    /// The axis is linear near its origin, so that it can hold the origin and what lies below.
    fn log_starts_from(&self, origin: f64, most: usize) -> Vec<f32> {
        let distances = self.sample.iter().map(|&value| (f64::from(value) - origin).abs());
        let mut sizes = Vec::from_iter(distances.filter(|&size| size > 0.0));
        sizes.sort_unstable_by(f64::total_cmp);
        // Any finer, and the first bins would differ only in their last bits.
        let unit = sizes.get(sizes.len() / 20).copied().unwrap_or(1.0).max(origin.abs() / 10_000.0);
        let [low, high] = [self.low, self.high].map(|value| ((f64::from(value) - origin) / unit).asinh());
        let at = |share: f64| origin + unit * (low * (1.0 - share) + high * share).sinh();
        let start = |bin: usize| {
            let exact = at(bin as f64 / most as f64);
            let next = at((bin + 1) as f64 / most as f64);
            // Rounded to a small part of the bin's width, so that its filter is easy to read.
            let finest = if self.is_whole { 1.0 } else { 1e-30 };
            let grain = 10f64.powf(((next - exact) / 8.0).log10().floor()).max(finest);
            ((exact / grain).floor() * grain) as f32
        };
        self.tidied((0..most.max(1)).map(start).collect())
    }

    /// Rounding must neither leave the lowest value out, nor a bin without width.
    fn tidied(&self, mut starts: Vec<f32>) -> Vec<f32> {
        starts[0] = starts[0].min(self.low);
        starts.dedup_by(|later, earlier| later <= earlier);
        starts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_get_a_bin_each_and_a_logarithmic_axis_holds_negative_values() {
        assert_eq!(Spread::of(&[vec![0.0, 1.0, 3.0]]).linear_starts(10), [0.0, 1.0, 2.0, 3.0]);
        assert_eq!(Spread::of(&[vec![0.13, 0.9]]).linear_starts(4), [0.0, 0.25, 0.5, 0.75]);
        assert_eq!(Spread::of(&[vec![f32::NAN]]).linear_starts(10), [0.0]);
        let starts = Spread::of(&[vec![-2.5, 0.0, 0.01, 1e6]]).log_starts(16);
        assert!(starts[0] <= -2.5 && starts.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_standardised_long_tail_is_spread_out() {
        let spread = Spread::of(&[(0..100).map(|step| 1e-4 * 1.12f32.powi(step) - 0.17).collect()]);
        assert!(spread.entropy(&spread.log_starts(32)) > 4.5);
        assert!(spread.entropy(&spread.log_starts_from(0.0, 32)) < 3.5);
    }
}
