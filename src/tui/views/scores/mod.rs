//! How the classes differ, on four pages.
//!
//! [`ScoresView`] owns the pages and the `choice` of a column and of rows. `histogram_page` draws that column with
//! `bars`, and `scatter_page` draws it against another with `dots`. `shapes_page` measures each class's BFS trees, and
//! `trees_page` draws some of them, each as a `sketch`. `legend` has what several of them write.

mod bars;
mod choice;
mod dots;
mod histogram_page;
mod legend;
mod scatter_page;
mod shapes_page;
mod sketch;
mod trees_page;
mod view;

pub use view::ScoresView;
