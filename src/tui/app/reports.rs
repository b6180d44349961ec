//! Takes in what the other threads have found: new rows and scores, saved verdicts, runs, and notes on the data.

use std::sync::Arc;

use super::owner::{Outcome, Request, Snapshot};
use super::state::App;
use crate::data::Note;
use crate::investigate::{Investigation, ScoreSource};
use crate::session::{Renumbering, Undone};
use crate::text::counted;
use crate::train::overview;
use crate::tui::action::View;
use crate::tui::feed::{FeedCommand, FeedReport};
use crate::tui::runs::WorkspaceReport;
use crate::workspace::verdicts::Target;

impl App {
    pub(super) fn take_in_reports(&mut self) {
        match self.background.owner.take() {
            Some(Ok(snapshot)) => self.take_in_snapshot(snapshot),
            Some(Err(error)) => self.warn(format!("{error:#}")),
            None => {}
        }
        while let Ok(report) = self.background.trainer.1.try_recv() {
            self.take_in_trainer_report(report);
        }
        while let Ok(report) = self.background.workspace.try_recv() {
            match report {
                WorkspaceReport::Runs { all, in_use } => self.take_in_runs(all, in_use),
                WorkspaceReport::EntriesChanged => self.background.owner.push(Request::Refresh),
                WorkspaceReport::Views(views) => self.saved_views = views,
            }
        }
        self.use_awaited_run();
        // Rows keep their numbers while a question or a waiting key is about some of them.
        let holds_numbers = self.overlay.as_ref().is_some_and(|overlay| overlay.holds_numbers())
            || !self.input.typed_ahead.is_empty();
        while !self.background.owner.is_busy()
            && let Some(report) = self.background.feed.take(!holds_numbers)
        {
            self.take_in_feed_report(report);
        }
        if let Some(Ok(notes)) = self.background.notes.as_mut().and_then(|task| task.take()) {
            self.take_in_notes(notes);
        }
    }

    fn take_in_snapshot(&mut self, Snapshot { mut investigation, outcome }: Snapshot) {
        let old = &self.shared.investigation;
        if let Outcome::Scores = outcome {
            investigation.last_seen_alert = old.last_seen_alert;
            let threshold = self.background.coming_threshold.take_if(|_| investigation.scoring().is_final());
            threshold.into_iter().for_each(|threshold| investigation.set_threshold(threshold));
        } else {
            investigation.take_settings_of(old);
        }
        let has_same_entries = Arc::ptr_eq(&investigation.verdict_index, &old.verdict_index)
            && Arc::ptr_eq(&investigation.cases, &old.cases);
        let old = std::mem::replace(&mut self.shared.investigation, investigation);
        if matches!(outcome, Outcome::Rows(_) | Outcome::Scores) {
            self.shared.revision.any += 1;
            self.shared.ids.measure(&self.shared.investigation);
            self.note_first_alerts();
        } else if !has_same_entries {
            self.shared.revision.any += 1;
        }
        self.react(outcome, &old);
        self.background.jobs.drop_elsewhere(old);
    }

    fn react(&mut self, outcome: Outcome, old: &Investigation) {
        match outcome {
            Outcome::Done(text) => text.into_iter().for_each(|text| self.say(text)),
            Outcome::Undone(None) => self.say("There is nothing to undo"),
            Outcome::Undone(Some(Undone { change, targets })) => {
                self.say(format!(
                    "Undone: {} for {}",
                    change.describe(),
                    self.shared.context().name_of_targets(&targets)
                ));
                if let Some(first) =
                    targets.first().and_then(Target::node).filter(|_| self.view == View::Queue)
                {
                    self.visit(first);
                    if targets.len() > 1 {
                        self.views.queue.attach();
                    }
                }
            }
            Outcome::Rows(renumbering) => self.take_in_rows(old, renumbering.as_deref()),
            Outcome::Scores => self.take_in_scores(old),
            Outcome::Case(number, text) => {
                self.views.cases.show(number);
                self.say(text);
            }
            Outcome::Answer(message) => self.carry_out(*message),
            Outcome::Screening(text) => {
                self.background.feed.send(FeedCommand::Look);
                self.say(text);
            }
            Outcome::ReadyToTrain(job) => self.start_trainer(&job),
        }
    }

