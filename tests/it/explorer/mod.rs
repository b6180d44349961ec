//! The whole explorer, driven by keys and clicks, on a screen in memory.

pub mod driver;
mod graph;
mod inbox;
mod live;
mod research;
mod snapshots;
mod views;
