//! Reports as self-contained HTML pages. The templates escape all that they are given.
//!
//! [`write`] reports on one row. [`write_case`], [`write_model`] and [`write_period`] each fill in one `page`.
//! `case_facts` and `period_facts` gather the figures, and `summary` puts a case's into sentences.
//! `pictures` makes the SVG, and `provenance` says which data, model and lists
//! were used.

mod case;
mod case_facts;
mod model;
mod page;
mod period;
mod period_facts;
mod pictures;
mod provenance;
mod row;
mod summary;
mod table;

pub use case::write_case;
pub use model::write_model;
pub use period::write_period;
pub use row::write;
