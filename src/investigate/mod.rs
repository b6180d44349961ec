//! What an analyst does with scores: filter, explain, trace, decide and report.
//! Commands and the explorer both work through a [`Desk`].

pub mod account;
pub mod alerts;
mod casebook;
pub mod cases;
mod column;
mod desk;
pub mod drift;
pub mod export;
pub mod filter;
pub mod flow;
pub mod funds;
pub mod histogram;
pub mod layout;
pub mod member;
pub mod queue;
pub mod report;
mod rings;
mod scoring;
pub mod search;
pub mod shared_values;
pub mod signals;
pub mod trace;
pub mod trees;
pub mod why;

pub use casebook::Casebook;
pub use column::{Column, Kind, Value};
pub use desk::Desk;
pub use scoring::{ScoreSource, Scoring};
