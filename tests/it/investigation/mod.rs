//! From an alert to a case.

mod cases;
mod funds;
mod patterns;
mod reasons;
mod screening;
