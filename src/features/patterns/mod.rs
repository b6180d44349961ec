//! Patterns of laundering, found in a ledger without any label.
//!
//! A `TransferIndex` lists the transfers by both parties. Each kind of pattern has a file that proposes
//! [`Finding`]s, with their surprise: the negative logarithm of how likely they are to arise by chance in
//! this ledger (`chance`). [`find`] ranks them and drops those that another explains. A [`PatternFeature`]
//! runs the same searches from one transfer backwards, and so sees only what was complete by then.

mod bursts;
mod chance;
mod cycles;
mod edges;
mod fans;
mod feature;
mod finding;
mod pass_through;
mod peel_chains;
mod scatter_gather;
mod search;
mod settings;
mod structuring;

pub use feature::{PatternFeature, PatternMeasure};
pub use finding::{Finding, PatternKind};
pub use search::{Findings, WINDOW_IN_DAYS, day_of, find, searched};
pub use settings::PatternSettings;
