//! What each column adds to a row's score, by forust's TreeSHAP.

use anyhow::Result;
use forust_ml::GradientBooster;
use forust_ml::gradientbooster::ContributionsMethod;
use forust_ml::tree::Tree;
use rayon::prelude::*;

use super::design::TreeEnsemble;
use super::node::{TreeNode, stored_trees};
use crate::model::Weights;

/// Trees in forust's own form, ready for TreeSHAP.
pub struct Shap {
    design: TreeEnsemble,
    booster: GradientBooster,
}

impl Shap {
    pub fn new(design: &TreeEnsemble, weights: &Weights) -> Result<Self> {
        // forust keeps its node type private, so serde is the only way to make one.
        let restore = |tree: &&[TreeNode]| {
            let mut depths = vec![0; tree.len()];
            let nodes = tree.iter().enumerate().map(|(place, fork)| {
                let [left, right, missing] = fork.children.map(|child| child as usize);
                if !fork.is_leaf() {
                    depths[left] = depths[place] + 1;
                    depths[right] = depths[place] + 1;
                }
                let TreeNode { feature, threshold, value, cover, .. } = *fork;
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
                    fork.is_leaf(),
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
