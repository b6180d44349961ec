//! The selection's neighbourhood: as a BFS tree, and drawn as a flow.

mod flow_pane;
mod tree_lines;
mod tree_pane;
mod view;

pub use view::GraphView;
