//! How a column is distributed within each class.

use rayon::prelude::*;

use super::{Column, Investigation, filter};
use crate::data::Label;
use crate::statistics::{mean, median};

pub const CLASSES: [Label; 3] = [Label::FRAUD, Label::HONEST, Label::UNKNOWN];

pub struct Histogram {
    pub column: Column,
    /// Each bin's lowest value. The last bin also holds `highest`.
    pub starts: Vec<f32>,
    pub highest: f32,
    pub logarithmic: bool,
    /// In the order of `CLASSES`.
    pub classes: [ClassHistogram; 3],
}

pub struct ClassHistogram {
    pub counts: Vec<usize>,
    pub total: usize,
    pub missing: usize,
    pub mean: f64,
    pub median: f64,
}

impl Histogram {
    /// Without a choice of axis, it takes the one on which the values spread over more bins.
    pub fn new(
        investigation: &Investigation,
        column: Column,
        most_bins: usize,
        logarithmic: Option<bool>,
    ) -> Self {
        column.prepare(investigation);
        let values: Vec<f32> =
            investigation.data().par_nodes().map(|node| column.number(investigation, node)).collect();
        let logarithmic =
            logarithmic.unwrap_or_else(|| column != Column::Score && has_long_tail(&values, most_bins));
        let (starts, highest) = bin_starts(&values, most_bins, logarithmic);
        let of_class = |class: Label| {
            let members = values
                .iter()
                .zip(&*investigation.data().labels)
                .filter(|(_, label)| **label == class)
                .map(|(&value, _)| value);
            let present: Vec<f64> = members.clone().filter(|value| !value.is_nan()).map(f64::from).collect();
            let mut counts = vec![0; starts.len()];
            let total = present.len();
            present.iter().for_each(|&value| counts[bin_of(&starts, value as f32)] += 1);
            ClassHistogram {
                counts,
                total,
                missing: members.count() - total,
                mean: mean(&present),
                median: median(present),
            }
        };
        Self { column, classes: CLASSES.map(of_class), starts, highest, logarithmic }
    }

    /// Whether one bin so towers over the others that they would not show beside it.
    pub fn has_dominant_bin(&self) -> bool {
        self.classes.iter().any(|class| {
            let mut filled: Vec<usize> = class.counts.iter().copied().filter(|&count| count > 0).collect();
            filled.sort_unstable();
            filled.len() > 3 && filled[filled.len() - 1] > 30 * filled[filled.len() * 3 / 4 - 1]
        })
    }

    pub fn bin_of(&self, value: f32) -> Option<usize> {
        (!value.is_nan()).then(|| bin_of(&self.starts, value))
    }

    /// The filter that lists exactly one bin's rows.
    pub fn filter_for(&self, investigation: &Investigation, bin: usize) -> String {
        let name = filter::quoted(&self.column.name(investigation));
        let start = self.starts[bin];
        match self.starts.get(bin + 1) {
            Some(end) => format!("{name} >= {start} and {name} < {end}"),
            None => format!("{name} >= {start}"),
        }
    }
}

/// Whether a logarithmic axis would show clearly more of the values' shape than a linear one.
fn has_long_tail(values: &[f32], most_bins: usize) -> bool {
    let sample = || values.iter().step_by(values.len().div_ceil(5000)).filter(|value| !value.is_nan());
    let entropy = |logarithmic: bool| {
        let (starts, _) = bin_starts(values, most_bins, logarithmic);
        let mut shares = vec![0.0; starts.len()];
        let share = 1.0 / sample().count() as f64;
        sample().for_each(|&value| shares[bin_of(&starts, value)] += share);
        shares.into_iter().filter(|&share| share > 0.0).map(|share| -share * share.log2()).sum::<f64>()
    };
    entropy(true) > 1.3 * entropy(false)
}

fn bin_of(starts: &[f32], value: f32) -> usize {
    starts.partition_point(|&start| start <= value).saturating_sub(1)
}

/// The logarithmic axis is linear near zero, so that it can hold zero and negative values.
fn bin_starts(values: &[f32], most_bins: usize, logarithmic: bool) -> (Vec<f32>, f32) {
    let present = || values.iter().copied().filter(|value| !value.is_nan());
    let low = f64::from(present().reduce(f32::min).unwrap_or(0.0));
    let high = f64::from(present().reduce(f32::max).unwrap_or(0.0));
    let whole = present().all(|value| value.fract() == 0.0);
    if whole && high - low < most_bins as f64 {
        return ((0..=(high - low) as usize).map(|step| (low + step as f64) as f32).collect(), high as f32);
    }
    let mut sizes: Vec<f32> =
        present().step_by(values.len().div_ceil(2000)).map(f32::abs).filter(|&size| size > 0.0).collect();
    sizes.sort_unstable_by(f32::total_cmp);
    let unit = f64::from(sizes.get(sizes.len() / 20).copied().unwrap_or(1.0));
    let at = |share: f64| match logarithmic {
        true => ((low / unit).asinh() * (1.0 - share) + (high / unit).asinh() * share).sinh() * unit,
        false => low * (1.0 - share) + high * share,
    };
    let start = |bin: usize| {
        let exact = at(bin as f64 / most_bins as f64);
        let next = at((bin + 1) as f64 / most_bins as f64);
        // Rounded to a small part of the bin's width, so that its filter is easy to read.
        let grain = 10f64.powf(((next - exact) / 8.0).log10().floor()).max(if whole { 1.0 } else { 1e-30 });
        ((exact / grain).floor() * grain) as f32
    };
    let mut starts: Vec<f32> = (0..most_bins).map(start).collect();
    starts[0] = starts[0].min(low as f32);
    starts.dedup_by(|later, earlier| later <= earlier);
    (starts, high as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_get_a_bin_each_and_a_logarithmic_axis_holds_negative_values() {
        assert_eq!(bin_starts(&[0.0, 1.0, 3.0], 10, false).0, [0.0, 1.0, 2.0, 3.0]);
        assert_eq!(bin_starts(&[f32::NAN], 10, false).0, [0.0]);
        let (starts, _) = bin_starts(&[-2.5, 0.0, 0.01, 1e6], 16, true);
        assert!(starts[0] <= -2.5 && starts.is_sorted_by(|a, b| a < b));
    }
}
