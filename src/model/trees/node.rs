//! A tree as it is stored.

use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};

use crate::model::Weights;

/// A node of a tree, which comes before its children. All fields are floats, so that trees can be stored as tensors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TreeNode {
    /// Negative in a leaf.
    pub feature: f32,
    pub threshold: f32,
    /// The places, within the tree, to go to when the value is below the threshold, not below it, or missing.
    pub children: [f32; 3],
    pub value: f32,
    /// The weight of the training rows that came here.
    pub cover: f32,
}

impl TreeNode {
    pub const FIELDS: usize = size_of::<Self>() / size_of::<f32>();

    pub fn leaf(value: f32, cover: f32) -> Self {
        Self { feature: -1.0, value, cover, ..Self::zeroed() }
    }

    pub fn is_leaf(&self) -> bool {
        self.feature < 0.0
    }

    /// The place of the child to which a row with this value goes.
    pub fn child_for(&self, value: f32) -> usize {
        let branch = if value.is_nan() { 2 } else { usize::from(value >= self.threshold) };
        self.children[branch] as usize
    }
}

pub fn stored_trees(weights: &Weights) -> Result<Vec<&[TreeNode]>> {
    weights
        .values()
        .map(|(_, values)| bytemuck::try_cast_slice(values).ok().context("a tree is damaged"))
        .collect()
}
