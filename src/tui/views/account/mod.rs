//! One account of a ledger, whichever of accounts and transfers is scored.
//!
//! [`AccountView`] owns the account on show and the way back to earlier ones. `overview` draws its totals and
//! timeline, and `tables` its statement and counterparties.

mod overview;
mod tables;
mod view;

pub use view::AccountView;
