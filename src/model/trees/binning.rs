//! Cuts each column into the bins that trees are grown on.
//!
//! Percentiles alone would put no cut into a long tail, nor among the values of a column that is nearly always zero.
//! Both are where fraud is.

use rayon::prelude::*;

use super::tiles::Tiles;

/// Bin 0 holds the missing values, and a bin's number fits into a byte.
const MOST_CUTS: usize = 255;

pub struct BinnedColumn {
    /// Its place in the table.
    pub place: usize,
    /// Bin `n` begins at cut `n - 1`.
    pub cuts: Vec<f32>,
    pub bins: Vec<u8>,
    /// The median, which a blank is treated as where training met none.
    pub usual: f32,
}

/// The table's columns that vary, each in about so many bins.
pub fn bin_columns(table: &Tiles, bins: usize) -> Vec<BinnedColumn> {
    let bin_column = |place: usize| {
        let values = table.column(place);
        // Sorting each value with its row gives the bins without a search.
        let mut by_value: Vec<(f32, u32)> =
            values.iter().copied().zip(0..).filter(|(value, _)| !value.is_nan()).collect();
        radsort::sort_by_key(&mut by_value, |&(value, _)| value);
        let sorted: Vec<f32> = by_value.iter().map(|&(value, _)| value).collect();
        if sorted.first()? == sorted.last()? && sorted.len() == values.len() {
            return None;
        }
        let cuts = cuts(&sorted, bins);
        let mut binned = vec![0; values.len()];
        let mut bin = 0;
        for (value, row) in by_value {
            while cuts.get(bin).is_some_and(|&cut| cut <= value) {
                bin += 1;
            }
            binned[row as usize] = bin as u8;
        }
        Some(BinnedColumn { place, cuts, bins: binned, usual: sorted[sorted.len() / 2] })
    };
    (0..table.width).into_par_iter().filter_map(bin_column).collect()
}

/// Ascending, from the lowest possible value. The others lie halfway between two values.
fn cuts(sorted: &[f32], bins: usize) -> Vec<f32> {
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
    let inner = places.iter().step_by(places.len().div_ceil(MOST_CUTS - 1).max(1)).map(between);
    [f32::MIN].into_iter().chain(inner).collect()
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
