//! The graph as an analyst means it. On a ledger its nodes are the entities: accounts, cards, devices and the like.
//!
//! A [`GraphReader`] gives each [`Thing`] its links, the most telling first (`links`), and what is known of it
//! (`tally`). `index` finds an entity's transfers. From these, `growth` makes the [`Neighbourhood`] of one thing, and
//! `connection` that between two. `summary` puts both into words, and `picture` lays them out.

mod connection;
mod filter;
mod growth;
mod index;
mod links;
mod picture;
mod reader;
mod summary;
mod tally;

pub use filter::{GraphFilter, parse_period};
pub use growth::{Branch, Content, Growth, Neighbourhood, Side};
pub use index::{DrawnKind, EntityIndex};
pub use links::Way;
pub use reader::{GraphReader, Thing};
pub use summary::{LinkSummary, Summary};
pub use tally::Tally;
