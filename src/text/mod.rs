//! Numbers and users' text, made fit for people to read.

pub mod box_plot;
mod figures;
mod inert;
mod short_ids;
mod width;

pub use figures::{
    amount, clock, count, counted, figure, fine_score, fitted_amount, interval, money, number, percent,
    score_text, share, tidy,
};
pub use inert::{inert_cell, printable, write_json, write_json_line};
pub use short_ids::ShortIds;
pub use width::{cut, cut_middle, pad, start_of};
