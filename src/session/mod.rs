//! What the commands and the explorer both do: open data with its scores, follow it as it changes, train, choose the
//! model in use, record verdicts, and export. Typed requests go in, and typed results come out.

mod alerts;
mod export;
mod live;
mod models;
mod open;
mod sources;
mod trainer;
mod training;
mod verdicts;

pub use export::{Export, export};
pub use live::{Live, Renumbering, Update};
pub use models::{NO_RUN, export_model, use_run};
pub use open::{ScoreRequest, Unscored, can_train, investigate, lend_schema, scoring_for};
pub use sources::{GrowingDemo, recent_data, settings_for};
pub use trainer::{TRAINER_COMMAND, TrainerJob, TrainerReport, start_trainer};
pub use training::{TrainRequest, train};
pub use verdicts::{Change, VerdictRecorder, attach_verdicts, snooze_until, take_verdicts};