    fn take_in_feed_report(&mut self, report: FeedReport) {
        match report {
            FeedReport::Rows(update) => {
                if let Some(error) = self.background.unreadable.take() {
                    self.input.status.take_if(|status| status.text.ends_with(&error));
                }
                self.background.owner.push(Request::TakeRows(Box::new(update)));
            }
            FeedReport::Scores(update) => self.background.owner.push(Request::TakeScores(Box::new(update))),
            FeedReport::Unreadable(error) => {
                if self.background.unreadable.replace(error.clone()).as_ref() != Some(&error) {
                    self.warn(format!("The data has changed and cannot be followed now: {error}"));
                }
            }
            FeedReport::CommandFailed(error) => {
                self.background.coming_threshold = None;
                self.warn(error);
            }
        }
    }

    /// At a first visit, only the alerts that come later are new.
    pub(super) fn note_first_alerts(&mut self) {
        let investigation = &mut self.shared.investigation;
        if investigation.last_seen_alert.is_none()
            && !matches!(investigation.scoring().source, ScoreSource::Awaited)
            && (investigation.scoring().is_final() || !investigation.scoring().has_model())
            && investigation.keeps_alerts
        {
            investigation.last_seen_alert = Some(investigation.alerts.cursor.last_alert);
        }
    }

    fn take_in_rows(&mut self, old: &Investigation, renumbering: Option<&Renumbering>) {
        if let Some(renumbering) = renumbering {
            let has_subject = self.shared.selection.renumber(renumbering);
            self.shared.revision.model += 1;
            let renumber = |target: Target| match target {
                Target::Row(node) => renumbering.node(node).map(Target::Row),
                entity => Some(entity),
            };
            self.input.just_judged =
                self.input.just_judged.take().and_then(|judged| judged.into_iter().map(renumber).collect());
            self.views.renumber(renumbering, old, &self.shared.investigation, has_subject);
            if !has_subject && self.input.has_begun {
                self.view = View::Queue;
                self.warn("The selected row is no longer in the data");
            }
            let is_gone = self.view == View::Funds && !self.views.funds.has_start();
            if is_gone {
                self.view = View::Queue;
            }
        }
        let investigation = &self.shared.investigation;
        if investigation.signals.raised().len() > 0
            && old.signals.raised().len() == 0
            && !investigation.scoring().has_model()
        {
            self.views.queue.take_in_model(investigation, false);
        }
        let raised = investigation.alerts.cursor.last_alert - old.alerts.cursor.last_alert;
        if investigation.data().notes != old.data().notes {
            self.list_notes(Vec::new());
        }
        if raised > 0 && self.input.status.is_none() && self.overlay.is_none() && self.view != View::Queue {
            self.say(format!("{} in the queue", counted(raised as usize, "new alert")));
        }
    }

    fn take_in_scores(&mut self, old: &Investigation) {
        let scoring = self.shared.investigation.scoring();
        self.shared.revision.model += 1;

        self.views.queue.take_in_model(&self.shared.investigation, old.scoring().has_model());
        if !self.input.has_begun && scoring.has_model() {
            self.view = View::Queue;
        }
        if scoring.is_final() {
            self.say(format!("The queue is now ranked by {}", scoring.name()));
        } else if scoring.has_model() {
            self.say("The queue is ranked by a preliminary model, and changes when training has finished");
        }
    }

    /// Finding the columns that give the label away takes a moment.
    pub(super) fn list_notes(&mut self, more: Vec<Note>) {
        let opened = self.shared.investigation.opened.clone();
        self.background.notes =
            Some(self.background.jobs.spawn(move || Ok([overview::notes(&opened), more].concat())));
    }

    fn take_in_notes(&mut self, notes: Vec<Note>) {
        let opened = &self.shared.investigation.opened;
        let is_news = |note: &&Note| {
            note.notice
                && !self.notes.iter().any(|earlier| note.repeats(earlier))
                && (opened.freshly_read || !opened.data.notes.contains(note))
        };
        if let Some(note) = notes
            .iter()
            .rfind(is_news)
            .filter(|_| self.input.status.as_ref().is_none_or(|status| !status.is_warning))
        {
            self.warn(format!("{note}. Press i for all notes"));
        }
        self.notes = notes;
    }

    pub(super) fn all_notes(&self) -> Vec<Note> {
        let unreadable = self.background.unreadable.iter().map(|error| Note::notice("not followed", error));
        unreadable.chain(self.notes.iter().cloned()).collect()
    }
}
