//! Lines and pictures that more than one view shows.
//!
//! `reasons`, `trace`, `money` and `things` each turn a result of `investigate` into lines, and the two pictures draw one.
//! `entry` is such a line
//! together with what Enter on it opens, and `guides` draws the branches of a tree.

pub mod accounts_picture;
pub mod entry;
pub mod guides;
pub mod money;
pub mod picture;
pub mod reasons;
pub mod things;
pub mod trace;
