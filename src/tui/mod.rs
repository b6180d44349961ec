//! The explorer.
//!
//! A key becomes an `Action` by the table in `keys`. The `app` hands it to the view or overlay that has the focus.
//! That is a component: it owns its state, sees the rest through a `Context`, and answers with a `Message`, which the
//! app carries out. Drawing starts no work. Whatever could take longer than a frame is a `jobs::Derived` value,
//! asked for in a component's `update`. `feed` follows the data, and `runs` the workspace.

mod action;
mod app;
mod clipboard;
mod context;
mod cursor;
mod editor;
mod event_loop;
mod explorer;
mod feed;
mod jobs;
pub mod keys;
mod launch;
mod message;
mod opening;
mod overlays;
mod runs;
mod selection;
mod terminal;
mod theme;
mod views;
mod watchdog;
mod widgets;

pub use action::{Action, Axis, Motion, Scope, ScoresPage, View};
pub use editor::CaseText;
pub use event_loop::run;
pub use explorer::Explorer;
pub use launch::{LaunchOptions, Target};
pub use overlays::glossary::markdown as glossary_markdown;
pub use terminal::abandon_screen;
pub use theme::{Palette, Theme};
