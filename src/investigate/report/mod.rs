//! Reports as self-contained HTML pages: on one row, and on a case. The templates escape all that they are given.

mod case;
mod case_facts;
mod drawing;
mod pictures;
mod provenance;
mod row;
mod summary;
mod table;

pub use case::write_case;
pub use row::write;
