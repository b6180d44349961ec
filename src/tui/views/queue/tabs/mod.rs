//! The tabs of the details.

mod case;
mod data;
mod history;
mod links;
mod parties;
mod summary;
mod trace;

pub use case::CaseTab;
pub use data::{SUBSCORES, data};
pub use history::history;
pub use links::links;
pub use trace::TraceTab;
