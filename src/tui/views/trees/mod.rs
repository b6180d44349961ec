//! BFS trees as pictures.
//!
//! [`TreesView`] shows a gallery of trees around random fraud and honest nodes, and two trees side by side. `sketch`
//! draws one tree into a small area.

mod sketch;
mod view;

pub use view::TreesView;
