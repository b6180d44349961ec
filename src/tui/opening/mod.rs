//! The screens before the data is open: the choice of data, a question that the files leave open, and a new
//! ledger's schema.

pub mod load;
mod picker;
pub mod question;
pub mod schema;
pub mod start;
