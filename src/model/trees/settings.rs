//! How trees are grown. All settings were chosen on validation rows.

use crate::model::{MemberKind, StopRule, TrainingSet};

pub struct TreeSettings {
    pub steps: usize,
    pub trees_per_step: usize,
    pub rule: StopRule,
    pub bins: usize,
    pub depth: usize,
    pub row_share: f32,
    /// From a larger table, at most so many rows are drawn by their gradients.
    pub sampled_rows: Option<usize>,
    pub column_share: f64,
    pub most_columns: usize,
    pub rate: f32,
    pub l2: f32,
    pub least_leaf_hessian: f32,
}

const BOOSTING: TreeSettings = TreeSettings {
    steps: 1500,
    trees_per_step: 1,
    rule: StopRule::BestLoss { patience: 120 },
    bins: 128,
    depth: 4,
    row_share: 0.6,
    sampled_rows: Some(8000),
    most_columns: 256,
    column_share: 0.3,
    rate: 0.02,
    l2: 2.0,
    least_leaf_hessian: 0.5,
};

/// History features are fewer and stronger than a graph's, and come with more rows.
const BOOSTING_ON_TRANSFERS: TreeSettings = TreeSettings {
    rule: StopRule::BestLoss { patience: 60 },
    bins: 192,
    sampled_rows: Some(16_000),
    row_share: 0.8,
    column_share: 0.25,
    rate: 0.04,
    l2: 10.0,
    least_leaf_hessian: 1.0,
    ..BOOSTING
};

/// The histories of entities tell most together, as a new device does with a large amount.
const DEEP_BOOSTING: TreeSettings = TreeSettings {
    depth: 6,
    bins: 64,
    rate: 0.05,
    l2: 3.0,
    least_leaf_hessian: 0.5,
    ..BOOSTING_ON_TRANSFERS
};

/// A few frauds cannot show much more than pairs.
const SHALLOW_BOOSTING: TreeSettings =
    TreeSettings { depth: 2, bins: 64, rate: 0.05, ..BOOSTING_ON_TRANSFERS };

const FOREST: TreeSettings = TreeSettings {
    steps: 75,
    trees_per_step: 4,
    rule: StopRule::Last,
    bins: 48,
    depth: 14,
    row_share: 0.4,
    sampled_rows: None,
    most_columns: 192,
    column_share: 0.5,
    rate: 1.0,
    l2: 0.0,
    least_leaf_hessian: 2.5,
};

const FOREST_ON_TRANSFERS: TreeSettings =
    TreeSettings { steps: 50, depth: 12, column_share: 0.2, least_leaf_hessian: 3.5, ..FOREST };

/// With so many rows, longer steps and fewer trees lose nothing.
const BOOSTING_ON_LARGE_GRAPHS: TreeSettings =
    TreeSettings { rule: StopRule::BestLoss { patience: 50 }, rate: 0.06, ..BOOSTING };
const FOREST_ON_LARGE_GRAPHS: TreeSettings = TreeSettings { steps: 25, ..FOREST };
const BOOSTING_WITH_UNLABELLED: TreeSettings =
    TreeSettings { rule: StopRule::BestLoss { patience: 50 }, column_share: 0.2, rate: 0.1, ..BOOSTING };
const FOREST_WITH_UNLABELLED: TreeSettings = TreeSettings { steps: 25, column_share: 0.2, ..FOREST };

impl TreeSettings {
    pub fn of(kind: MemberKind, set: &TrainingSet) -> &'static Self {
        let (boosting, forest) = if set.inputs.spec.reads_histories() {
            (&BOOSTING_ON_TRANSFERS, &FOREST_ON_TRANSFERS)
        } else if set.with_unlabelled {
            (&BOOSTING_WITH_UNLABELLED, &FOREST_WITH_UNLABELLED)
        } else if set.is_large_graph() {
            (&BOOSTING_ON_LARGE_GRAPHS, &FOREST_ON_LARGE_GRAPHS)
        } else {
            (&BOOSTING, &FOREST)
        };
        match kind {
            MemberKind::Forest => forest,
            MemberKind::DeepBoosting => &DEEP_BOOSTING,
            MemberKind::ShallowBoosting => &SHALLOW_BOOSTING,
            _ => boosting,
        }
    }
}
