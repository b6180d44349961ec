//! Grows one tree on a sample of the rows and columns, as XGBoost's `hist` method does.

use rayon::prelude::*;

use super::binning::BinnedColumn;
use super::histogram::{Derivatives, GROUP, GradientHistogram, LeafConstraints, NodeSplit, SampledRow};
use super::node::TreeNode;

/// Keeps a forest from splitting pure nodes on rounding errors.
const LEAST_GAIN: f32 = 1e-3;
/// Work on fewer cells than this stays on one thread.
const CELLS_FOR_A_THREAD: usize = 16_000;

/// Some columns, with the bins of each sampled row side by side. The last group is filled up with blanks.
struct ColumnGroup<'a> {
    columns: &'a [&'a BinnedColumn],
    sample: Vec<[u8; GROUP]>,
    bins: usize,
    is_monotone: [bool; GROUP],
}

pub struct TreeBuilder<'a> {
    groups: Vec<ColumnGroup<'a>>,
    /// What the leaves' values are multiplied by.
    rate: f32,
}

impl<'a> TreeBuilder<'a> {
    /// `is_monotone` says of each of the table's columns whether more of it may never lower a score.
    pub fn new(columns: &'a [&'a BinnedColumn], rows: &[u32], is_monotone: &[bool], rate: f32) -> Self {
        let group = |columns: &'a [&'a BinnedColumn]| {
            let mut sample = vec![[0; GROUP]; rows.len()];
            for (lane, column) in columns.iter().enumerate().take(GROUP) {
                sample.iter_mut().zip(rows).for_each(|(bins, &row)| bins[lane] = column.bins[row as usize]);
            }
            ColumnGroup {
                columns,
                sample,
                bins: columns.iter().map(|column| column.cuts.len() + 1).max().unwrap_or(1),
                is_monotone: std::array::from_fn(|lane| {
                    columns.get(lane).is_some_and(|column| is_monotone[column.place])
                }),
            }
        };
        Self { groups: columns.par_chunks(GROUP).map(group).collect(), rate }
    }

    /// `derivatives` are those of the sampled rows.
    pub fn grow(
        &self,
        derivatives: Vec<Derivatives>,
        limits: LeafConstraints,
        depth: usize,
    ) -> Vec<TreeNode> {
        let rows: Vec<SampledRow> = (0..).zip(derivatives).collect();
        self.subtree(&rows, self.histograms(&rows), limits, depth)
    }

    fn histograms(&self, rows: &[SampledRow]) -> Vec<GradientHistogram> {
        let groups =
            self.groups.par_iter().with_min_len(CELLS_FOR_A_THREAD.div_ceil(GROUP * rows.len().max(64)));
        groups.map(|group| GradientHistogram::new(&group.sample, rows, group.bins)).collect()
    }

    fn best_split(
        &self,
        histograms: &[GradientHistogram],
        total: Derivatives,
        limits: &LeafConstraints,
    ) -> Option<(&ColumnGroup<'a>, NodeSplit)> {
        let unsplit = limits.best_value(total.gradient, total.hessian).1;
        let groups = self.groups.par_iter().zip(histograms).with_min_len(16);
        let splits =
            groups.map(|(group, histogram)| (group, histogram.best_split(total, limits, &group.is_monotone)));
        let best =
            splits.reduce_with(|first, second| if second.1.gain > first.1.gain { second } else { first })?;
        // The gains are single floats, so their difference has an error in proportion to them.
        (best.1.gain - unsplit > LEAST_GAIN + 1e-5 * unsplit).then_some(best)
    }

    fn subtree(
        &self,
        rows: &[SampledRow],
        mut histograms: Vec<GradientHistogram>,
        limits: LeafConstraints,
        depth: usize,
    ) -> Vec<TreeNode> {
        let total = total_of(rows);
        let leaf =
            TreeNode::leaf(self.rate * limits.best_value(total.gradient, total.hessian).0, total.hessian);
        let may_split = depth > 0 && total.hessian >= 2.0 * limits.least_hessian && total.gradient != 0.0;
        let Some((group, split)) = may_split.then(|| self.best_split(&histograms, total, &limits)).flatten()
        else {
            return vec![leaf];
        };
        let column = group.columns[split.lane];
        let threshold = column.cuts.get(split.bin - 1).copied().unwrap_or(f32::MAX);
        let missing_go_left = split.missing_go_left.unwrap_or(column.usual < threshold);
        let sides = partition(rows, |row| {
            let bin = usize::from(group.sample[row as usize][split.lane]);
            (bin >= split.bin) | ((bin == 0) & !missing_go_left)
        });
        if sides.iter().any(Vec::is_empty) {
            return vec![leaf];
        }

        let mut side_limits = [limits; 2];
        if group.is_monotone[split.lane] {
            let values = sides
                .each_ref()
                .map(|rows| total_of(rows))
                .map(|sum| limits.best_value(sum.gradient, sum.hessian).0);
            side_limits[0].highest = values[0].midpoint(values[1]);
            side_limits[1].lowest = side_limits[0].highest;
        }
        // The larger side's histograms are what the smaller side leaves of ours.
        let smaller = usize::from(sides[1].len() < sides[0].len());
        let mut of_smaller = Vec::new();
        if depth > 1 {
            of_smaller = self.histograms(&sides[smaller]);
            histograms.iter_mut().zip(&of_smaller).for_each(|(whole, part)| whole.subtract(part));
        }
        let [left_histogram, right_histogram] =
            if smaller == 0 { [of_smaller, histograms] } else { [histograms, of_smaller] };
        let side =
            |side: usize, histograms| self.subtree(&sides[side], histograms, side_limits[side], depth - 1);
        let (left, right) = rayon::join(|| side(0, left_histogram), || side(1, right_histogram));

        let starts = [1.0, 1.0 + left.len() as f32];
        let children = [starts[0], starts[1], starts[usize::from(!missing_go_left)]];
        let mut tree = vec![TreeNode { feature: column.place as f32, threshold, children, ..leaf }];
        for (subtree, start) in [left, right].into_iter().zip(starts) {
            tree.extend(
                subtree
                    .into_iter()
                    .map(|fork| TreeNode { children: fork.children.map(|child| child + start), ..fork }),
            );
        }
        tree
    }
}

