//! How each architecture trains unless the user says otherwise.

use super::Architecture;
use crate::model::{StopRule, TrainingSet};

pub struct Hyperparameters {
    pub epochs: usize,
    pub rule: StopRule,
    pub rate: f64,
    pub decay: f64,
    /// `None` for the full batch.
    pub batch: Option<usize>,
    /// Neighbours drawn for each node when training in mini-batches.
    pub fan_out: usize,
    pub honest_weight: f64,
    /// Each epoch takes as many honest nodes as there are fraudulent ones.
    pub balanced: bool,
}

impl Architecture {
    pub(super) fn hyperparameters(self, set: &TrainingSet) -> Hyperparameters {
        let lee = Hyperparameters {
            epochs: 300,
            rule: StopRule::Last,
            rate: 0.005,
            decay: 1e-4,
            batch: None,
            fan_out: 15,
            honest_weight: 0.5,
            balanced: false,
        };
        // Li et al. use the larger setting on YelpChi and the smaller on Amazon.
        let (batch, rate) = if set.train.len() >= 10_000 { (1024, 0.01) } else { (256, 0.005) };
        let li = Hyperparameters { epochs: 50, rule: StopRule::BestAuprc, rate, batch: Some(batch), ..lee };
        match self {
            Self::Gcn => lee,
            // With a thousand channels it overfits small data long before its last epoch.
            Self::Gat => Hyperparameters { rule: StopRule::BestAuprc, ..lee },
            Self::Hybrid => Hyperparameters { honest_weight: 0.35, ..li },
            Self::ErGnn => Hyperparameters { balanced: true, fan_out: 1000, ..li },
            Self::Mlp => li,
            Self::BinnedSage => Hyperparameters {
                epochs: 30,
                rule: StopRule::BestLoss { patience: 4 },
                rate: 0.001,
                batch: Some(256),
                fan_out: 32,
                ..lee
            },
            Self::Sage if set.is_large_graph() => Hyperparameters {
                epochs: 80,
                rule: StopRule::BestLoss { patience: 15 },
                rate: 0.015,
                decay: 3e-3,
                ..lee
            },
            Self::Sage => Hyperparameters { rule: StopRule::BestLoss { patience: 50 }, decay: 3e-3, ..lee },
        }
    }
}
