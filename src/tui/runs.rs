//! Watches the workspace for runs, verdicts, cases and views, whoever makes them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::jobs::Jobs;
use crate::train::metrics::{Ranking, Workload, by_period};
use crate::workspace::run_files::{Event, RunOutcome, TrainingStep};
use crate::workspace::views::SavedView;
use crate::workspace::{EventReader, Revisions, Run, RunState, Workspace};

/// A look costs one directory listing, and causes a frame only if something has changed.
const WHILE_TRAINING: Duration = Duration::from_millis(120);
const WHILE_IDLE: Duration = Duration::from_millis(400);

/// The workspace's runs, and the explorer's own part in them.
#[derive(Default)]
pub struct Runs {
    /// Newest first.
    pub all: Vec<Arc<RunInfo>>,
    /// The stored choice, which `--run` does not change.
    pub in_use: Option<u32>,
    /// While a trainer of ours has not yet shown up as a running run.
    pub is_starting: bool,
    /// The run that is to become the queue's model when it ends.
    pub awaited: Option<u32>,
    /// Why our last trainer failed.
    pub failure: Option<String>,
}

impl Runs {
    pub fn get(&self, id: u32) -> Option<&RunInfo> {
        self.all.iter().find(|info| info.run.id == id).map(Arc::as_ref)
    }

    /// The newest that is running, or else the newest.
    pub fn current(&self) -> Option<&RunInfo> {
        let found = self.all.iter().find(|info| info.is_running()).or(self.all.first());
        found.map(Arc::as_ref).filter(|_| !self.is_starting)
    }
}

pub enum WorkspaceReport {
    Runs {
        all: Vec<Arc<RunInfo>>,
        in_use: Option<u32>,
    },
    /// A verdict or a case.
    EntriesChanged,
    Views(BTreeMap<String, SavedView>),
}

#[derive(Clone)]
pub struct RunInfo {
    pub run: Run,
    pub state: RunState,
    pub device: String,
    pub split: String,
    pub members: Vec<MemberCurve>,
    /// How many stages there will be.
    pub member_count: usize,
    /// What the trainer is doing, when it is not taking steps.
    pub working: Option<String>,
    pub notices: Vec<String>,
    pub has_early_scores: bool,
    pub figures: Option<Arc<RunFigures>>,
}

#[derive(Clone)]
pub struct MemberCurve {
    pub name: String,
    pub planned: usize,
    pub steps: Vec<TrainingStep>,
}

pub struct RunFigures {
    /// That of the fit which was measured.
    pub threshold: f32,
    pub val: Ranking,
    pub test: Ranking,
    /// Of the part that is judged.
    pub workload: Workload,
    /// For each period of the part that is judged, its name and ranking.
    pub by_period: Vec<(String, Ranking)>,
}

impl RunFigures {
    fn of(run: &Run) -> Option<Self> {
        let held_out = run.held_out().ok()?;
        let judged = held_out.judged();
        let by_period = by_period(judged)
            .into_iter()
            .map(|(period, ranking)| (held_out.periods[period as usize].clone(), ranking));
        Some(Self {
            threshold: held_out.threshold,
            val: Ranking::of(&held_out.val),
            test: Ranking::of(&held_out.test),
            workload: Workload::of(judged),
            by_period: by_period.collect(),
        })
    }

    /// The test part, or validation where there is none.
    pub fn judged(&self) -> (&'static str, &Ranking) {
        if self.test.rows > 0 { ("test", &self.test) } else { ("val", &self.val) }
    }
}

impl RunInfo {
    pub fn is_running(&self) -> bool {
        matches!(self.state, RunState::Running)
    }

    pub fn name(&self) -> String {
        self.run.start.job.recipe.name()
    }

    pub fn outcome(&self) -> Option<&RunOutcome> {
        if let RunState::Finished(outcome) = &self.state { Some(outcome) } else { None }
    }

    pub fn threshold(&self) -> Option<f32> {
        self.outcome().map(|outcome| outcome.threshold)
    }

