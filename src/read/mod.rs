//! Reads users' files into a [`Ledger`](crate::data::Ledger) or a graph. It computes no feature.
//!
//! `source` finds the files, `sheet` turns them into rows, `cells` gives cells their meaning, and
//! `layout` hands them to the reader that fits: `elliptic`, `matlab`, `tables` or `ledger`.

mod attributes;
mod cells;
pub mod demo;
mod elliptic;
pub mod fetch;
mod label_times;
mod layout;
mod ledger;
mod links;
mod matfile;
mod matlab;
mod options;
mod reader;
mod roles;
mod sheet;
pub mod side_files;
mod source;
mod table;
mod tables;

pub use cells::times::parse_moment;
pub use layout::{Contents, read};
pub use options::{Choice, Question, ReadOptions, Setting};
pub use source::files_under;
