//! The runs, side by side.
//!
//! [`ModelsView`] owns the chosen run and the threshold. `table` lists the runs, `figures` and `charts` show the
//! chosen one's quality, and `drift` shows how far the data has moved from what the model in use learned.
//! `shared_rows` compares it with another run, and `savings` shows what it saves where a review has a cost.
//! `disputes` takes their place, with the rows on which two runs disagree most.

mod charts;
mod choice;
mod disputes;
mod drift;
mod figures;
mod savings;
mod shared_rows;
mod table;
mod view;

pub use view::ModelsView;
