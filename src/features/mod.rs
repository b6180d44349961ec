//! From what was known at a time to a row of numbers.
//!
//! A [`FeatureSpec`] says which numbers a model wants, and is stored with it. [`Inputs`] are those numbers for
//! one data set. A transfer's come from `history`, a fold over earlier rows; an account's from `accounts`; and
//! what any node takes from the graph from `structure` and `neighbours`. `views` makes a ledger's accounts or
//! transfers into a graph, and `as_of` and `snapshots` turn its clock back. [`RunningInputs`] and
//! [`RunningView`] keep their state, to go on with a ledger that changes. `patterns` finds shapes of laundering, and
//! `sentences` has the words for entities, units and statistics.

mod account_view;
mod accounts;
mod as_of;
mod changes;
pub mod entities;
pub mod history;
mod inputs;
mod links;
pub mod neighbours;
pub mod patterns;
mod profile;
mod rows;
mod running;
mod running_view;
mod seen;
pub mod sentences;
pub mod side_columns;
pub mod signs;
mod snapshots;
mod spec;
pub mod structure;
mod structure_feature;
mod transfer_view;
mod views;

pub use account_view::updated as updated_accounts;
pub use as_of::as_of;
pub use inputs::{Inputs, check_fit};
pub use links::{ENTITY_LINKS, LinkRule, MONEY_LINKS};
pub use profile::{Distribution, Profile};
pub use running::{RECENT_ROWS, RunningInputs};
pub use running_view::RunningView;
pub use seen::Seen;
pub use snapshots::at_label_dates;
pub use spec::{Feature, FeatureSpec, LabelTiming, MOST_AGGREGATED, Neighbourhood, RowMeaning, SubscoreSet};
pub use structure_feature::{StructureFeature, Vicinity};
pub use transfer_view::DerivedParts;
pub use views::{complete, view_of_transfers};

use crate::statistics::narrow;

/// A ratio with nothing to divide by is a missing value.
#[inline]
fn stored(value: f64) -> f32 {
    if value.is_finite() { narrow(value) } else { f32::NAN }
}

/// At most two significant digits, as in 500 or 0.25.
fn is_round(amount: f64) -> bool {
    let scaled = amount.abs() / 10f64.powf(amount.abs().log10().floor() - 1.0);
    (scaled - scaled.round()).abs() < 1e-9
}
