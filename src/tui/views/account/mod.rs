//! One account of a ledger, whichever of accounts and transfers is scored.

mod overview;
mod tables;
mod view;

pub use view::AccountView;
