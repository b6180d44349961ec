//! How good a ranking and a threshold are.
//!
//! A [`Ranking`] sorts labelled rows by score once, and gives AUPRC, AUROC and a [`Confusion`] matrix at any
//! threshold. [`Quality`] gathers all figures at one threshold, and [`Workload`] adds what a team would see: alerts a
//! day and money caught. [`Savings`] sets that money against the cost of the reviews, and `bootstrap` gives the interval
//! of the difference between two rankings.

mod bootstrap;
mod confusion;
mod quality;
mod ranking;
mod savings;
mod workload;

pub use bootstrap::{PairedRow, auprc_difference_interval};
pub use confusion::{ClassQuality, Confusion};
pub use quality::{Intervals, Quality, by_period, quality};
pub use ranking::{Ranking, threshold_for_top};
pub use savings::{CountedRow, Savings, money_by_rank};
pub use workload::{OperatingPoint, Workload};
