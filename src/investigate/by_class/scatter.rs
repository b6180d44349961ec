//! How two columns are distributed together within each class.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::bins::Bins;
use super::groups::{Class, Group, Rows};
use crate::investigate::{Column, Investigation};

/// Each pair is x and then y.
pub struct Scatter {
    pub axes: [Bins; 2],
    pub rows: Rows,
    pub classes: Vec<ClassScatter>,
    /// The rows that lack either value.
    pub missing: usize,
}

pub struct ClassScatter {
    pub class: Class,
    /// By x, and then by y.
    pub counts: Vec<Vec<usize>>,
    pub total: usize,
}

impl Scatter {
    pub fn new(
        investigation: &Investigation,
        columns: [Column; 2],
        rows: Rows,
        most_bins: [usize; 2],
        logarithmic: [Option<bool>; 2],
    ) -> Self {
        let groups = Group::all(investigation, rows);
        let values = columns.map(|column| {
            column.prepare(investigation);
            Vec::from_iter(groups.iter().map(|group| group.values(investigation, column)))
        });
        let axes = [0, 1].map(|axis| {
            Bins::new(investigation, columns[axis], &values[axis], most_bins[axis], logarithmic[axis])
        });
        let of_class = |(index, group): (usize, &Group)| {
            let mut counts = vec![vec![0; axes[1].count()]; axes[0].count()];
            let points = values[0][index].iter().zip(&values[1][index]);
            for (x, y) in points.filter_map(|(&x, &y)| axes[0].place_of(x).zip(axes[1].place_of(y))) {
                counts[x][y] += 1;
            }
            ClassScatter { class: group.class, total: counts.iter().flatten().sum(), counts }
        };
        let classes: Vec<ClassScatter> = groups.par_iter().enumerate().map(of_class).collect();
        let missing = groups.iter().zip(&classes).map(|(group, own)| group.nodes.len() - own.total).sum();
        Self { axes, rows, classes, missing }
    }

    /// The filter that lists exactly the rows in these bins.
    pub fn filter_for(&self, investigation: &Investigation, region: &[RangeInclusive<usize>; 2]) -> String {
        self.rows.filter(&[0, 1].map(|axis| self.axes[axis].condition(investigation, &region[axis])))
    }
}

impl ClassScatter {
    pub fn count_in(&self, [x, y]: &[RangeInclusive<usize>; 2]) -> usize {
        self.counts[x.clone()].iter().flat_map(|column| &column[y.clone()]).sum()
    }
}
