//! txlens finds and investigates fraud in transaction graphs.
//!
//! Imports point one way: `cli`, `tui` and `server`, `session` and `cluster`, `investigate`, `train`, `workspace`, `model`, `features`,
//! `read`, `data`, `graph`, and last the helpers that they share.

#![deny(unsafe_code)]

pub mod array;
pub mod atomic_file;
pub mod cli;
pub mod cluster;
pub mod data;
pub mod deferred;
pub mod features;
pub mod graph;
mod groups;
mod index;
pub mod investigate;
pub mod memory;
pub mod model;
mod name_matching;
mod permissions;
pub mod progress;
pub mod read;
mod server;
pub mod session;
mod sqlite;
pub mod statistics;
pub mod text;
pub mod train;
pub mod tui;
pub mod workspace;
