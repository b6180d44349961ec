//! What each column adds to a row's score: its path-dependent SHAP value (Lundberg et al., 2020).
//!
//! A Shapley value is the integral, over `t` from 0 to 1, of what a column adds when each other column is known with
//! probability `t`. For one leaf that is a polynomial in `t`, so Gauss-Legendre quadrature gives it in one walk of the tree.

use anyhow::Result;

use super::design::TreeEnsemble;
use super::node::{TreeNode, stored_trees};
use crate::model::Weights;

/// The points from 0 to 1 and their weights. Eight are exact for paths that test up to sixteen distinct columns.
const QUADRATURE: [(f64, f64); POINTS] = [
    (0.019_855_071_751_231_9, 0.050_614_268_145_188_1),
    (0.101_666_761_293_186_6, 0.111_190_517_226_687_2),
    (0.237_233_795_041_835_5, 0.156_853_322_938_943_6),
    (0.408_282_678_752_175_1, 0.181_341_891_689_181),
    (0.591_717_321_247_825, 0.181_341_891_689_181),
    (0.762_766_204_958_164_5, 0.156_853_322_938_943_6),
    (0.898_333_238_706_813_4, 0.111_190_517_226_687_2),
    (0.980_144_928_248_768_1, 0.050_614_268_145_188_1),
];
const POINTS: usize = 8;

/// One number for each point of the quadrature.
type AtPoints = [f64; POINTS];

pub struct Shap {
    design: TreeEnsemble,
    trees: Vec<Vec<TreeNode>>,
    /// The sum of the trees when no column is known.
    expected: f32,
}

impl Shap {
    pub fn new(design: &TreeEnsemble, weights: &Weights) -> Result<Self> {
        let trees = Vec::from_iter(stored_trees(weights)?.into_iter().map(<[TreeNode]>::to_vec));
        let expected = trees.iter().map(|tree| mean_value(tree, 0)).sum::<f64>() as f32;
        Ok(Self { design: design.clone(), trees, expected })
    }

    /// Each column's SHAP value, in log-odds. A forest's are stretched from shares to that scale.
    pub fn effects(&self, row: &[f32]) -> Vec<f32> {
        let effects = shap_values(&self.trees, row);
        let moved = effects.iter().sum::<f64>() as f32;
        let logit = |sum: f32| self.design.logit(sum, self.trees.len());
        let span = moved.abs().max(1e-2).copysign(moved);
        let stretch = (logit(self.expected + span) - logit(self.expected)) / span;
        effects.into_iter().map(|effect| effect as f32 * stretch).collect()
    }
}

/// A fork's two children, each with its share of the training rows.
fn branches(tree: &[TreeNode], fork: &TreeNode) -> [(usize, f64); 2] {
    let children = [fork.children[0] as usize, fork.children[1] as usize];
    let total: f64 = children.iter().map(|&child| f64::from(tree[child].cover)).sum();
    children.map(|child| (child, if total > 0.0 { f64::from(tree[child].cover) / total } else { 0.5 }))
}

fn mean_value(tree: &[TreeNode], place: usize) -> f64 {
    let node = &tree[place];
    match node.is_leaf() {
        true => node.value.into(),
        false => branches(tree, node).iter().map(|&(child, share)| share * mean_value(tree, child)).sum(),
    }
}

fn shap_values(trees: &[Vec<TreeNode>], row: &[f32]) -> Vec<f64> {
    let passes_all = Passage { if_known: 1.0, if_unknown: 1.0 };
    let mut walk = Walk { row, passages: vec![passes_all; row.len()], effects: vec![0.0; row.len()] };
    for tree in trees {
        walk.visit(tree, 0, [1.0; POINTS]);
    }
    walk.effects
}

/// The probability that the row passes all of a path's tests on one column.
#[derive(Clone, Copy)]
struct Passage {
    /// 1 or 0, by the row's own value.
    if_known: f64,
    /// The share of the training rows that did.
    if_unknown: f64,
}

impl Passage {
    fn probability(self, t: f64) -> f64 {
        t * self.if_known + (1.0 - t) * self.if_unknown
    }

