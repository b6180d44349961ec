//! A node's gradients, summed by bin, and the best split that they allow. Columns are taken in groups, side by side.

use std::ops::{Add, Sub};

pub const GROUP: usize = 8;
/// A smaller hessian than this in a bin is what rounding has left of a subtraction.
const NO_HESSIAN: f32 = 1e-3;

/// Of the loss, for one row or for many.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Derivatives {
    pub gradient: f32,
    pub hessian: f32,
}

impl Add for Derivatives {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { gradient: self.gradient + other.gradient, hessian: self.hessian + other.hessian }
    }
}

impl Sub for Derivatives {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { gradient: self.gradient - other.gradient, hessian: self.hessian - other.hessian }
    }
}

/// A row's place in the sample, and its derivatives.
pub type SampledRow = (u32, Derivatives);

/// What a node's value may be.
#[derive(Clone, Copy)]
pub struct LeafConstraints {
    pub l2: f32,
    pub least_hessian: f32,
    /// They keep the subtrees of a rising column in order.
    pub lowest: f32,
    pub highest: f32,
}

impl LeafConstraints {
    /// The value that lowers the loss most, and twice the amount by which it does.
    #[inline(always)]
    pub fn best_value(&self, gradient: f32, hessian: f32) -> (f32, f32) {
        let free = -gradient / (hessian + self.l2);
        let at_least = if free > self.lowest { free } else { self.lowest };
        let value = if at_least < self.highest { at_least } else { self.highest };
        (value, -(2.0 * gradient + (hessian + self.l2) * value) * value)
    }
}

#[derive(Clone, Copy, Default)]
pub struct NodeSplit {
    pub gain: f32,
    /// The column's place in its group.
    pub lane: usize,
    /// The first that goes to the right.
    pub bin: usize,
    /// `None` if the node has no missing values.
    pub missing_go_left: Option<bool>,
}

/// By bin, and then by column.
pub struct GradientHistogram(Vec<[Derivatives; GROUP]>);

impl GradientHistogram {
    /// `sample` has the group's bins for each row of the sample. All are below `bins`.
    pub fn new(sample: &[[u8; GROUP]], rows: &[SampledRow], bins: usize) -> Self {
        let mut sums = vec![[Derivatives::default(); GROUP]; bins];
        for &(row, derivatives) in rows {
            for (lane, &bin) in sample[row as usize].iter().enumerate() {
                let sum = &mut sums[usize::from(bin)][lane];
                *sum = *sum + derivatives;
            }
        }
        Self(sums)
    }

    pub fn subtract(&mut self, part: &Self) {
        let cells = self.0.as_flattened_mut().iter_mut().zip(part.0.as_flattened());
        cells.for_each(|(whole, &part)| *whole = *whole - part);
    }

    /// In a column that `is_monotone`, the right side's value must be at least the left's.
    pub fn best_split(
        &self,
        total: Derivatives,
        limits: &LeafConstraints,
        is_monotone: &[bool; GROUP],
    ) -> NodeSplit {
        let missing = self.0[0];
        let has_missing = missing.map(|sum| sum.hessian > NO_HESSIAN);
        let mut best = NodeSplit { gain: f32::MIN, ..NodeSplit::default() };
        for go_left in [false, true].into_iter().filter(|&go_left| !go_left || has_missing.contains(&true)) {
            let start = if go_left { missing } else { Default::default() };
            let (gains, places) = scan(&self.0[1..], start, total, limits, is_monotone);
            for lane in 0..GROUP {
                if gains[lane] > best.gain {
                    let missing_go_left = has_missing[lane].then_some(go_left);
                    best = NodeSplit {
                        gain: gains[lane],
                        lane,
                        bin: places[lane] as usize + 1,
                        missing_go_left,
                    };
                }
            }
        }
        best
    }
}

/// For each column, the highest gain of a cut before one of these bins, and that bin's place.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn scan(
    bins: &[[Derivatives; GROUP]],
    start: [Derivatives; GROUP],
    total: Derivatives,
    limits: &LeafConstraints,
    is_monotone: &[bool; GROUP],
) -> ([f32; GROUP], [u32; GROUP]) {
    let mut gradients = start.map(|sum| sum.gradient);
    let mut hessians = start.map(|sum| sum.hessian);
    let most_fall = is_monotone.map(|is_monotone| if is_monotone { 0.0 } else { f32::INFINITY });
    let mut gains = [f32::MIN; GROUP];
    let mut places = [0; GROUP];
    for (place, sums) in (0..).zip(bins) {
        for lane in 0..GROUP {
            let right_hessian = total.hessian - hessians[lane];
            let (left, left_gain) = limits.best_value(gradients[lane], hessians[lane]);
            let (right, right_gain) = limits.best_value(total.gradient - gradients[lane], right_hessian);
            let gain = left_gain + right_gain;
            let is_allowed = (hessians[lane] >= limits.least_hessian)
                & (right_hessian >= limits.least_hessian)
                & (left - right <= most_fall[lane]);
            let is_better = is_allowed & (gain > gains[lane]);
            gains[lane] = if is_better { gain } else { gains[lane] };
            places[lane] = if is_better { place } else { places[lane] };
            gradients[lane] += sums[lane].gradient;
            hessians[lane] += sums[lane].hessian;
        }
    }
    (gains, places)
}
