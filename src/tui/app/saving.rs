//! Writes verdicts, views and files in the background, strictly in order. So an export or a training includes every
//! verdict that was given before it, and a verdict appears on screen only once it is on disk.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::Result;

use crate::graph::Node;
use crate::investigate::{Casebook, Desk};
use crate::session::{self, Change, Export, TrainerJob, VerdictRecorder};
use crate::tui::jobs::{Jobs, Task, guarded};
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
    View(String, Option<SavedView>),
    File(Export, PathBuf),
    /// Only waits for its turn.
    Train(Box<TrainerJob>),
}

pub enum Written {
    Verdicts { casebook: Casebook, acknowledgement: Option<String> },
    Undone { casebook: Casebook, nodes: Vec<Node> },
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
}

impl Saver {
    pub fn push(&mut self, write: Write) {
        self.waiting.push_back(write);
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some() || !self.waiting.is_empty()
    }

    /// Why verdicts or notes were not saved. They are counted on screen, and told again at the end.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }

    /// Starts the next write, if it is its turn.
    pub fn start(&mut self, desk: &Desk, jobs: &Jobs) {
        let Some(write) = self.waiting.pop_front_if(|_| self.running.is_none()) else { return };
        let about = if let Write::Record { name, .. } = &write { Some(name.clone()) } else { None };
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
