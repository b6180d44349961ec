//! The views. Each is a [`component::Component`], and [`Views`] holds one of each. `parts` has what several draw.

mod account;
mod all;
mod cases;
mod component;
mod funds;
mod graph;
mod models;
pub mod parts;
mod patterns;
mod queue;
mod scores;
mod screening;
mod training;

pub use account::standing;
pub use all::Views;
pub use training::training_status;
