//! How good a ranking and a threshold are.

mod quality;
mod ranking;

pub use quality::{ClassQuality, Confusion, Quality, by_period, quality};
pub use ranking::{Ranking, threshold_for_top};
