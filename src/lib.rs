//! txlens finds and investigates fraud in transaction graphs.
//!
//! Imports point one way: `cli`, `tui`, `investigate`, `train`, `workspace`, `model`, `data`, `graph`,
//! and last the helpers that they share.

#![deny(unsafe_code)]

pub mod array;
pub mod atomic_file;
pub mod cli;
pub mod data;
pub mod graph;
pub mod investigate;
pub mod memory;
pub mod model;
pub mod progress;
pub mod statistics;
pub mod text;
pub mod train;
pub mod tui;
pub mod workspace;
