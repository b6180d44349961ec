//! The cases.
//!
//! [`CasesView`] lists them, and turns keys into changes to the chosen one. `lines` draws its items, the alerts that
//! have joined it, and its notes and history.

mod lines;
mod view;

pub use view::CasesView;
