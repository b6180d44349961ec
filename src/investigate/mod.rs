//! What an analyst does with scores: filter, explain, trace, decide and report.
//!
//! An [`Investigation`] is one state of that work: the data, its [`Scoring`], the verdicts
//! ([`VerdictIndex`]), the alerts, and the lists, rules and patterns. Commands and the explorer read
//! everything through it, and get a new one when the data grows. A [`Column`] is a value that each row has,
//! by which the `queue` is sorted and a `filter` selects.

pub mod account;
pub mod alerts;
pub mod around;
pub mod by_class;
mod case_alerts;
mod case_finding;
mod case_funds;
pub mod cases;
mod column;
mod column_names;
mod column_values;
mod crowd;
pub mod diagram;
pub mod disagreement;
pub mod drift;
pub mod entities;
pub mod export;
pub mod filter;
pub mod folds;
pub mod funds;
mod holders;
mod investigation;
pub mod ledger_item;
pub mod missed;
pub mod name_columns;
pub mod named_items;
mod open_alerts;
pub mod policy;
pub mod queue;
pub mod related;
pub mod report;
mod ring_search;
pub mod rings;
mod scoring;
pub mod search;
pub mod shared_values;
pub mod signals;
pub mod stake;
pub mod trace;
pub mod trees;
mod verdict_index;
pub mod why;

pub use case_finding::FindingEvidence;
pub use column::{Column, ColumnType, Value};
pub use investigation::Investigation;
pub use scoring::{ScoreSource, Scoring};
pub use verdict_index::VerdictIndex;
