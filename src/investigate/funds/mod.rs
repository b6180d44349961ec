//! Where money came to rest, or where it came from.
//!
//! A [`FundsRequest`] marks some transfers. `bookkeeping` takes the ledger in order, and has each account pay out of what it
//! holds. The result is [`Funds`] for each currency: what rests where, and what went along each link. Each lot of
//! money carries its route, which `routes` keeps. `tree` lays the links out as branches, with each account's own under the
//! link that brought it most.

mod bookkeeping;
mod holdings;
mod outcome;
mod request;
mod routes;
mod tree;

pub use bookkeeping::follow;
pub use outcome::{Funds, Link, RestingPlace};
pub use request::{FundsRequest, FundsStart, ledger_of};
pub use tree::Branch;
