//! The members of a ring, a fold or the marked rows, shown before one verdict or one case covers them all.
//!
//! `list` knows which rows are offered and which are ticked, and `lines` draws them.

mod lines;
mod list;

pub use list::{MemberList, Purpose};
