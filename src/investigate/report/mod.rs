//! Reports as self-contained HTML pages. The templates escape all that they are given.
//!
//! `write` reports on one row. [`write_case`], [`write_for_service`], [`write_model`] and [`write_period`] each fill in one `page`.
//! `case_facts` and `period_facts` gather the figures. `narrative` puts a case's into sentences, and `funds_tables` into tables.
//! `pictures` makes the SVG, and `provenance` says which data, model and lists
//! were used.

mod case;
mod case_facts;
mod closing;
mod flow;
mod for_service;
mod funds_tables;
mod model;
mod narrative;
mod page;
mod period;
mod period_facts;
mod pictures;
mod provenance;
mod row;
mod table;

pub use case::write_case;
pub use case_facts::CaseFacts;
pub use for_service::write_for_service;
pub use model::write_model;
pub use narrative::narrative_of;
pub use period::write_period;
pub use row::write;
