//! What the commands and the explorer both do: open data with its scores, train, choose the model in use,
//! record verdicts, and export. Typed requests go in, and typed results come out.

mod models;
mod open;
mod training;
mod verdicts;

pub use models::{NO_RUN, export_model, use_run};
pub use open::{ScoreRequest, investigate, lend_schema, scoring_for};
pub use training::{TrainRequest, train};
pub use verdicts::{Change, VerdictRecorder, attach_verdicts, take_verdicts};
