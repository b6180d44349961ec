//! Verdicts and notes.
//!
//! Verdicts are saved in the background, strictly in order, and appear on screen only once they are on disk.

use std::collections::VecDeque;
use std::sync::Arc;

use super::action::{Action, Motion, View};
use super::app::App;
use crate::graph::Node;
use crate::investigate::{Casebook, Desk};
use crate::session::{Change, VerdictRecorder};
use crate::text::{counted, cut_middle};
use crate::workspace::verdicts::Verdict;

enum Task {
    Record(Vec<Node>, Change),
    Undo,
    Reload,
    /// In the same line, so that they include the verdicts just given.
    Then(Box<dyn FnOnce(&mut App)>),
}

pub struct Casework {
    /// `None` while a background task is using it.
    recorder: Option<VerdictRecorder>,
    tasks: VecDeque<Task>,
    pub files_in_writing: usize,
    /// Why verdicts or notes were not saved. They stay on screen, and are told again at the end.
    pub failures: Vec<String>,
}

impl Default for Casework {
    fn default() -> Self {
        Self {
            recorder: Some(VerdictRecorder::default()),
            tasks: VecDeque::new(),
            files_in_writing: 0,
            failures: Vec::new(),
        }
    }
}

impl Casework {
    pub fn is_saving(&self) -> bool {
        self.recorder.is_none() || self.files_in_writing > 0
    }
}

impl App {
    pub fn reload_verdicts(&mut self) {
        submit(self, Task::Reload);
    }

    pub fn once_saved(&mut self, next: impl FnOnce(&mut App) + 'static) {
        submit(self, Task::Then(Box::new(next)));
    }
}

/// The marked rows, or else the node in hand.
pub fn nodes_in_hand(app: &App) -> Vec<Node> {
    if app.view == View::Queue && !app.queue.marked.is_empty() {
        app.queue.marked.iter().copied().collect()
    } else {
        vec![app.node_in_hand()]
    }
}

pub fn judge(app: &mut App, verdict: Verdict) {
    if app.view == View::Queue && app.queue.shows_nothing() && app.queue.marked.is_empty() {
        return app.say("There is no row to judge");
    }
    let nodes = nodes_in_hand(app);
    if app.view == View::Queue {
        app.queue.marked.clear();
        while app.queue.row_under_cursor() == Some(app.subject)
            && nodes.contains(&app.subject)
            && app.queue.has_next()
        {
            app.queue.leave_details();
            app.act(Action::Move(Motion::Down));
        }
    }
    submit(app, Task::Record(nodes, Change { verdict: Some(verdict), note: None }));
}

pub fn note(app: &mut App, nodes: Vec<Node>, text: String) {
    submit(app, Task::Record(nodes, Change { verdict: None, note: Some(text) }));
}

pub fn undo(app: &mut App) {
    submit(app, Task::Undo);
}

fn submit(app: &mut App, task: Task) {
    app.casework.tasks.push_back(task);
    work_on(app);
}

fn work_on(app: &mut App) {
    let Some(task) = app.casework.recorder.as_ref().and_then(|_| app.casework.tasks.pop_front()) else {
        return;
    };
    let (change, is_undo) = match task {
        Task::Record(nodes, change) => (Some((nodes, change)), false),
        Task::Undo => (None, true),
        Task::Reload => (None, false),
        Task::Then(next) => {
            next(app);
            return work_on(app);
        }
    };
    let (mut recorder, desk) = (app.casework.recorder.take().unwrap_or_default(), app.desk.clone());
    let about = change.as_ref().map(|(nodes, _)| name_of(&desk, nodes));
    let work = move || {
        let mut attempt = || {
            let restored = if is_undo { Some(recorder.undo(&desk)?) } else { None };
            change.as_ref().map(|(nodes, change)| recorder.record(&desk, nodes, change)).transpose()?;
            let casebook = Casebook::new(&desk.opened)?;
            anyhow::Ok((
                casebook,
                restored,
                change.as_ref().map(|(nodes, change)| acknowledgement(&desk, nodes, change)),
            ))
        };
        let outcome = attempt();
        Ok((recorder, outcome))
    };
    app.jobs.spawn(work, |result, jobs| {
        let (recorder, outcome) = result.unwrap_or_else(|error| (VerdictRecorder::default(), Err(error)));
        jobs.send(move |app| {
            app.casework.recorder = Some(recorder);
            match outcome {
                Ok((casebook, restored, said)) => take_in(app, casebook, restored, said),
                Err(error) => {
                    app.warn(format!("{error:#}"));
                    app.casework.failures.extend(about.map(|about| format!("{about}: {error:#}")));
                }
            }
            work_on(app);
        });
    });
}

fn take_in(app: &mut App, casebook: Casebook, restored: Option<Vec<Node>>, said: Option<String>) {
    if casebook.history.len() != app.desk.casebook.history.len() {
        app.desk.casebook = Arc::new(casebook);
        app.revision.any += 1;
    }
    said.into_iter().for_each(|text| app.say(text));
    match restored.as_deref() {
        Some([]) => app.say("There is nothing to undo"),
        Some(nodes @ [first, ..]) => {
            app.say(format!("Undone: {}", name_of(&app.desk, nodes)));
            if app.view == View::Queue {
                app.visit(*first);
            }
        }
        None => {}
    }
}

pub fn name_of(desk: &Desk, nodes: &[Node]) -> String {
    if let [node] = nodes {
        cut_middle(desk.data().id(*node), 24)
    } else {
        counted(nodes.len(), desk.data().entity.noun())
    }
}

fn acknowledgement(desk: &Desk, nodes: &[Node], change: &Change) -> String {
    format!("Saved: {} for {}", change.verdict.map_or("a note", Verdict::name), name_of(desk, nodes))
}
