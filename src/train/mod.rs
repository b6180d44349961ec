//! Splits, the training loop and metrics.
//!
//! `prepare` checks a job and makes the `plan` for its size, and [`execute`] runs it. A run takes a
//! [`Split`](split::Split), and `spec` chooses the features. `examples` holds the rows that are learned from, as they
//! looked at their time. `fit` trains and calibrates a model on them, and then fits it again on the rows that were held
//! out. `threshold` says from which score rows are flagged, and `comparison` whether the run may replace the model
//! in use. A [`Scorer`] applies stored models.

mod blend;
mod checkpoints;
pub mod comparison;
mod customer_search;
mod entity_features;
mod examples;
mod fit;
mod held_out;
mod label_dates;
pub mod leaks;
mod log;
mod longer_delay;
pub mod metrics;
pub mod overview;
mod periods;
pub mod personal_values;
mod plan;
mod prepare;
mod row_features;
mod rows;
mod run;
mod sample;
mod scorer;
mod selection;
mod spec;
pub mod split;
mod steps;
mod threshold;
mod unlike;
mod without_labels;
mod young_rows;

pub use log::Observer;
pub use prepare::prepare;
pub use run::execute;
pub use sample::{fit_sample, spec_for_sample};
pub use scorer::{ModelSource, Scorer, TryOnce, follow_roles};
pub use threshold::threshold_for_budget;
pub use without_labels::model_without_labels;
