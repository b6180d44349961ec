//! Reports as self-contained HTML pages. The templates escape all that they are given.
//!
//! [`write`] reports on one row, and [`write_case`] on a case. `case_facts` gathers a case's figures and `summary`
//! puts them into sentences. `pictures` makes the SVG, and `provenance` says which data, model and lists
//! were used.

mod case;
mod case_facts;
mod pictures;
mod provenance;
mod row;
mod summary;
mod table;

pub use case::write_case;
pub use row::write;
