//! The screens before the data is open.
//!
//! `start` offers the demos and recent data, and `picker` browses files. `load` reads the choice in the background.
//! It may end in a `question` that the files leave open, or in `roles`, where the user confirms a new ledger's
//! column roles.

mod label_delay;
pub mod load;
mod picker;
pub mod question;
pub mod roles;
pub mod start;
