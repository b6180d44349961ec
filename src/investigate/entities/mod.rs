//! The devices, cards, mailboxes and the like that a ledger's transfers name, as an analyst meets them.
//!
//! `kinds` says which kinds there are and what they are called, and `sharing` how widely their values are shared.
//! A [`Found`] is one entity, with its transfers, and a [`Profile`] is what its sheet shows.

mod found;
mod kinds;
mod profile;
mod sharing;

pub use found::{Companions, Found, filter_for, filter_for_account, find, values_like};
pub use kinds::{Derivation, EntityKinds, Kind, entity_named};
pub use profile::Profile;
pub use sharing::{Holders, Spread, is_personal};
