//! The explorer. A key becomes an action, the action changes the state, and the state is drawn.
//! Whatever could take longer than a frame is a [`jobs::Derived`] value, computed in the background.

mod action;
mod app;
mod casework;
mod chrome;
mod cursor;
mod event_loop;
mod explorer;
mod files;
mod follower;
mod graph;
mod jobs;
pub mod keys;
mod models;
mod popup;
mod prompt;
mod queue;
mod schema;
mod scores;
mod terminal;
mod theme;
mod training;
mod undertaker;
mod update;
mod widgets;

use std::path::PathBuf;

use crate::model::device;
use crate::read::ReadOptions;
use crate::session::ScoreRequest;
use crate::workspace::{Origin, Workspace};

pub use event_loop::run;
pub use explorer::Explorer;
pub use terminal::abandon_screen;
pub use theme::{Look, Palette};

/// What the explorer is to open, and how.
#[derive(Clone)]
pub struct Launch {
    pub origin: Origin,
    pub workspace: Workspace,
    pub options: ReadOptions,
    pub scores: ScoreRequest,
    pub device: device::Request,
    pub memory: Option<usize>,
    pub look: Look,
    pub mouse: bool,
    /// The txlens that trains.
    pub program: PathBuf,
}