    /// What knowing the column adds, relative to that probability.
    fn gain(self, t: f64) -> f64 {
        (self.if_known - self.if_unknown) / self.probability(t)
    }
}

struct Walk<'a> {
    row: &'a [f32],
    /// For each column, along the path to the present node.
    passages: Vec<Passage>,
    effects: Vec<f64>,
}

impl Walk<'_> {
    /// `reach` is the probability of coming to this node. Gives the sum of its leaves, each weighted by its own reach.
    fn visit(&mut self, tree: &[TreeNode], place: usize, reach: AtPoints) -> AtPoints {
        let node = &tree[place];
        if node.is_leaf() {
            return reach.map(|probability| probability * f64::from(node.value));
        }
        let column = node.feature as usize;
        let taken = node.child_for(self.row[column]);
        let above = self.passages[column];
        let mut sum = [0.0; POINTS];
        for (child, share) in branches(tree, node) {
            let if_known = if child == taken { above.if_known } else { 0.0 };
            let passage = Passage { if_known, if_unknown: above.if_unknown * share };
            if passage.if_known + passage.if_unknown < f64::EPSILON {
                continue;
            }
            self.passages[column] = passage;
            let child_reach = std::array::from_fn(|point| {
                let (t, _) = QUADRATURE[point];
                reach[point] * passage.probability(t) / above.probability(t)
            });
            let below = self.visit(tree, child, child_reach);
            for (point, (t, weight)) in QUADRATURE.into_iter().enumerate() {
                // An earlier test of this column counts these leaves too, and the last test alone must.
                self.effects[column] += weight * below[point] * (passage.gain(t) - above.gain(t));
                sum[point] += below[point];
            }
        }
        self.passages[column] = above;
        sum
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::*;

    const COLUMNS: usize = 6;

    fn grow(tree: &mut Vec<TreeNode>, depth: usize, cover: f32, random: &mut Pcg64Mcg) -> f32 {
        let place = tree.len();
        tree.push(TreeNode::leaf(random.random_range(-1.0..1.0), cover));
        if depth > 0 && random.random_bool(0.9) {
            let share = random.random_range(0.02..0.98);
            let [left, right] = [share, 1.0 - share].map(|own| grow(tree, depth - 1, cover * own, random));
            tree[place].children = [left, right, if random.random() { left } else { right }];
            tree[place].feature = random.random_range(0..COLUMNS) as f32;
            tree[place].threshold = random.random();
        }
        place as f32
    }

    /// The tree's expected value when only the columns in the bit set are known.
    fn value_given(tree: &[TreeNode], place: usize, row: &[f32], known: u32) -> f64 {
        let node = &tree[place];
        let below = |child: f32| value_given(tree, child as usize, row, known);
        let weighted = |child: f32| below(child) * f64::from(tree[child as usize].cover / node.cover);
        let [left, right, missing] = node.children;
        match row.get(node.feature as usize) {
            _ if node.is_leaf() => node.value.into(),
            _ if known >> (node.feature as u32) & 1 == 0 => weighted(left) + weighted(right),
            Some(value) if value.is_nan() => below(missing),
            Some(&value) if value < node.threshold => below(left),
            _ => below(right),
        }
    }

    #[test]
    fn values_equal_shapleys_sum_over_all_subsets() {
        let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
        let mut random = Pcg64Mcg::seed_from_u64(1);
        for _ in 0..20 {
            let mut tree = Vec::new();
            grow(&mut tree, 8, 1000.0, &mut random);
            let mut row: [f32; COLUMNS] = random.random();
            row[2] = f32::NAN;
            for (column, found) in shap_values(&[tree.clone()], &row).into_iter().enumerate() {
                let contribution = |others: u32| {
                    let size = others.count_ones();
                    let weight =
                        factorial(size) * factorial(COLUMNS as u32 - size - 1) / factorial(COLUMNS as u32);
                    weight
                        * (value_given(&tree, 0, &row, others | 1 << column)
                            - value_given(&tree, 0, &row, others))
                };
                let defined: f64 =
                    (0..1 << COLUMNS).filter(|set| set >> column & 1 == 0).map(contribution).sum();
                assert!((found - defined).abs() < 1e-5, "column {column}: {found} against {defined}");
            }
        }
    }
}
