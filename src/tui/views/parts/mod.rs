//! Lines and pictures that more than one view shows.

pub mod entry;
pub mod flow;
pub mod guides;
pub mod money;
pub mod reasons;
pub mod trace;
