//! Numbers and users' text, made fit for people to read.
//!
//! `figures` formats counts, amounts and shares. `inert` keeps users' text from acting as a terminal escape or a
//! spreadsheet formula, and `cards` hides card numbers. `width` cuts and pads by display width, and [`ShortIds`] shortens long ids while keeping them
//! distinct.

pub mod box_plot;
mod cards;
mod figures;
mod inert;
mod short_ids;
mod width;

pub use cards::mask_cards;
pub use figures::{
    amount, clock, count, counted, enumerate, figure, fine_score, fitted_amount, interval, money, number,
    percent, rounded_sum, score_text, share, threshold_text, tidy,
};
pub use inert::{
    InertHtml, inert, inert_cell, null_if_empty, printable, shell_word, write_json, write_json_line,
};
pub use short_ids::ShortIds;
pub use width::{cut, cut_middle, pad, start_of};
