//! From an alert to a case.

mod case_money;
mod cases;
mod chains;
mod entities;
mod entity_verdicts;
mod funds;
mod money;
mod names;
mod patterns;
mod reasons;
mod rings;
mod screening;
mod sentences;
