//! Boosted trees and a random forest over graph features. forust grows the trees and computes their SHAP values.

mod binning;
mod grower;
mod settings;

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable};
use forust_ml::GradientBooster;
use forust_ml::gradientbooster::ContributionsMethod;
use forust_ml::tree::Tree;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Weights;
use crate::features::Inputs;
use crate::features::neighbours::GraphFeatures;
use crate::graph::Node;
use crate::progress::Progress;

pub use grower::Grower;

const CHUNK_ROWS: usize = 8192;

/// A node of a tree. All fields are floats, so that trees can be stored as tensors; the integers are exact.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Fork {
    /// Negative in a leaf.
    feature: f32,
    threshold: f32,
    /// The places, within the tree, to go to when the value is below the threshold, not below it, or missing.
    children: [f32; 3],
    value: f32,
    /// The weight of the training rows that came here.
    cover: f32,
}

const FORK_FIELDS: usize = size_of::<Fork>() / size_of::<f32>();

/// `columns` gives the table's column for each that the tree was grown on.
fn compact(tree: &Tree, columns: &[usize]) -> Vec<Fork> {
    let forks = tree.nodes.iter().map(|node| Fork {
        feature: if node.is_leaf { -1.0 } else { columns[node.split_feature] as f32 },
        threshold: node.split_value.clamp(f32::MIN.into(), f32::MAX.into()) as f32,
        children: [node.left_child, node.right_child, node.missing_node].map(|child| child as f32),
        value: node.weight_value,
        cover: node.hessian_sum,
    });
    forks.collect()
}

/// The leaf that a row ends in. `visit` gets the place of each fork on the way.
#[inline]
fn descend(tree: &[Fork], row: &[f32], mut visit: impl FnMut(usize)) -> Fork {
    let mut place = 0;
    while tree[place].feature >= 0.0 {
        visit(place);
        let fork = &tree[place];
        let value = row[fork.feature as u32 as usize];
        let way = usize::from(value >= fork.threshold) + 2 * usize::from(value.is_nan());
        place = fork.children[way] as u32 as usize;
    }
    tree[place]
}

/// Adds the trees' leaves to each row's sum.
fn accumulate(trees: &[&[Fork]], table: &[f32], sums: &mut [f32]) {
    const ROWS_IN_CACHE: usize = 64;
    let width = (table.len() / sums.len().max(1)).max(1);
    sums.par_chunks_mut(ROWS_IN_CACHE).zip(table.par_chunks(ROWS_IN_CACHE * width)).with_min_len(8).for_each(
        |(sums, rows)| {
            for tree in trees {
                sums.iter_mut()
                    .zip(rows.chunks(width))
                    .for_each(|(sum, row)| *sum += descend(tree, row, |_| ()).value);
            }
        },
    );
}

fn stored_trees(weights: &Weights) -> Result<Vec<&[Fork]>> {
    weights
        .values()
        .map(|(_, values)| bytemuck::try_cast_slice(values).ok().context("a tree is damaged"))
        .collect()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Design {
    /// The log-odds that boosting starts from. A forest has none: its leaves are shares of fraud, and are averaged.
    base: Option<f32>,
    width: usize,
}

impl Design {
    fn logit(&self, sum: f32, trees: usize) -> f32 {
        // Half a vote each way keeps a unanimous forest finite.
        self.base.map_or_else(
            || ((sum.max(0.0) + 0.5) / ((trees as f32 - sum).max(0.0) + 0.5)).ln(),
            |base| base + sum,
        )
    }

    pub fn logits(
        &self,
        weights: &Weights,
        inputs: &Inputs,
        nodes: &[Node],
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let (trees, features) = (stored_trees(weights)?, GraphFeatures::new(inputs, nodes));
        ensure!(
            features.width == self.width,
            "the trees expect {} graph features, not {}",
            self.width,
            features.width
        );
        let mut sums = vec![0.0; nodes.len()];
        for (nodes, sums) in nodes.chunks(CHUNK_ROWS).zip(sums.chunks_mut(CHUNK_ROWS)) {
            accumulate(&trees, &features.rows(nodes), sums);
            progress.advance(nodes.len() as u64);
        }
        Ok(sums.into_iter().map(|sum| self.logit(sum, trees.len())).collect())
    }
}

/// Trees in forust's own form, ready for TreeSHAP.
pub struct Shap {
    design: Design,
    booster: GradientBooster,
}

impl Shap {
    pub fn new(design: &Design, weights: &Weights) -> Result<Self> {
        // forust keeps its node type private, so serde is the only way to make one.
        let restore = |tree: &&[Fork]| {
            let mut depths = vec![0; tree.len()];
            let nodes = tree.iter().enumerate().map(|(place, fork)| {
                let [left, right, missing] = fork.children.map(|child| child as usize);
                if fork.feature >= 0.0 {
                    (depths[left], depths[right]) = (depths[place] + 1, depths[place] + 1);
                }
                let Fork { feature, threshold, value, cover, .. } = *fork;
                (
                    place,
                    value,
                    cover,
                    depths[place],
                    f64::from(threshold),
                    feature as usize,
                    0.0,
                    missing,
                    left,
                    right,
                    feature < 0.0,
                )
            });
            serde_json::from_slice::<Tree>(&serde_json::to_vec(&[nodes.collect::<Vec<_>>()])?)
        };
        let mut booster = GradientBooster::default();
        booster.trees = stored_trees(weights)?.par_iter().map(restore).collect::<Result<_, _>>()?;
        booster.base_score = 0.0;
        Ok(Self { design: design.clone(), booster })
    }

    /// Each column's SHAP value, in log-odds. A forest's are stretched from shares to that scale.
    pub fn effects(&self, row: &[f32]) -> Vec<f32> {
        let row: Vec<f64> = row.iter().copied().map(f64::from).collect();
        let table = forust_ml::Matrix::new(&row, 1, row.len());
        let mut effects = self.booster.predict_contributions(&table, ContributionsMethod::Shapley, false);
        let expected = effects.pop().unwrap_or_default() as f32;
        let moved = effects.iter().sum::<f64>() as f32;
        let logit = |sum: f32| self.design.logit(sum, self.booster.trees.len());
        let span = moved.abs().max(1e-2).copysign(moved);
        let stretch = (logit(expected + span) - logit(expected)) / span;
        effects.into_iter().map(|effect| effect as f32 * stretch).collect()
    }
}
