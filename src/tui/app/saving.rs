//! Writes verdicts, views and files in the background, strictly in order. So an export or a training includes every
//! verdict that was given before it, and a verdict appears on screen only once it is on disk.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::Result;

use crate::graph::Node;
use crate::investigate::cases::Cases;
use crate::investigate::signals::{Replay, parse_rule};
use crate::investigate::{Casebook, Desk};
use crate::session::{self, Change, Export, TrainerJob, VerdictRecorder};
use crate::tui::jobs::{Jobs, Task, guarded};
use crate::tui::message::{Edit, Message};
use crate::workspace::inbox::SavedView;

pub enum Write {
    /// With the desk that the analyst was looking at, and what to call the rows.
    Record {
        desk: Box<Desk>,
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
        casebook: Casebook,
        acknowledgement: Option<String>,
    },
    Undone {
        casebook: Casebook,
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
    running: Option<(Task<Returned>, Option<String>)>,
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
    pub fn start(&mut self, desk: &Desk, jobs: &Jobs) {
        let Some(write) = self.waiting.pop_front_if(|_| self.running.is_none()) else { return };
        self.is_editing = matches!(write, Write::Edit(_));
        let about = match &write {
            Write::Record { name, .. } => Some(name.clone()),
            Write::Edit(Edit::Case(_, changes)) => Some(format!("{changes:?}")),
            _ => None,
        };
        let (mut recorder, desk) = (std::mem::take(&mut self.recorder), desk.clone());
        let task = jobs.spawn(move || {
            let written = guarded(|| perform(write, &desk, &mut recorder));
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

fn perform(write: Write, desk: &Desk, recorder: &mut VerdictRecorder) -> Result<Written> {
    let casebook = || Casebook::new(&desk.opened);
    Ok(match write {
        Write::Record { desk: seen, nodes, change, name } => {
            recorder.record(&seen, &nodes, &change)?;
            Written::Verdicts {
                casebook: casebook()?,
                acknowledgement: Some(format!("Saved: {} for {name}", change.describe())),
            }
        }
        Write::Undo => Written::Undone { nodes: recorder.undo(desk)?, casebook: casebook()? },
        Write::Reload => Written::Verdicts { casebook: casebook()?, acknowledgement: None },
        Write::ReloadCases => {
            Written::Cases { cases: Cases::read(&desk.opened)?, changed: None, acknowledgement: None }
        }
        Write::Edit(edit) => perform_edit(edit, desk)?,
        Write::View(name, view) => {
            desk.opened.workspace.save_view(&name, view.as_ref())?;
            Written::Other(format!("{} the view {name:?}", if view.is_some() { "Saved" } else { "Deleted" }))
        }
        Write::File(what, path) => {
            Written::Other(format!("Wrote {} to {}", session::export(desk, &what, &path)?, path.display()))
        }
        Write::Train(job) => Written::ReadyToTrain(job),
    })
}

fn perform_edit(edit: Edit, desk: &Desk) -> Result<Written> {
    let workspace = &desk.opened.workspace;
    Ok(match edit {
        Edit::Case(case, changes) => {
            let (number, text) = session::change_case(desk, case, &changes)?;
            Written::Cases {
                cases: Cases::read(&desk.opened)?,
                changed: Some(number),
                acknowledgement: Some(text),
            }
        }
        Edit::AddList(list) => Written::Screening(session::add_list(workspace, &list)?),
        Edit::RemoveList(name) => Written::Screening(session::remove_list(workspace, &name)?),
        Edit::TryRule { name, filter } => {
            let figures = Replay::of(&parse_rule(&filter, desk)?, desk).sentences().join(" ");
            let question = format!("{figures}\nSave the rule {name:?}?");
            Written::Answer(Box::new(Message::Confirm(
                question,
                Box::new(Message::Edit(Edit::AddRule { name, filter })),
            )))
        }
        Edit::AddRule { name, filter } => Written::Screening(session::add_rule(desk, &name, &filter)?),
        Edit::RemoveRule(name) => Written::Screening(session::remove_rule(workspace, &name)?),
    })
}
