//! Where the money of an account or a transfer came to rest: as a flow whose branches open, and as a table.

mod lines;
mod view;

pub use view::FundsView;
