//! The filter language of `/` and `--where`: `score > 0.9 and time >= today - 2d and not (verdict = clear or 0x12ab)`.
//!
//! `tokens` cuts the text up, `parse` makes a [`Filter`] of it, and `operands` reads what a column is compared with.
//! `parse_window` reads `count(same device_id in 1h) >= 5` and the like, and `window` computes it.

mod completion;
mod evaluate;
mod expression;
mod operands;
mod parse;
mod parse_window;
mod tokens;
mod window;

pub use completion::completions;
pub use evaluate::contains;
pub use expression::{Filter, FilterError};
pub use operands::parse_time;
pub use parse::{no_such_column, parse};
pub use tokens::quoted;
