//! Permutation importance, from a few large steps of boosting.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::learner::TreeLearner;
use super::node::TreeNode;
use super::tiles::{Lanes, Router, add_leaves};
use crate::model::{Learner, MemberKind, Recipe, TrainingSet, log_loss};

const ROUNDS: usize = 50;
const RATE: f64 = 0.15;

/// For each range of the table's columns, the nats that the validation rows lose when they get other rows' values there.
/// The set's targets must hold the validation rows' labels too.
pub fn importance(set: TrainingSet, groups: &[Range<usize>]) -> Result<Vec<f64>> {
    let recipe = &Recipe { learning_rate: Some(RATE), ..set.recipe.clone() };
    let mut learner = TreeLearner::new(MemberKind::Boosting, TrainingSet { recipe, ..set }, None)?;
    (0..ROUNDS).try_for_each(|round| learner.step(round).map(drop))?;
    let logits = learner.validate()?;
    let fraud = Vec::from_iter(set.val.iter().map(|&node| set.is_fraud(node)));
    let (trees, table) = learner.trees_and_validation();
    let tiles = Vec::from_iter(table.cells.chunks(table.width));

    let loss_without = |columns: &Range<usize>| {
        let splits_on_them = |tree: &&Vec<TreeNode>| {
            tree.iter().any(|node| !node.is_leaf() && columns.contains(&(node.feature as usize)))
        };
        let routers = Vec::from_iter(trees.iter().filter(splits_on_them).map(|tree| Router::new(tree)));
        let mut shuffled = logits.clone();
        for (place, logits) in
            shuffled.chunks_mut(Lanes::ZEROS.0.len()).enumerate().filter(|_| !routers.is_empty())
        {
            let mut tile = tiles[place].to_vec();
            tile[columns.clone()]
                .copy_from_slice(&tiles[(place + tiles.len() / 2) % tiles.len()][columns.clone()]);
            let [mut before, mut after] = [[Lanes::ZEROS]; 2];
            add_leaves(&routers, tiles[place], &mut before);
            add_leaves(&routers, &tile, &mut after);
            logits
                .iter_mut()
                .enumerate()
                .for_each(|(lane, logit)| *logit += after[0].0[lane] - before[0].0[lane]);
        }
        log_loss(&shuffled, &fraud)
    };
    let loss = log_loss(&logits, &fraud);
    Ok(groups.par_iter().map(|columns| (loss_without(columns) - loss) * fraud.len() as f64).collect())
}
