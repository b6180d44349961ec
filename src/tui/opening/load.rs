//! Opens the data, off the screen's thread.

use std::time::Duration;

use anyhow::Result;

use super::roles::RolesScreen;
use crate::data::{Note, Whereabouts};
use crate::graph::Node;
use crate::model::Compute;
use crate::progress::Progress;
use crate::session::{self, GrowingDemo, LiveSession, ScoreFallback};
use crate::tui::jobs::Jobs;
use crate::tui::launch::{LaunchOptions, Target};
use crate::workspace::verdicts::author;
use crate::workspace::views::LastVisit;
use crate::workspace::{DataSource, Opened};

const DEMO_PAUSE: Duration = Duration::from_millis(300);

pub enum LoadOutcome {
    /// A ledger that is opened for the first time. Nothing about it is saved yet.
    Unconfirmed(Box<RolesScreen>),
    Ready(Box<StartupState>),
}

pub struct StartupState {
    pub live: LiveSession,
    pub notes: Vec<Note>,
    pub last_visit: Option<LastVisit>,
    /// The row that was selected then, if it is still there.
    pub last_subject: Option<Node>,
    /// Whether or not it could score the data.
    pub had_run_in_use: bool,
}

pub fn open(target: Target, launch: &LaunchOptions, progress: &Progress) -> Result<LoadOutcome> {
    let Target { origin, workspace, mut options } = target;
    let lender = session::lend_mapping(&launch.scores, &origin, &mut options)?;
    let compute = Compute::new(launch.device, launch.memory)?;
    let is_first_opening = !options.mapping.is_settled();
    let mut opened = workspace.read(origin, options.clone().followed(true), progress)?;
    session::check_lent_mapping(&mut opened, lender)?;
    if is_first_opening && !opened.preview.is_empty() && !opened.data.synthetic {
        return Ok(LoadOutcome::Unconfirmed(Box::new(RolesScreen::new(opened, options))));
    }
    begin(opened, launch, compute, progress).map(|session| LoadOutcome::Ready(Box::new(session)))
}

fn begin(
    opened: Opened,
    launch: &LaunchOptions,
    compute: Compute,
    progress: &Progress,
) -> Result<StartupState> {
    opened.remember()?;

    if opened.data.transfer_ledger().is_some() {
        // The screen must not be the first to read the links and overview columns, which are made then.
        progress.stage("Preparing the transfers", 1);
        opened.data.graph.edge_count();
    }
    let had_run_in_use = opened.run_in_use().is_ok_and(|run| run.is_some());
    let (mut investigation, mut notes) =
        session::investigate(opened, &launch.scores, ScoreFallback::AwaitModel, compute, progress)?;
    session::override_policy(&mut investigation, launch.policy)?;
    // The header names the device, and must not be the one to wait for CUDA.
    investigation.device_name();
    let last_visit =
        investigation.opened.workspace.last_visit(&author())?.filter(|_| investigation.keeps_alerts);
    let last_subject = last_visit.as_ref().and_then(|visit| {
        let id = visit.subject.as_deref()?;
        match investigation.data().locate(&[(id, visit.subject_key)])[0] {
            Whereabouts::At(node) => Some(node),
            Whereabouts::Gone => None,
            Whereabouts::Unknown => investigation.data().find(id).ok(),
        }
    });
    let mut live = LiveSession::new(investigation);
    if let Err(error) = live.raise_alerts() {
        notes.push(Note::notice("alerts", format!("{error:#}")));
    }
    Ok(StartupState { live, notes, last_visit, last_subject, had_run_in_use })
}

/// The synthetic ledger, which grows until the explorer closes.
pub fn open_growing_demo(launch: &LaunchOptions, progress: &Progress, jobs: Jobs) -> Result<LoadOutcome> {
    let mut demo = GrowingDemo::open(progress)?;
    let loaded = open(target_of(DataSource::resolve(&demo.folder)?)?, launch, progress)?;
    std::thread::spawn(move || {
        while !jobs.is_closed() && demo.grow().is_ok() {
            std::thread::sleep(DEMO_PAUSE);
        }
    });
    Ok(loaded)
}

pub fn target_of(origin: DataSource) -> Result<Target> {
    let (workspace, options) = session::settings_for(&origin)?;
    Ok(Target { origin, workspace, options })
}
