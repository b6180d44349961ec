//! Reads users' files and databases into a [`Ledger`](crate::data::Ledger) or a graph. It computes no feature,
//! except those that describe a Bitcoin transaction's own inputs and outputs.
//!
//! Nothing is read without a [`Mapping`], and a table meets its mapping in three steps:
//!
//! 1. `propose` fills in what the mapping leaves open, from a sample, and gathers its doubts as [`Questions`].
//! 2. `convert` gives any batch of rows its meaning. It never guesses.
//! 3. `check` holds the result against the data.
//!
//! Below those, `folders` and `source` find the files, `sheet` turns each into Arrow batches, a `Table` joins those
//! into columns, and `cells` parses single values. Above them, `open` hands the tables to the reader that fits:
//! `ledger`, `node_graph`, `bitcoin`, `elliptic` or `matlab`. A ledger's rows enter its `record`, and `changes` reads
//! only what differs from that.

mod bitcoin;
mod cells;
pub mod changes;
mod check;
mod column;
mod convert;
pub mod database;
pub mod demo;
mod elliptic;
mod extent;
pub mod fetch;
mod folders;
mod ledger;
mod links;
mod looks;
pub mod mapping;
mod matfile;
mod matlab;
pub mod names;
mod node_graph;
mod nodes;
mod notes;
mod open;
mod options;
mod parquet_table;
mod party_ids;
mod propose;
pub mod record;
pub mod served;
mod setting;
mod sheet;
pub mod side_files;
mod signatures;
mod source;
mod table;
pub mod watchlist;

pub use cells::is_missing;
pub use cells::times::{SPREADSHEET_EPOCH, parse_moment};
pub use convert::FEES;
pub use extent::Extent;
pub use folders::{WORKSPACE_SETTINGS, files_under, may_hold_data, passed_over};
pub use ledger::ColumnPreview;
pub use mapping::Mapping;
pub use open::{Contents, GivenRows, has_ledger_of, read, read_database, read_piece, read_rows};
pub use options::ReadOptions;
pub use parquet_table::{DeltaLayout, parquet_files};
pub use setting::{Edits, NONE, OWN, Question, Questions, Setting, parse_word, word};
pub use source::LINE_WAIT;
