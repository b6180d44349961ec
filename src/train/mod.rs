//! Splits, the training loop and metrics.

mod fit;
pub mod leaks;
pub mod metrics;
pub mod overview;
mod run;
mod scoring;
pub mod split;
mod steps;

pub use run::{Observer, execute, prepare};
pub use scoring::{apply, inputs_for, scores_of};
