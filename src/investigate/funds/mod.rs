//! Where money came to rest, or where it came from.
//!
//! A [`FundsRequest`] marks some transfers. `bookkeeping` takes the ledger in order, and has each account pay out of what it
//! holds. The result is [`Funds`] for each currency: what rests where, and what went along each link. Each lot of
//! money carries its route, which `routes` keeps. `tree` lays the links out as branches, with each account's own under the
//! link that brought it most. `service` says whose an account is, and a [`Destination`] totals the wallets of one service.

mod bookkeeping;
mod destination;
mod holdings;
mod outcome;
mod request;
mod routes;
mod service;
mod tree;

pub use bookkeeping::follow;
pub use destination::Destination;
pub use outcome::{Funds, Hop, Link, RestingPlace};
pub use request::{FundsRequest, ledger_of, parse_ends};
pub use service::Service;
pub use tree::Branch;
