//! The selection's neighbourhood.
//!
//! [`GraphView`] has two panes and the focus between them. `tree_pane` is a BFS tree that expands and collapses, with
//! its text in `tree_lines`. `flow_pane` draws the nearest hops on both sides as a diagram.

mod flow_pane;
mod tree_lines;
mod tree_pane;
mod view;

pub use view::GraphView;
