//! What all views draw with.

pub mod activity;
mod canvas;
pub mod chart;
mod marks;

pub use canvas::{Canvas, centred, note_lines, paragraph, row, wrap};
pub use marks::{bar, columns, gauge, sparkline};
