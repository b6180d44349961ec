//! Distributions, by class.
//!
//! [`ScoresView`] owns the chosen column, which is the score, a subscore or a feature, and the chosen bin. `bars`
//! draws its histogram.

mod bars;
mod view;

pub use view::ScoresView;
