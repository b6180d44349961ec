//! The one owner of the explorer's investigation. It carries out requests in the background, strictly in order, and
//! publishes a snapshot after each. So an export or a training includes every verdict that was given before it, and a
//! verdict appears on screen only once it is on disk. The feed does the slow reading and scoring, and only offers its result.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::Result;

use crate::investigate::Investigation;
use crate::investigate::signals::{Replay, parse_rule};
use crate::session::{
    self, Export, LiveUpdate, PolicyChange, Renumbering, TrainerJob, VerdictChange, VerdictRecorder,
};
use crate::tui::jobs::{BackgroundTask, Jobs, guarded};
use crate::tui::message::{Edit, Message};
use crate::workspace::cases::CaseChange;
use crate::workspace::screening::Decision;
use crate::workspace::verdicts::Target;
use crate::workspace::views::SavedView;

pub enum Request {
    /// With the investigation that the analyst was looking at, and what to call the rows.
    Record {
        seen: Box<Investigation>,
        targets: Vec<Target>,
        change: VerdictChange,
        name: String,
    },
    Undo,
    /// Only reads what others have written.
    Refresh,
    TakeRows(Box<LiveUpdate>),
    TakeScores(Box<LiveUpdate>),
    Edit(Edit),
    View(String, Option<SavedView>),
    File(Export, PathBuf),
    /// Only waits for its turn.
    Train(Box<TrainerJob>),
}

pub enum Outcome {
    /// With what to tell the analyst.
    Done(Option<String>),
    Undone(Option<session::Undone>),
    Rows(Option<Box<Renumbering>>),
    Scores,
    /// The number of the case that was changed.
    Case(u32, String),
    Answer(Box<Message>),
    /// A list, a rule or the policy has changed.
    Screening(String),
    ReadyToTrain(Box<TrainerJob>),
}

pub struct Snapshot {
    pub investigation: Investigation,
    pub outcome: Outcome,
}

struct Running {
    task: BackgroundTask<(VerdictRecorder, Result<Snapshot>)>,
    /// What would be lost if it failed.
    entry: Option<String>,
    holds_keys: bool,
}

pub struct Owner {
    investigation: Investigation,
    /// It moves into the running task, and returns with its result.
    recorder: VerdictRecorder,
    running: Option<Running>,
    waiting: VecDeque<Request>,
    failures: Vec<String>,
}

impl Request {
    fn holds_keys(&self) -> bool {
        match self {
            Self::TakeRows(update) => update.renumbering.is_some(),
            request => matches!(request, Self::Edit(_)),
        }
    }

    fn entry(&self) -> Option<String> {
        // The text of a note must not be lost with it.
        let describe = |change: &CaseChange| match change {
            CaseChange::Note(text) => format!("the note {text:?}"),
            CaseChange::Narrative(text) => format!("the narrative {text:?}"),
            _ => change.describe(),
        };
        match self {
            Self::Record { name, .. } => Some(name.clone()),
            Self::Edit(Edit::Case(_, changes)) => {
                Some(Vec::from_iter(changes.iter().map(describe)).join("; "))
            }
            _ => None,
        }
    }
}

impl Owner {
    pub fn new(investigation: Investigation) -> Self {
        Self {
            investigation,
            recorder: VerdictRecorder::default(),
            running: None,
            waiting: VecDeque::new(),
            failures: Vec::new(),
        }
    }

    pub fn push(&mut self, request: Request) {
        self.waiting.push_back(request);
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some() || !self.waiting.is_empty()
    }

    /// Whether a case, a list, a rule or the rows' numbers are being changed. The next key may be about that, so it waits.
    pub fn holds_keys(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.holds_keys)
            || self.waiting.iter().any(Request::holds_keys)
    }

    /// Why verdicts or notes were not saved. They are counted on screen, and told again at the end.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }

    /// Starts the next request, if it is its turn. It works under the settings of the snapshot on screen.
    pub fn start(&mut self, shown: &Investigation, jobs: &Jobs) {
        let Some(request) = self.waiting.pop_front_if(|_| self.running.is_none()) else { return };
        let (entry, holds_keys) = (request.entry(), request.holds_keys());
        let mut recorder = std::mem::take(&mut self.recorder);
        let mut investigation = self.investigation.clone();
        investigation.take_settings_of(shown);
        let task = jobs.spawn(move || {
            let outcome = guarded(|| perform(request, &mut investigation, &mut recorder));
            Ok((recorder, outcome.map(|outcome| Snapshot { investigation, outcome })))
        });
        self.running = Some(Running { task, entry, holds_keys });
    }

    /// A request that has failed leaves the investigation as it was.
    pub fn take(&mut self) -> Option<Result<Snapshot>> {
        let result = self.running.as_mut()?.task.take()?;
        let entry = self.running.take()?.entry;
        let result = result.and_then(|(recorder, snapshot)| {
            self.recorder = recorder;
            snapshot
        });
        match &result {
            Ok(snapshot) => self.investigation = snapshot.investigation.clone(),
            Err(error) => self.failures.extend(entry.map(|entry| format!("{entry}: {error:#}"))),
        }
        Some(result)
    }
}

