//! How a column is distributed within each class.

use super::bins::Bins;
use super::groups::{Class, Group, Rows};
use crate::investigate::{Column, Investigation};
use crate::statistics::{mean, median};

pub struct Histogram {
    pub bins: Bins,
    pub rows: Rows,
    /// Those that have any rows: fraud, honest and unknown, in that order.
    pub classes: Vec<ClassHistogram>,
}

pub struct ClassHistogram {
    pub class: Class,
    pub counts: Vec<usize>,
    pub total: usize,
    pub missing: usize,
    pub mean: f64,
    pub median: f64,
}

impl Histogram {
    pub fn new(
        investigation: &Investigation,
        column: Column,
        rows: Rows,
        most_bins: usize,
        logarithmic: Option<bool>,
    ) -> Self {
        column.prepare(investigation);
        let groups = Group::all(investigation, rows);
        let values = Vec::from_iter(groups.iter().map(|group| group.values(investigation, column)));
        let bins = Bins::new(investigation, column, &values, most_bins, logarithmic);
        let of_class = |(group, values): (&Group, &Vec<f32>)| {
            let mut counts = vec![0; bins.count()];
            values.iter().filter_map(|&value| bins.place_of(value)).for_each(|bin| counts[bin] += 1);
            let present =
                Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()).map(f64::from));
            ClassHistogram {
                class: group.class,
                counts,
                total: present.len(),
                missing: values.len() - present.len(),
                mean: mean(&present),
                median: median(present),
            }
        };
        let classes = groups.iter().zip(&values).map(of_class).collect();
        Self { bins, rows, classes }
    }

    /// Whether one bin so towers over the others that they would not show beside it.
    pub fn has_dominant_bin(&self) -> bool {
        self.classes.iter().any(|class| {
            let mut filled: Vec<usize> = class.counts.iter().copied().filter(|&count| count > 0).collect();
            filled.sort_unstable();
            filled.len() > 3 && filled[filled.len() - 1] > 30 * filled[filled.len() * 3 / 4 - 1]
        })
    }

    /// The filter that lists exactly one bin's rows.
    pub fn filter_for(&self, investigation: &Investigation, bin: usize) -> String {
        self.rows.filter(&[self.bins.condition(investigation, &(bin..=bin))])
    }
}
