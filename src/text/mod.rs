//! Numbers and users' text, made fit for people to read.

pub mod box_plot;
mod figures;
mod inert;
mod width;

pub use figures::{amount, clock, count, counted, figure, interval, number, percent, score_text};
pub use inert::{inert_cell, printable, write_json};
pub use width::{cut, cut_middle, pad};
