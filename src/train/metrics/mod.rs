//! How good a ranking and a threshold are.

mod quality;
mod ranking;
mod workload;

pub use quality::{ClassQuality, Confusion, Intervals, Quality, by_period, quality};
pub use ranking::{Ranking, threshold_for_top};
pub use workload::{OperatingPoint, Workload};
