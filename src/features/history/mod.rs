//! A transfer's features, as one streaming fold over the rows before it and the labels known by then.
//!
//! A [`TransferFeature`] says what is wanted, and `catalogue` which ones a new model gets. The [`HistoryState`] takes transfers in
//! blocks. `keys` gives each its slots, an `EventFeed` lists the transfers or labels that are due, and a `Schedule` puts both in order.
//! Each `Lane` of a `Track` then keeps one running number for each key, which a transfer reads before it joins it, so nothing later can
//! enter. A `formula` makes a feature from those numbers, and `wiring` finds the lanes that the formulas need.
//! `entity_labels` adds the verdicts on entities to them.
//! `undo` keeps checkpoints from which the latest blocks are folded again, and `stored` is the state on disk.

pub mod catalogue;
mod entity_labels;
mod feature;
mod feed;
mod formula;
mod keys;
mod label_stream;
mod lane;
mod marks;
mod schedule;
mod state;
mod stored;
#[cfg(test)]
mod tests;
mod track;
mod undo;
mod wiring;

use crate::data::{Dataset, Entity};

pub use catalogue::overview;
pub use entity_labels::JudgedEntities;
pub use feature::{HistoryFeature, Mark, Orientation, Series, Statistic, TransferFeature, Window};
pub use marks::RISK_WITHOUT_LABELS;
pub use state::HistoryState;
pub use stored::StoredHistory;

/// The transfers that should go through a fold at a time. The lanes' cells for so many stay in a core's own cache.
pub const BLOCK: usize = 1024;

/// Whether a model of this data could have a feature of this name.
pub fn names_a_feature(data: &Dataset, name: &str) -> bool {
    let of_entities = ["same_", "sender_same_", "sender_sent_distinct_", "sender_sent_share_of_"];
    let columns = data.texts.iter().map(|text| &text.name).chain(data.features.names.iter());
    let names_a_column = |rest: &str| columns.clone().any(|column| rest.starts_with(column));
    let of_parties = [
        catalogue::of_parties(),
        catalogue::of_counterparties(),
        catalogue::of_risks(),
        catalogue::of_declines(&Entity::sender()),
    ];
    of_parties.iter().flatten().chain([&TransferFeature::Cents]).any(|feature| feature.name() == name)
        || of_entities.iter().filter_map(|start| name.strip_prefix(start)).any(names_a_column)
}
