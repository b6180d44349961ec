//! The tabs of the pane beside the queue.
//!
//! [`MainTab`] says who paid whom and why the row was flagged, and [`TraceTab`] shows its paths to known fraud; both
//! keep results that are computed in the background. `links`, `data` and `history` only draw: the neighbours,
//! the row's values, and its verdicts and alerts.

mod data;
mod history;
mod links;
mod main_tab;
mod parties;
mod summary;
mod trace;

pub use data::{SUBSCORES, data};
pub use history::history;
pub use links::links;
pub use main_tab::MainTab;
pub use trace::TraceTab;
