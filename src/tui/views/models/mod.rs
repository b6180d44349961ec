//! The runs, side by side.
//!
//! [`ModelsView`] owns the chosen run and the threshold. `table` lists the runs, `figures` and `charts` show the
//! chosen one's quality, and `drift` shows how far the data has moved from what the model in use learned.
//! `disputes` takes their place, with the rows on which two runs disagree most.

mod charts;
mod choice;
mod disputes;
mod drift;
mod figures;
mod table;
mod view;

pub use view::ModelsView;
