//! What an analyst does with scores: filter, explain, trace, decide and report.
//! Commands and the explorer both work through a [`Desk`].

mod clerk;
mod column;
mod desk;
pub mod export;
pub mod filter;
pub mod flow;
pub mod histogram;
pub mod queue;
pub mod report;
mod rings;
mod scoring;
pub mod trace;
pub mod why;

pub use clerk::{Change, Clerk};
pub use column::{Column, Value};
pub use desk::{Casebook, Desk};
pub use scoring::{ScoreRequest, ScoreSource, Scoring};
