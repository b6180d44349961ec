//! What the commands and the explorer both do. Typed requests go in, and typed results come out.
//!
//! [`investigate`] gives opened data the scores that a [`ScoreRequest`] names. [`LiveSession`] keeps that up to date as the
//! data changes, and reports each [`LiveUpdate`]. [`train`] runs a [`TrainRequest`], and [`start_trainer`] does so in a
//! child process. A [`VerdictRecorder`] saves verdicts and undoes them. The other functions change lists, rules and
//! cases, and `export` results.

mod alerts;
mod backtest;
mod cases;
mod export;
mod feature_file;
mod grounds;
mod history;
mod live;
mod models;
mod open;
mod pattern_refresh;
mod policy;
mod renumbering;
mod screening;
pub mod serving;
mod signals;
mod sources;
mod trainer;
mod training;
mod verdicts;

pub use alerts::draw_sample;
pub use backtest::{BacktestRequest, backtest};
pub use cases::change_case;
pub use export::{Export, export, refuse_overwrite};
pub use feature_file::{FeatureFormat, write_features};
pub use grounds::{BRIEFLY, keep_grounds_of_run};
pub use history::history;
pub use live::{LiveSession, LiveUpdate};
pub use models::{NO_RUN, check_servable, export_model, use_run};
pub use open::{
    ScoreFallback, ScoreRequest, can_train, check_lent_mapping, investigate, lend_mapping, scoring_for,
    with_columns_of_model,
};
pub use policy::{PolicyChange, change_policy, log_overrides, override_policy};
pub use renumbering::Renumbering;
pub use screening::{NewList, add_list, add_rule, lies_in_data, remove_list, remove_rule};
pub use signals::find_patterns;
pub use sources::{GrowingDemo, recent_data, settings_for};
pub use trainer::{TRAINER_COMMAND, TrainerJob, TrainerReport, start_trainer};
pub use training::{TrainRequest, train};
pub use verdicts::{
    Undone, VerdictChange, VerdictRecorder, attach_verdicts, snooze_until, take_verdicts, why_without_effect,
};
