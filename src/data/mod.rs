//! The types that everything else works on. Nothing here reads a file.
//!
//! A [`Ledger`] is the record of transfers between accounts, and a [`Movement`] is what one of them moved.
//! A [`Dataset`] is the graph of the rows that are scored: one that was read as such, or a view of a ledger's
//! accounts or of its transfers. [`Labels`] say which of those rows are fraud, and since when that is known.

mod account_history;
mod attributes;
pub mod categories;
mod columns;
mod content_ids;
mod dataset;
mod digests;
mod entity;
mod id_index;
mod keys;
mod label_changes;
mod labels;
mod ledger;
mod legs;
mod movement;
mod note;
mod period;
mod reorder;
mod side_tables;
mod splice;
mod strays;
mod time;
mod timeline;
mod total;

pub use account_history::{AccountHistory, AccountState};
pub use attributes::{Attributes, ColumnSource, DateColumn, NumberColumn, Withheld, WithheldFor};
pub use columns::{Matrix, Strings, StringsBuilder, TextColumn};
pub use content_ids::TransferContent;
pub use dataset::{Dataset, Relation, RowKind, Scored, SplitPart};
pub use digests::{common_prefix, mix};
pub use entity::{Entity, EntityCells, EntityValue, LARGEST_CODE, Part};
pub use id_index::{IdIndex, canonical_id, find_id};
pub use keys::{RecordId, RowKey, Whereabouts};
pub use label_changes::{LabelFact, LabelUpdate};
pub use labels::{EntityLabel, Label, LabelEvent, Labels};
pub use ledger::{AccountId, Ledger, TransferId, large_from};
pub use legs::{Leg, Legs, POOL_PREFIX};
pub use movement::{Movement, NO_ADDRESS};
pub use note::{Note, Topic};
pub use period::Period;
pub use side_tables::{KeyedTables, TextCells};
pub use splice::{Conventions, Spliced};
pub use strays::without_strays;
pub use time::{Clock, DAY, DELAY_SHARE_OF_SPAN, TimeSpan, time_order};
pub use timeline::Timeline;
pub use total::Total;
