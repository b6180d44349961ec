//! The patterns of laundering.
//!
//! [`PatternsView`] lists the ledger's findings, the most unusual first, and owns the cursor and the choice of kind.
//! `picture` draws the accounts and transfers of the chosen finding.

mod picture;
mod view;

pub use view::PatternsView;
