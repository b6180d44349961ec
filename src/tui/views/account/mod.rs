//! The sheet of one entity of a ledger: an account, a device, a card or any other.
//!
//! [`AccountView`] owns the entity on show and the way back to earlier ones. `overview` draws its totals and
//! timeline, `statement` its transfers, and `tables` its counterparties and the entities that go with it.

mod overview;
mod statement;
mod tables;
mod view;

pub use tables::standing;
pub use view::AccountView;
