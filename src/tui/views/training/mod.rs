//! The settings of the next run, and the curves of the current one.

mod form;
mod live;
mod view;

pub use live::training_status;
pub use view::TrainingView;
