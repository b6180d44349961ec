//! What all views draw with.
//!
//! A [`Canvas`] is an area of the frame with the theme at hand, and draws panels and lines in it. `marks` has bars
//! and sparklines, `chart` line charts, and `activity` an account's transfers over time. A [`Drawing`] is a diagram in
//! box-drawing characters, whose links `gutter` routes. None of them holds state.

pub mod activity;
mod canvas;
pub mod chart;
mod drawing;
mod gutter;
mod marks;

pub use canvas::{Canvas, centred, note_lines, paragraph, row, wrap};
pub use drawing::Drawing;
pub use marks::{bar, columns, gauge, sparkline};
