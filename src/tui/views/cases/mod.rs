//! The cases, and the items, alerts and notes of the chosen one.

mod lines;
mod view;

pub use view::CasesView;
