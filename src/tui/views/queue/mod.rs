//! The queue: the alerts that wait, and the details of the selected one.
//!
//! `rows` knows what is listed and where the cursor is, `columns` and `table` draw that, and `details` is the pane
//! beside it.

mod columns;
mod details;
mod rows;
mod table;
mod tabs;
mod view;

pub use view::QueueView;
