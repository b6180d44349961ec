//! The HTTP front, on axum. It only checks requests, and passes them to a [`Gate`](crate::session::serving::Gate).
//!
//! `routes` has the four endpoints, `access` says who may call them, `metrics` counts what they answer, and `connections`
//! accepts callers until it is told to stop.

mod access;
mod connections;
mod metrics;
mod routes;

pub use access::Access;
pub use connections::Server;
