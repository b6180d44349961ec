//! From an alert to a case.

mod cases;
mod chains;
mod entities;
mod funds;
mod money;
mod patterns;
mod reasons;
mod screening;
mod sentences;
