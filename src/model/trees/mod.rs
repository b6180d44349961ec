//! Boosted trees and a random forest.
//!
//! A [`Grower`] cuts its table into bins once, and each step has `builder` grow a tree from histograms of a sample of the
//! rows. A tree is a list of `Fork`s. A [`Design`] turns stored trees into scores, many rows at a time (`tiles`), and
//! [`Shap`] says what each column has added.

mod binning;
mod builder;
mod design;
mod fork;
mod grower;
mod histogram;
mod settings;
mod shap;
mod tiles;

pub use design::Design;
pub use grower::Grower;
pub use shap::Shap;
