//! BFS trees as pictures: a gallery of fraud and honest ones, and two side by side.

mod sketch;
mod view;

pub use view::TreesView;
