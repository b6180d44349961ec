//! Boosted trees and a random forest.
//!
//! A [`TreeLearner`] cuts its table into bins once, and each step has `builder` grow a tree from histograms of a sample of the
//! rows. A tree is a list of `TreeNode`s. A [`TreeEnsemble`] turns stored trees into scores, many rows at a time (`tiles`), and
//! [`Shap`] says what each column has added.

mod binning;
mod builder;
mod design;
mod histogram;
mod importance;
mod learner;
mod node;
mod settings;
mod shap;
mod tiles;

pub use design::{TreeEnsemble, compile};
pub use importance::importance;
pub use learner::TreeLearner;
pub use shap::Shap;
pub use tiles::Router;
