//! Histograms of the score, the subscores and every feature, by class.

mod bars;
mod view;

pub use view::ScoresView;
