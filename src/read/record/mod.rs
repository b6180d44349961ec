//! The record: every row that a ledger's source has supplied, with the key that it got when it entered.
//!
//! It is a snapshot and an append-only log of the changes since. A reading of the whole source is matched with both in
//! `reconcile`, and leaves a new snapshot. A reading of only what has changed appends a [`Change`]. The cells are kept
//! as they were written, so that a new mapping applies to all of them. All that is derived keeps a [`Position`].
//! `matching` is the one place that says which rows are the same.

mod cells;
mod change;
mod changed_cells;
mod comparison;
mod entry;
mod labels;
mod log;
pub mod matching;
mod missing;
mod reconcile;
mod side_tables;
mod snapshot;

pub use self::cells::stored_columns;
pub use self::change::{Change, RowEntry, RowEvent};
pub use self::entry::Entry;
pub use self::labels::kept_labels_notice;
pub use self::log::{Cursor, Head, Position, Record};
pub use self::reconcile::reconcile;
pub use self::side_tables::{RecordedSideTable, RecordedSideTables};
