//! What raises alerts beside the model: lists, rules and patterns.
//!
//! [`ListHits`] are the listed accounts, entities and names that the data has, [`RuleHits`] the rows that pass one rule, and [`Patterns`] the
//! findings with the rows that belong to each. [`Signals`] holds all three, and knows why each row is raised.

mod causes;
mod listed_entities;
mod listed_names;
mod lists;
mod patterns;
mod rule_hits;
mod rules;
mod services;

pub use causes::Signals;
pub use listed_entities::Form;
pub use listed_names::{NameHit, OWN_ID, screened_columns};
pub use lists::{ListHit, ListHits, ListSummary, listed_form};
pub use patterns::Patterns;
pub use rule_hits::RuleHits;
pub use rules::{Replay, parse_rule, rule_problem};
pub use services::{Suggestion, looks_like_service, suggest_services};
