//! How the classes differ.
//!
//! `groups` sorts the rows into [`Class`]es. A [`Histogram`] counts them in the [`Bins`] of one column, and a
//! [`Scatter`] in those of two. [`Separation`] ranks columns by how well they tell the classes apart, and `trees`
//! measures and samples each class's BFS trees.

mod bins;
mod groups;
mod histogram;
mod scatter;
mod separation;
pub mod trees;

pub use bins::Bins;
pub use groups::{Class, Rows};
pub use histogram::{ClassHistogram, Histogram};
pub use scatter::Scatter;
pub use separation::Separation;