    fn take_in(&mut self, event: Event) {
        match event {
            Event::Started { device, split } => {
                self.device = device;
                self.split = split;
            }
            Event::Member { name, number, of, first_step, steps } => {
                // A resumed run goes back to its checkpoint.
                self.members
                    .resize(number, MemberCurve { name: String::new(), planned: 0, steps: Vec::new() });
                let mut done = self.members.pop().map(|member| member.steps).unwrap_or_default();
                done.truncate(first_step);
                self.members.push(MemberCurve { name, planned: steps, steps: done });
                self.member_count = of;
                self.working = None;
            }
            Event::Step(step) => {
                self.members.last_mut().into_iter().for_each(|member| member.steps.push(step))
            }
            Event::EarlyScores => self.has_early_scores = true,
            Event::Working { text } => self.working = Some(text),
            Event::Notice { text } if !self.notices.contains(&text) => self.notices.push(text),
            Event::Notice { .. } | Event::Failed { .. } => {}
        }
    }
}

/// The first report is of the runs, even if there are none.
pub fn watch(workspace: Workspace, jobs: Jobs) -> Receiver<WorkspaceReport> {
    // The thread waits while the screen takes no reports, as when an editor has the terminal.
    let (sender, receiver) = mpsc::sync_channel(4);
    let mut first_look = Some(jobs.busy());
    std::thread::spawn(move || {
        let report = |report| {
            let _ = sender.send(report);
            jobs.wake();
        };
        let mut tracked = BTreeMap::new();
        let mut revisions = Revisions::default();
        let mut in_use = None;
        while !jobs.is_closed() {
            let was_in_use =
                std::mem::replace(&mut in_use, workspace.run_in_use().ok().flatten().map(|run| run.id));
            if look(&workspace, &mut tracked) || in_use != was_in_use || first_look.is_some() {
                report(WorkspaceReport::Runs {
                    all: tracked.values().rev().map(|(info, _)| info.clone()).collect(),
                    in_use,
                });
            }
            let then = revisions;
            revisions = workspace.revisions().unwrap_or(then);
            if (revisions.verdicts, revisions.cases) != (then.verdicts, then.cases) {
                report(WorkspaceReport::EntriesChanged);
            }
            if let Some(Ok(views)) = (revisions.views != then.views).then(|| workspace.saved_views()) {
                report(WorkspaceReport::Views(views));
            }
            first_look.take();
            let is_training = tracked.values().any(|(info, _)| info.is_running());
            std::thread::sleep(if is_training { WHILE_TRAINING } else { WHILE_IDLE });
        }
    });
    receiver
}

/// True if anything has changed.
fn look(workspace: &Workspace, tracked: &mut BTreeMap<u32, (Arc<RunInfo>, EventReader)>) -> bool {
    let ids = workspace.run_ids();
    let known = tracked.len();
    tracked.retain(|id, _| ids.binary_search(id).is_ok());
    let mut changed = tracked.len() < known;
    for id in ids {
        if let Some(run) = (!tracked.contains_key(&id)).then(|| workspace.run(id).ok()).flatten() {
            let events = run.events();
            let state = RunState::Running;
            let none = String::new;
            let info = RunInfo {
                run,
                state,
                device: none(),
                split: none(),
                members: Vec::new(),
                member_count: 0,
                working: None,
                notices: Vec::new(),
                has_early_scores: false,
                figures: None,
            };
            tracked.insert(id, (Arc::new(info), events));
            changed = true;
        }
    }
    for (info, events) in tracked.values_mut().filter(|(info, _)| info.threshold().is_none()) {
        // The state is asked first, so that no event can come between the last reading and the end.
        let state = info.is_running().then(|| info.run.state());
        let news = events.read_new();
        if !news.is_empty() || state.as_ref().is_some_and(|state| !matches!(state, RunState::Running)) {
            let info = Arc::make_mut(info);
            news.into_iter().for_each(|event| info.take_in(event));
            info.state = state.unwrap_or(RunState::Running);
            info.figures = info.threshold().and_then(|_| RunFigures::of(&info.run)).map(Arc::new);
            changed = true;
        }
    }
    changed
}
