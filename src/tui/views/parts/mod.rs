//! Lines and pictures that more than one view shows.
//!
//! `reasons`, `trace`, `money` and `flow` each turn a result of `investigate` into lines. `entry` is such a line
//! together with what Enter on it opens, and `guides` draws the branches of a tree.

pub mod entry;
pub mod flow;
pub mod guides;
pub mod money;
pub mod reasons;
pub mod trace;
