//! Writes verdicts, views and files in the background, strictly in order. So an export or a training includes every
//! verdict that was given before it, and a verdict appears on screen only once it is on disk.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::Result;

use crate::graph::Node;
use crate::investigate::cases::Cases;
use crate::investigate::signals::{Replay, parse_rule};
use crate::investigate::{Investigation, VerdictIndex};
use crate::session::{self, Change, Export, TrainerJob, VerdictRecorder};
use crate::tui::jobs::{BackgroundTask, Jobs, guarded};
use crate::tui::message::{Edit, Message};
use crate::workspace::inbox::SavedView;
use crate::workspace::verdicts::VerdictEntry;

pub enum Write {
    /// With the investigation that the analyst was looking at, and what to call the rows.
    Record {
        investigation: Box<Investigation>,
        nodes: Vec<Node>,
        change: Change,
        name: String,
    },
    Undo,
    /// Only reads what others have written.
    Reload,
    ReloadCases,
    Edit(Edit),
    View(String, Option<SavedView>),
    File(Export, PathBuf),
    /// Only waits for its turn.
    Train(Box<TrainerJob>),
}

pub enum Written {
    Verdicts {
        verdict_index: VerdictIndex,
        acknowledgement: Option<String>,
    },
    Undone {
        verdict_index: VerdictIndex,
        nodes: Vec<Node>,
    },
    /// With the number of the one that was changed.
    Cases {
        cases: Cases,
        changed: Option<u32>,
        acknowledgement: Option<String>,
    },
    Answer(Box<Message>),
    /// A list or a rule has changed.
    Screening(String),
    Other(String),
    ReadyToTrain(Box<TrainerJob>),
}

type Returned = (VerdictRecorder, Result<Written>);

#[derive(Default)]
pub struct Saver {
    /// It is away while a task is running.
    recorder: VerdictRecorder,
    /// With the name of the rows, if it records something.
    running: Option<(BackgroundTask<Returned>, Option<String>)>,
    waiting: VecDeque<Write>,
    failures: Vec<String>,
    is_editing: bool,
}

impl Saver {
    pub fn push(&mut self, write: Write) {
        self.waiting.push_back(write);
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some() || !self.waiting.is_empty()
    }

    /// Whether a case, a list or a rule is being changed. Keys wait for that, since the next may be about it.
    pub fn is_editing(&self) -> bool {
        (self.is_editing && self.running.is_some())
            || self.waiting.iter().any(|write| matches!(write, Write::Edit(_)))
    }

    /// Why verdicts or notes were not saved. They are counted on screen, and told again at the end.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }

    /// Starts the next write, if it is its turn.
    pub fn start(&mut self, investigation: &Investigation, jobs: &Jobs) {
        let Some(write) = self.waiting.pop_front_if(|_| self.running.is_none()) else { return };
        self.is_editing = matches!(write, Write::Edit(_));
        let about = match &write {
            Write::Record { name, .. } => Some(name.clone()),
            Write::Edit(Edit::Case(_, changes)) => Some(format!("{changes:?}")),
            _ => None,
        };
        let mut recorder = std::mem::take(&mut self.recorder);
        let investigation = investigation.clone();
        let task = jobs.spawn(move || {
            let written = guarded(|| perform(write, &investigation, &mut recorder));
            Ok((recorder, written))
        });
        self.running = Some((task, about));
    }

    pub fn take(&mut self) -> Option<Result<Written>> {
        let result = self.running.as_mut()?.0.take()?;
        let about = self.running.take()?.1;
        let written = result.and_then(|(recorder, written)| {
            self.recorder = recorder;
            written
        });
        self.failures
            .extend(about.zip(written.as_ref().err()).map(|(about, error)| format!("{about}: {error:#}")));
        Some(written)
    }
}

fn perform(write: Write, investigation: &Investigation, recorder: &mut VerdictRecorder) -> Result<Written> {
    let verdict_index =
        |written: &[VerdictEntry]| investigation.verdict_index.updated(&investigation.opened, written);
    Ok(match write {
        Write::Record { investigation: seen, nodes, change, name } => {
            let written = recorder.record(&seen, &nodes, &change)?;
            let has_same_numbers = seen.generation == investigation.generation;
            Written::Verdicts {
                verdict_index: verdict_index(if has_same_numbers { &written } else { &[] })?,
                acknowledgement: Some(format!("Saved: {} for {name}", change.describe())),
            }
        }
        Write::Undo => {
            Written::Undone { nodes: recorder.undo(investigation)?, verdict_index: verdict_index(&[])? }
        }
        Write::Reload => Written::Verdicts { verdict_index: verdict_index(&[])?, acknowledgement: None },
        Write::ReloadCases => Written::Cases {
            cases: Cases::read(&investigation.opened)?,
            changed: None,
            acknowledgement: None,
        },
        Write::Edit(edit) => perform_edit(edit, investigation)?,
        Write::View(name, view) => {
            investigation.opened.workspace.save_view(&name, view.as_ref())?;
            Written::Other(format!("{} the view {name:?}", if view.is_some() { "Saved" } else { "Deleted" }))
        }
        Write::File(what, path) => Written::Other(format!(
            "Wrote {} to {}",
            session::export(investigation, &what, &path)?,
            path.display()
        )),
        Write::Train(job) => Written::ReadyToTrain(job),
    })
}

fn perform_edit(edit: Edit, investigation: &Investigation) -> Result<Written> {
    let workspace = &investigation.opened.workspace;
    Ok(match edit {
        Edit::Case(case, changes) => {
            let (number, text) = session::change_case(investigation, case, &changes)?;
            Written::Cases {
                cases: Cases::read(&investigation.opened)?,
                changed: Some(number),
                acknowledgement: Some(text),
            }
        }
        Edit::AddList(list) => Written::Screening(session::add_list(workspace, &list)?),
        Edit::RemoveList(name) => Written::Screening(session::remove_list(workspace, &name)?),
        Edit::TryRule { name, filter } => {
            let figures =
                Replay::of(&parse_rule(&filter, investigation)?, investigation).sentences().join(" ");
            let question = format!("{figures}\nSave the rule {name:?}?");
            Written::Answer(Box::new(Message::Confirm(
                question,
                Box::new(Message::Edit(Edit::AddRule { name, filter })),
            )))
        }
        Edit::AddRule { name, filter } => {
            Written::Screening(session::add_rule(investigation, &name, &filter)?)
        }
        Edit::RemoveRule(name) => Written::Screening(session::remove_rule(workspace, &name)?),
    })
}
