//! The selection's neighbourhood.
//!
//! [`GraphView`] has a BFS tree and a drawing, and `focus` says what both are about. On a ledger the tree is
//! `entity_tree`. On a graph it is `tree_pane`, with its text in `tree_lines`. `picture_pane` has the drawing.

mod entity_tree;
mod focus;
mod picture_pane;
mod tree_lines;
mod tree_pane;
mod view;

pub use view::GraphView;
