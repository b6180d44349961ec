//! One reader for each format, all yielding the same [`Dataset`].
//!
//! `source` finds the files, `sheet` turns them into rows, `cells` gives cells their meaning, and
//! `layout` hands them to the reader that fits: `elliptic`, `matlab`, `tables` or `ledger`.

mod attributes;
mod categories;
mod cells;
mod columns;
mod dataset;
pub mod demo;
mod elliptic;
pub mod fetch;
mod id_index;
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
mod timeline;
mod transfers;

pub use columns::{Matrix, Strings, TextColumn};
pub use dataset::{Dataset, Entity, Label, Note, Part, Relation};
pub use id_index::{IdIndex, canonical_id};
pub use layout::read;
pub use options::{Choice, Question, ReadOptions, Setting};
pub use source::files_under;
pub use timeline::Timeline;
pub use transfers::{Clock, Transfers};
