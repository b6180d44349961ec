//! The confusion matrix, and the figures of each class that follow from it.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Confusion {
    pub true_positives: usize,
    pub false_positives: usize,
    pub false_negatives: usize,
    pub true_negatives: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct ClassQuality {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

pub(super) fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Confusion {
    pub fn of_fraud(self) -> ClassQuality {
        let Self { true_positives: hits, false_positives, false_negatives, .. } = self;
        let f1 = share(2 * hits, 2 * hits + false_positives + false_negatives);
        ClassQuality {
            precision: share(hits, hits + false_positives),
            recall: share(hits, hits + false_negatives),
            f1,
        }
    }

    pub fn of_honest(self) -> ClassQuality {
        Self {
            true_positives: self.true_negatives,
            false_positives: self.false_negatives,
            false_negatives: self.false_positives,
            ..self
        }
        .of_fraud()
    }
}
