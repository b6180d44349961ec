//! What lies over a view and takes all keys.
//!
//! Each is an [`Overlay`]: `prompt` is a line to type, `menu` a list to choose from, `search` finds an id, `confirm`
//! asks a question, `members` shows the rows that a verdict is to cover, and `page` shows text such as the `glossary`. An overlay answers a key with an [`OverlayResult`], which
//! tells the app whether to close it and what to do.

pub mod confirm;
pub mod field;
pub mod glossary;
pub mod members;
pub mod menu;
mod overlay;
pub mod page;
pub mod prompt;
pub mod search;

pub use overlay::{Overlay, OverlayResult};
