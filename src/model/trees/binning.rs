//! Cuts each column into the bins that forust grows trees on.
//!
//! forust's own cuts are row percentiles, which put none into a long tail, nor among the values of a column
//! that is nearly always zero. Both are where fraud is.

use forust_ml::data::JaggedMatrix;
use rayon::prelude::*;

/// Where a larger share of a column is missing, every part of a tree is taken to have met a blank.
const RARELY_MISSING: f64 = 0.05;

pub struct BinnedTable {
    /// The table's columns that vary. All that follows is about those.
    pub columns: Vec<usize>,
    pub cuts: JaggedMatrix<f64>,
    /// Column by column. Bin 0 holds the missing values.
    pub bins: Vec<u16>,
    pub blanks: Vec<Blanks>,
}

/// How one column is missing.
pub struct Blanks {
    /// The median, which a blank is treated as where training met none.
    pub usual: f32,
    /// The rows where it is missing, if those are few.
    pub rows: Option<Vec<usize>>,
}

impl BinnedTable {
    /// `table` holds rows of `width` values.
    pub fn new(table: &[f32], width: usize, bins: usize) -> Self {
        let bin_column = |column: usize| {
            let values: Vec<f32> = table.iter().copied().skip(column).step_by(width).collect();
            let mut sorted: Vec<f32> = values.iter().copied().filter(|value| !value.is_nan()).collect();
            sorted.sort_unstable_by(f32::total_cmp);
            let varies = sorted.first()? != sorted.last()? || sorted.len() < values.len();
            let cuts = cuts(&sorted, bins);
            let bin = |value: &f32| cuts.partition_point(|&cut| cut <= f64::from(*value)) as u16;
            let binned: Vec<u16> = values.iter().map(bin).collect();
            let is_rare = ((values.len() - sorted.len()) as f64) < RARELY_MISSING * values.len() as f64;
            let rows = is_rare.then(|| (0..values.len()).filter(|&row| values[row].is_nan()).collect());
            varies.then_some((column, cuts, binned, Blanks { usual: sorted[sorted.len() / 2], rows }))
        };
        let found: Vec<_> = (0..width).into_par_iter().filter_map(bin_column).collect();
        let (columns, cuts, bins, blanks): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = found.into_iter().collect();
        let mut cuts = JaggedMatrix::from_vecs(&cuts);
        cuts.n_records = cuts.data.len();
        Self { columns, cuts, bins: bins.concat(), blanks }
    }
}

/// Ascending, from the lowest possible value to the highest. The others lie halfway between two values.
fn cuts(sorted: &[f32], bins: usize) -> Vec<f64> {
    let mut distinct = sorted.to_vec();
    distinct.dedup();
    let evenly = |length: usize, parts: usize| (1..parts).map(move |part| length * part / parts);
    let tail = std::iter::successors(Some(sorted.len() / bins / 2), |rows| Some(rows / 2))
        .take_while(|&rows| rows > 1);
    let ranks = evenly(sorted.len(), bins).chain(tail.flat_map(|rows| [rows, sorted.len() - rows]));
    let mut places: Vec<usize> =
        ranks.map(|rank| distinct.partition_point(|&value| value < sorted[rank])).collect();
    places.sort_unstable();
    // A value that fills several bins is also parted from the next one up.
    let after_common: Vec<usize> =
        places.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0] + 1).collect();
    places.extend(after_common);
    places.sort_unstable();
    places.dedup();
    // The bins that common values have left unused go to the other values.
    places.extend(evenly(distinct.len(), bins.saturating_sub(places.len())));
    places.retain(|place| (1..distinct.len()).contains(place));
    places.sort_unstable();
    places.dedup();
    let between =
        |&place: &usize| distinct[place - 1].midpoint(distinct[place]).max(distinct[place - 1].next_up());
    let inner = places.iter().map(between).map(f64::from);
    [f32::MIN.into()].into_iter().chain(inner).chain([f64::MAX]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_reach_a_rare_value_and_the_top_of_a_long_tail() {
        let rare: Vec<f32> = (0..10_000).map(|row| (row as f32 - 9_979.0).max(0.0)).collect();
        assert!(cuts(&rare, 32).contains(&0.5));
        let even: Vec<f32> = (0..10_000).map(|row| row as f32).collect();
        assert!(cuts(&even, 32).iter().any(|cut| (9_990.0..9_999.0).contains(cut)));
    }
}
