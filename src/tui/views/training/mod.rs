//! Starting and watching a run.
//!
//! [`TrainingView`] joins two parts: `form` holds the settings of the next run, and `live` draws the progress and
//! curves of the current one. [`training_status`] is the short form of that, for the hint bar.

mod form;
mod live;
mod view;

pub use live::training_status;
pub use view::TrainingView;
