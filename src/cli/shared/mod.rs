//! The flags and the output that several commands share.
//!
//! [`DataArgs`] names the data, [`ReadingArgs`] says how to read it, [`ScoreArgs`] the scores to use, and `training` the settings of a
//! run. `study` repeats runs for `compare` and `sweep`, and `summary` prints one run's figures. `output` writes
//! tables, CSV and JSON, and `signals` says what Ctrl-C does.

mod data;
pub mod diagnostics;
pub mod environment;
mod items;
pub mod output;
mod reading;
pub mod scores;
pub mod signals;
pub mod study;
pub mod summary;
pub mod training;
mod usage;
pub mod values;

pub use data::DataArgs;
pub use items::find_items;
pub use reading::ReadingArgs;
pub use scores::{
    DeviceArgs, RowArgs, ScoreArgs, ThresholdArgs, investigation_in_use, investigation_without_scores,
};
pub use usage::WrongUsage;
