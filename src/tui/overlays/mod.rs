//! What lies over a view and takes all keys: a line to type, a menu, a search, a question, or a page of text.

pub mod confirm;
mod field;
mod glossary;
pub mod menu;
mod overlay;
pub mod page;
pub mod prompt;
pub mod search;

pub use overlay::{Outcome, Overlay};
