//! Starting and stopping training, and what happens when a run ends.

use std::sync::Arc;

use super::owner::Request;
use super::state::App;
use crate::session::{self, ScoreRequest, TrainerJob, TrainerReport};
use crate::tui::action::View;
use crate::tui::feed::FeedCommand;
use crate::tui::runs::RunInfo;
use crate::workspace::run_files::Job;
use crate::workspace::{Run, RunState};

impl App {
    /// `resume` is an interrupted run to go on with.
    pub(super) fn train(&mut self, job: Job, resume: Option<u32>) {
        let runs = &mut self.shared.runs;
        if runs.is_starting || runs.awaited.is_some() {
            return self
                .warn("A model is already being trained. To stop it, press x in the Training view (4)");
        }
        runs.is_starting = true;
        runs.failure = None;
        let job =
            Job { early_scores: !self.shared.investigation.scoring().has_model(), experiment: false, ..job };
        self.background.owner.push(Request::Train(Box::new(TrainerJob::new(
            &self.shared.investigation.opened,
            job,
            resume,
        ))));
    }

    /// The queue's own recipe again, or the form's where there is none.
    pub(super) fn retrain(&mut self) {
        let job = match self.shared.investigation.scoring().run() {
            Some(run) => Job { ignore_verdicts: false, ..self.on_this_machine(run) },
            None => self.views.training.job().clone(),
        };
        self.say(format!(
            "Training {} with your verdicts; the queue changes when it is ready",
            job.recipe.name()
        ));
        self.train(job, None);
    }

    /// A run's job, with the device and the memory that this explorer was given.
    fn on_this_machine(&self, run: &Run) -> Job {
        let job = run.start.job.clone();
        Job { device: self.launch.device, memory: self.launch.memory.or(job.memory), ..job }
    }

    pub(super) fn resume(&mut self, run: &Run) {
        self.train(self.on_this_machine(run), Some(run.id));
        self.view = View::Training;
    }

    pub(super) fn stop_training(&mut self) {
        match self.shared.runs.current().filter(|info| info.is_running()).map(|info| info.run.request_stop())
        {
            Some(Ok(())) => self.say("Stopping after this step; the best so far is kept"),
            Some(Err(error)) => self.warn(format!("{error:#}")),
            None => self.say("No model is being trained"),
        }
    }

    pub(super) fn start_trainer(&mut self, job: &TrainerJob) {
        let sender = self.background.trainer.0.clone();
        let jobs = self.background.jobs.clone();
        let report = move |report| {
            let _ = sender.send(report);
            jobs.wake();
        };
        if let Err(error) = session::start_trainer(&self.launch.program, job, report) {
            self.take_in_trainer_report(TrainerReport::Failed { error: format!("{error:#}") });
        }
    }

    pub(super) fn take_in_trainer_report(&mut self, report: TrainerReport) {
        match report {
            TrainerReport::Began { run } => self.shared.runs.awaited = Some(run),
            TrainerReport::Finished => {}
            TrainerReport::Failed { error } => {
                self.warn(format!("Training failed: {error}"));
                self.shared.runs.failure = Some(error);
                self.give_up_on_run();
            }
        }
    }

    fn give_up_on_run(&mut self) {
        self.shared.runs.is_starting = false;
        self.shared.runs.awaited = None;
        if !self.shared.investigation.scoring().has_model() {
            self.background.feed.send(FeedCommand::RankWithoutModel);
        }
    }

    pub(super) fn use_awaited_run(&mut self) {
        let runs = &mut self.shared.runs;
        let Some(info) = runs.awaited.and_then(|id| runs.get(id)) else { return };
        let finished = matches!(info.state, RunState::Finished(_)).then(|| info.run.clone());
        let is_held_back = info.outcome().is_some_and(|outcome| outcome.held_back);
        if info.is_running() || finished.is_some() {
            runs.is_starting = false;
        }
        let Some(run) = finished else { return };
        runs.awaited = None;
        if is_held_back {
            self.warn(format!(
                "Run {} is clearly worse than the model in use, which stays. To use it anyway, press Enter on it in the Models view (5)",
                run.id
            ));
        } else {
            self.background.feed.send(FeedCommand::UseRun(run));
        }
    }

    fn would_use(&self, run: &Run) -> bool {
        run.takes_over(None) || run.takes_over(self.shared.investigation.opened.as_of())
    }

    pub(super) fn take_in_runs(&mut self, all: Vec<Arc<RunInfo>>, in_use: Option<u32>) {
        let before = std::mem::replace(&mut self.shared.runs.all, all);
        self.shared.runs.in_use = in_use;
        let is_first_look = !std::mem::replace(&mut self.background.has_seen_runs, true);
        if is_first_look {
            self.train_if_there_is_no_model();
        }
        let has_no_model = !self.shared.investigation.scoring().has_model();
        for info in self.shared.runs.all.clone() {
            let id = info.run.id;
            let earlier = before.iter().find(|earlier| earlier.run.id == id);
            let is_awaited = self.shared.runs.awaited == Some(id);
            let has_just_ended = !is_first_look && earlier.is_none_or(|earlier| earlier.is_running());
            let has_new_scores =
                info.has_early_scores && earlier.is_none_or(|earlier| !earlier.has_early_scores);
            match &info.state {
                RunState::Running if is_awaited && has_no_model && has_new_scores => {
                    self.background.feed.send(FeedCommand::ShowFirstMember(info.run.clone()))
                }
                RunState::Running => {}
                _ if !has_just_ended => {}
                RunState::Finished(_) if is_awaited || self.shared.runs.is_starting => {}
                RunState::Finished(_) if has_no_model && self.would_use(&info.run) => {
                    self.background.feed.send(FeedCommand::UseRun(info.run.clone()))
                }
                // Someone else's run must not change the queue under an analyst's hands.
                RunState::Finished(_) => self.say(format!(
                    "Run {id} ({}) has finished. To use it, press Enter on it in the Models view (5)",
                    info.name()
                )),
                RunState::Failed(error) => self.warn(format!("Run {id} failed: {error}")),
                RunState::Interrupted => self
                    .warn(format!("Run {id} was interrupted. To resume it, press r in the Models view (5)")),
            }
            if is_awaited
                && has_just_ended
                && matches!(info.state, RunState::Failed(_) | RunState::Interrupted)
            {
                self.give_up_on_run();
            }
        }
    }

    /// With no model, but labels of both kinds, training starts by itself.
    fn train_if_there_is_no_model(&mut self) {
        if self.shared.investigation.scoring().has_model() || self.launch.scores != ScoreRequest::InUse {
            return;
        }
        // A first run may also have finished while the data was being opened.
        let is_coming = |info: &RunInfo| {
            info.is_running() || (info.threshold().is_some() && !self.background.had_run_in_use)
        };
        let mut runs = self.shared.runs.all.iter();
        match runs.find(|info| is_coming(info) && self.would_use(&info.run)) {
            Some(running) => self.shared.runs.awaited = Some(running.run.id),
            None if session::can_train(&self.shared.investigation) => {
                self.train(self.views.training.job().clone(), None)
            }
            None => {
                return self.say("There are too few labels to learn from. Press L to see what to review first, mark a few rows as fraud (f) and as clear (c), then press R to train");
            }
        }
        if !self.input.has_begun {
            self.view = View::Training;
        }
    }
}
