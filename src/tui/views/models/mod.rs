//! Runs side by side, the threshold, and how far the data has drifted from the model in use.

mod charts;
mod choice;
mod drift;
mod figures;
mod table;
mod view;

pub use view::ModelsView;
