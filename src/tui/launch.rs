//! What the explorer is to open, and how.

use std::path::PathBuf;

use super::theme::Theme;
use crate::investigate::policy::PolicyOverrides;
use crate::model::device;
use crate::read::ReadOptions;
use crate::session::ScoreRequest;
use crate::workspace::{DataSource, Workspace};

#[derive(Clone)]
pub struct Target {
    pub origin: DataSource,
    pub workspace: Workspace,
    pub options: ReadOptions,
}

#[derive(Clone)]
pub struct LaunchOptions {
    pub scores: ScoreRequest,
    pub policy: PolicyOverrides,
    pub device: device::DeviceChoice,
    pub memory: Option<usize>,
    pub theme: Theme,
    pub mouse: bool,
    /// The txlens that trains.
    pub program: PathBuf,
}