fn perform(
    request: Request,
    investigation: &mut Investigation,
    recorder: &mut VerdictRecorder,
) -> Result<Outcome> {
    let outcome = match request {
        Request::Record { seen, targets, change, name } => {
            let written = recorder.record(&seen, &targets, &change)?;
            if seen.generation == investigation.generation {
                investigation.take_in_verdicts(&written)?;
            }
            let verdict = written.first().filter(|_| change.verdict.is_some());
            let caveat = verdict.and_then(|entry| session::why_without_effect(investigation, entry));
            let caveat = caveat.map(|why| format!(", but {why}")).unwrap_or_default();
            Outcome::Done(Some(format!("Saved: {} for {name}{caveat}", change.describe())))
        }
        Request::Undo => Outcome::Undone(recorder.undo(investigation)?),
        Request::Refresh => Outcome::Done(None),
        Request::TakeRows(update) => return Ok(Outcome::Rows(adopt(*update, investigation).map(Box::new))),
        Request::TakeScores(update) => {
            adopt(*update, investigation);
            return Ok(Outcome::Scores);
        }
        Request::Edit(edit) => perform_edit(edit, investigation)?,
        Request::View(name, view) => {
            let workspace = &investigation.opened.workspace;
            let verb = match view {
                None => "Deleted",
                Some(_) if workspace.saved_views()?.contains_key(&name) => "Replaced",
                Some(_) => "Saved",
            };
            workspace.save_view(&name, view.as_ref())?;
            Outcome::Done(Some(format!("{verb} the view {name:?}")))
        }
        Request::File(what, path) => {
            let written = session::export(investigation, &what, &path)?;
            Outcome::Done(Some(format!("Wrote {written} to {}", path.display())))
        }
        Request::Train(job) => Outcome::ReadyToTrain(job),
    };
    investigation.take_in_entries()?;
    Ok(outcome)
}

/// The feed's later states build on this one, so it is taken even if the store cannot be read just now.
fn adopt(update: LiveUpdate, investigation: &mut Investigation) -> Option<Renumbering> {
    *investigation = update.investigation;
    let _ = investigation.take_in_entries();
    update.renumbering
}

fn perform_edit(edit: Edit, investigation: &mut Investigation) -> Result<Outcome> {
    Ok(match edit {
        Edit::Case(case, changes) => {
            let (number, text) = session::change_case(investigation, case, &changes)?;
            Outcome::Case(number, text)
        }
        Edit::AddList(list) => Outcome::Screening(session::add_list(&investigation.opened, &list)?),
        Edit::RemoveList(name) => {
            Outcome::Screening(session::remove_list(&investigation.opened.workspace, &name)?)
        }
        Edit::TryRule { name, filter } => {
            let figures =
                Replay::of(&parse_rule(&filter, investigation)?, investigation).sentences().join(" ");
            let question = format!("{figures}\nSave the rule {name:?}?");
            Outcome::Answer(Box::new(Message::Confirm(
                question,
                Box::new(Message::Edit(Edit::AddRule { name, filter })),
            )))
        }
        Edit::AddRule { name, filter } => {
            Outcome::Screening(session::add_rule(investigation, &name, &filter, Decision::Review)?)
        }
        Edit::RemoveRule(name) => Outcome::Screening(session::remove_rule(&investigation.opened, &name)?),
        Edit::PatternSettings(settings) => {
            investigation.opened.save_pattern_settings(&settings)?;
            Outcome::Screening(settings.describe())
        }
        Edit::Sample(size) => Outcome::Screening(session::draw_sample(investigation, size)?),
        Edit::KeepThreshold(kept) => {
            let change = PolicyChange { threshold: Some(Some(kept)), ..PolicyChange::default() };
            session::change_policy(&investigation.opened, change)?;
            Outcome::Screening(format!("Run {} now flags from {:.3} up, for everyone", kept.run, kept.score))
        }
    })
}
