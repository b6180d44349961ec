//! The runs, side by side.
//!
//! [`ModelsView`] owns the chosen run and the threshold. `table` lists the runs, `figures` and `charts` show the
//! chosen one's quality, and `drift` shows how far the data has moved from what the model in use learned.

mod charts;
mod choice;
mod drift;
mod figures;
mod table;
mod view;

pub use view::ModelsView;
