//! What an analyst does with scores: filter, explain, trace, decide and report.
//! Commands and the explorer both work through a [`Desk`].

pub mod account;
pub mod alerts;
mod casebook;
mod column;
mod desk;
pub mod drift;
pub mod export;
pub mod filter;
pub mod flow;
pub mod histogram;
pub mod queue;
pub mod report;
mod rings;
mod scoring;
pub mod search;
pub mod trace;
pub mod trees;
pub mod why;

pub use casebook::Casebook;
pub use column::{Column, Kind, Value};
pub use desk::Desk;
pub use scoring::{ScoreSource, Scoring};
