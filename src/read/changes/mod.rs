//! Reads only what has changed in a ledger.
//!
//! The source gives the rows that may have changed, in `restated`. `compare` matches those with the ledger's, and makes
//! a [`Change`](super::record::Change) of the record. A [`Patch`] applies changes to the ledger, whoever has made them.
//! An error here means only that the whole source must be read: a row was removed, or something needs saying or settling.

mod compare;
mod known_ids;
mod patch;
mod restated;

pub use self::compare::{ListedLabels, compare};
pub use self::known_ids::KnownIds;
pub use self::patch::Patch;
pub(super) use self::restated::convert_recorded;
pub use self::restated::{ChangedSource, Restated, without_files};
