//! Starting and stopping training, and what happens when a run ends.

mod child;
mod form;
mod live;

use std::sync::Arc;

use clap::ValueEnum;
use ratatui::layout::{Constraint, Layout, Rect};

use super::Launch;
use super::action::{Action, View};
use super::app::{App, with};
use super::follower::RunInfo;
use super::widgets::Canvas;
use crate::data::Label;
use crate::investigate::ScoreSource;
use crate::progress::Progress;
use crate::session::{self, ScoreRequest};
use crate::workspace::record::Job;
use crate::workspace::{Run, RunState};

pub use live::{curves, status};

pub struct State {
    form: form::Form,
    /// While a trainer of ours has not yet shown up as a running run.
    starting: bool,
    /// The run that is to become the queue's model when it ends.
    awaited: Option<u32>,
    /// Why our last trainer failed.
    failure: Option<String>,
    has_seen_runs: bool,
}

impl State {
    pub fn new(launch: &Launch) -> Self {
        Self {
            form: form::Form::new(launch),
            starting: false,
            awaited: None,
            failure: None,
            has_seen_runs: false,
        }
    }
}

/// The run that the view shows: the newest that is running, or else the newest.
fn shown(app: &App) -> Option<&RunInfo> {
    app.runs
        .iter()
        .find(|info| info.is_running())
        .or(app.runs.first())
        .map(Arc::as_ref)
        .filter(|_| !app.training.starting)
}

fn launch(app: &mut App, arguments: Vec<std::ffi::OsString>) {
    if app.training.starting
        || app.runs.iter().any(|info| info.is_running() && Some(info.run.id) == app.training.awaited)
    {
        return app.warn("A run is training already; x in view 4 stops it");
    }
    (app.training.starting, app.training.failure) = (true, None);
    app.once_saved(move |app| {
        let ended = |app: &mut App, failure: Option<String>| {
            if let Some(error) = &failure {
                app.training.starting = false;
                app.warn(format!("Training failed: {error}"));
            }
            app.training.failure = failure;
        };
        if let Err(error) = child::spawn(app, arguments, ended) {
            ended(app, Some(format!("{error:#}")));
        }
    });
}

pub fn resume(app: &mut App, run: u32) {
    launch(app, vec![format!("--resume={run}").into(), format!("--device={}", app.launch.device).into()]);
    app.view = View::Training;
}

/// The queue's own recipe again, or the form's where there is none.
pub fn retrain(app: &mut App) {
    let job = match &app.desk.scoring().source {
        ScoreSource::Run(run) => {
            Job { ignore_verdicts: false, device: app.launch.device, ..run.start.job.clone() }
        }
        _ => app.training.form.job.clone(),
    };
    app.say(format!("Training {} with your verdicts; the queue changes when it is ready", job.recipe.name()));
    launch(app, child::arguments(&job));
}

pub fn act(app: &mut App, action: Action) {
    match action {
        Action::Open => launch(app, child::arguments(&app.training.form.job)),
        Action::Stop => match shown(app).filter(|info| info.is_running()).map(|info| info.run.request_stop())
        {
            Some(Ok(())) => app.say("Stopping after this step; the best so far is kept"),
            Some(Err(error)) => app.warn(format!("{error:#}")),
            None => app.say("Nothing is training"),
        },
        _ => app.training.form.act(action),
    }
}

impl App {
    pub fn take_in_runs(&mut self, runs: Vec<Arc<RunInfo>>) {
        let before = std::mem::replace(&mut self.runs, runs);
        let has_no_model = !self.desk.scoring().has_model();
        if !std::mem::replace(&mut self.training.has_seen_runs, true) {
            return self.first_look(has_no_model);
        }
        for info in self.runs.clone() {
            let earlier = before.iter().find(|earlier| earlier.run.id == info.run.id);
            if self.training.starting
                && earlier
                    .is_none_or(|earlier| earlier.state.name() != info.state.name() && !earlier.is_running())
            {
                (self.training.starting, self.training.awaited) = (false, Some(info.run.id));
            }
            let has_just_ended = !info.is_running() && earlier.is_none_or(|earlier| earlier.is_running());
            match &info.state {
                _ if !has_just_ended => {}
                // Someone else's run must not change the queue under an analyst's hands.
                RunState::Finished(_)
                    if (has_no_model && !info.run.start.job.experiment)
                        || self.training.awaited == Some(info.run.id) =>
                {
                    self.use_run(info.run.clone(), None)
                }
                RunState::Finished(_) => self.say(format!(
                    "Run {} ({}) has finished; Enter on it in view 5 uses it",
                    info.run.id,
                    info.name()
                )),
                RunState::Failed(error) => self.warn(format!("Run {} failed: {error}", info.run.id)),
                _ => self.warn(format!("Run {} was interrupted; r in view 5 resumes it", info.run.id)),
            }
        }
    }

    /// With no model, but labels of both kinds, training starts by itself.
    fn first_look(&mut self, has_no_model: bool) {
        if !has_no_model || self.launch.scores != ScoreRequest::InUse {
            return;
        }
        let running = self
            .runs
            .iter()
            .find(|info| info.is_running() && !info.run.start.job.experiment)
            .map(|info| info.run.id);
        let has = |class: Label| {
            self.desk.data().nodes().filter(|&node| self.desk.known(node) == class).nth(1).is_some()
        };
        if running.is_none() && !(has(Label::FRAUD) && has(Label::HONEST)) {
            return self.say("There are too few labels to learn from. L orders rows for review; after a few verdicts of each kind, R trains");
        } else if running.is_none() {
            launch(self, child::arguments(&self.training.form.job));
        }
        self.training.awaited = running;
        if !self.touched {
            self.view = View::Training;
        }
    }

    /// Makes a run the model in use, here and for commands.
    pub fn use_run(&mut self, run: Run, threshold: Option<f32>) {
        let load = with(&self.desk, move |desk| {
            session::use_run(&desk.opened, run, desk.compute, &Progress::hidden())
        });
        self.jobs.then(load, move |app, mut scoring| {
            scoring.threshold = threshold.unwrap_or(scoring.threshold);
            app.say(format!("The queue is now ranked by {}", scoring.name()));
            app.use_scoring(scoring);
            if !app.touched {
                app.view = View::Queue;
            }
        });
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let [left, right] =
        Layout::horizontal([Constraint::Length(if area.width < 110 { 27 } else { 36 }), Constraint::Fill(1)])
            .areas(area);
    let about_model = app
        .training
        .form
        .job
        .recipe
        .model
        .to_possible_value()
        .and_then(|value| Some(value.get_help()?.to_string()));
    let notices = shown(app).map(|info| &info.notices[..]).unwrap_or_default();
    app.training.form.draw(canvas, left, &about_model.unwrap_or_default(), notices);
    live::draw(app, canvas, right);
}