fn total_of(rows: &[SampledRow]) -> Derivatives {
    let add = |[gradient, hessian]: [f64; 2], (_, own): &SampledRow| {
        [gradient + f64::from(own.gradient), hessian + f64::from(own.hessian)]
    };
    let [gradient, hessian] = rows.iter().fold([0.0; 2], add);
    Derivatives { gradient: gradient as f32, hessian: hessian as f32 }
}

/// Writes each row to both sides and keeps it on one, since a branch would be guessed wrong half of the time.
fn partition(rows: &[SampledRow], goes_right: impl Fn(u32) -> bool) -> [Vec<SampledRow>; 2] {
    let [mut left, mut right] = [rows.to_vec(), rows.to_vec()];
    let mut on_right = 0;
    for (done, &row) in rows.iter().enumerate() {
        left[done - on_right] = row;
        right[on_right] = row;
        on_right += usize::from(goes_right(row.0));
    }
    left.truncate(rows.len() - on_right);
    right.truncate(on_right);
    [left, right]
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::super::binning::bin_columns;
    use super::super::tiles::{LANES, Lanes, Router, Tiles, add_leaves};
    use super::*;
    use crate::model::{log_loss, probability};

    /// The fitted value of each row, and then that of a blank.
    fn fitted(values: &[f32], targets: &[f32], is_monotone: bool) -> Vec<f32> {
        let columns = bin_columns(&Tiles::new(values, 1), 32);
        let columns = Vec::from_iter(&columns);
        let builder =
            TreeBuilder::new(&columns, &Vec::from_iter(0..values.len() as u32), &[is_monotone], 1.0);
        let derivatives =
            targets.iter().map(|target| Derivatives { gradient: -target, hessian: 1.0 }).collect();
        let limits = LeafConstraints { l2: 0.0, least_hessian: 1.0, lowest: f32::MIN, highest: f32::MAX };
        let tree = Router::new(&builder.grow(derivatives, limits, 4));
        let mut sums = [Lanes::ZEROS];
        add_leaves(&[tree], &Tiles::new(&[values, &[f32::NAN]].concat(), 1).cells, &mut sums);
        sums[0].0[..=values.len()].to_vec()
    }

    #[test]
    fn a_tree_fits_steps_and_treats_a_blank_as_it_has_learned_or_else_as_usual() {
        let targets = [1.0, 1.0, 5.0, 5.0, 5.0, 2.0];
        assert_eq!(
            fitted(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &targets, false),
            [1.0, 1.0, 5.0, 5.0, 5.0, 2.0, 5.0]
        );
        assert_eq!(
            fitted(&[1.0, 2.0, 3.0, 4.0, 5.0, f32::NAN], &targets, false),
            [1.0, 1.0, 5.0, 5.0, 5.0, 2.0, 2.0]
        );
    }

    #[test]
    fn a_rising_column_never_lowers_the_value() {
        let values = fitted(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &[1.0, 0.0, 5.0, 6.0, 7.0, 2.0], true);
        assert!(values[..6].is_sorted() && values[0] < values[5], "{values:?}");
    }

    #[derive(Deserialize)]
    struct Fixture {
        depth: usize,
        rate: f32,
        l2: f32,
        least_hessian: f32,
        /// LightGBM's, after each tree.
        losses: Vec<f64>,
        fraud: Vec<u8>,
        rows: Vec<Vec<Option<f32>>>,
    }

    #[test]
    fn boosting_has_lightgbms_loss_after_each_tree() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/trees/lightgbm.json");
        let fixture: Fixture = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let width = fixture.rows[0].len();
        let cells = Vec::from_iter(fixture.rows.iter().flatten().map(|cell| cell.unwrap_or(f32::NAN)));
        let table = Tiles::new(&cells, width);
        let fraud = Vec::from_iter(fixture.fraud.iter().map(|&label| label == 1));
        let binned = bin_columns(&table, 128);
        let columns = Vec::from_iter(&binned);
        let all_rows = Vec::from_iter(0..table.rows as u32);
        let builder = TreeBuilder::new(&columns, &all_rows, &vec![false; width], fixture.rate);
        let limits = LeafConstraints {
            l2: fixture.l2,
            least_hessian: fixture.least_hessian,
            lowest: f32::MIN,
            highest: f32::MAX,
        };

        let mut sums = vec![Lanes::ZEROS; table.rows.div_ceil(LANES)];
        let logits = |sums: &[Lanes]| bytemuck::cast_slice::<_, f32>(sums)[..table.rows].to_vec();
        for (number, expected) in fixture.losses.iter().enumerate() {
            let derivatives = logits(&sums).into_iter().zip(&fraud).map(|(logit, &fraud)| {
                let chance = probability(logit);
                Derivatives { gradient: chance - f32::from(fraud), hessian: chance * (1.0 - chance) }
            });
            let tree = builder.grow(derivatives.collect(), limits, fixture.depth);
            add_leaves(&[Router::new(&tree)], &table.cells, &mut sums);
            let loss = log_loss(&logits(&sums), &fraud);
            assert!((loss - expected).abs() < 1e-4, "tree {number}: {loss} against {expected}");
        }
    }
}
