//! The ledger's findings, the most unusual first, and a drawing of the chosen one.

mod picture;
mod view;

pub use view::PatternsView;
