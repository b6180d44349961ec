//! The flags and the output that several commands share.

mod data;
pub mod output;
mod scores;
pub mod study;
pub mod summary;
pub mod training;
pub mod values;

pub use data::{DataArgs, ReadingArgs};
pub use scores::{CaseArgs, DeviceArgs, ScoreArgs, ThresholdArgs, desk_without_scores};
