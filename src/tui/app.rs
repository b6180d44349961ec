//! The explorer's state.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::action::{Action, Scope, View};
use super::casework::Casework;
use super::follower::RunInfo;
use super::jobs::{Derived, Jobs};
use super::popup::Popup;
use super::prompt::Prompt;
use super::widgets::Canvas;
use super::{Launch, chrome, graph, models, queue, scores, training};
use crate::data::Note;
use crate::graph::Node;
use crate::investigate::trace::Trace;
use crate::investigate::why::{Explanation, Hidden};
use crate::investigate::{Desk, Scoring};
use crate::train::overview;

/// What only the terminal's owner can do.
pub enum Request {
    Copy(String),
    Mouse(bool),
    Suspend,
}

/// Counts of changes, which derived values have in their keys.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Revision {
    pub model: u32,
    /// Of the model, the threshold or the verdicts.
    pub any: u32,
}

pub struct App {
    pub desk: Desk,
    pub launch: Launch,
    pub jobs: Jobs,
    pub revision: Revision,
    /// Newest first.
    pub runs: Vec<Arc<RunInfo>>,
    pub notes: Vec<Note>,

    pub view: View,
    /// The node that all views are about.
    pub subject: Node,
    pub back: Vec<Node>,
    pub forward: Vec<Node>,
    /// What the model is not to see, for the subject's what-if score.
    pub hidden: Vec<Hidden>,
    pub explanation: Derived<(Node, u32), Explanation>,
    pub trace: Derived<(Node, Revision), Trace>,
    pub what_if: Derived<(Node, u32, Vec<Hidden>), f32>,

    pub queue: queue::State,
    pub graph: graph::State,
    pub scores: scores::State,
    pub training: training::State,
    pub models: models::State,
    pub casework: Casework,
    pub prompt: Option<Prompt>,
    pub popup: Option<Popup>,
    /// Shown until the next key; true for a warning.
    pub message: Option<(String, bool)>,
    /// Whether the user has pressed anything yet. Until then, views may change by themselves.
    pub touched: bool,
    /// What a click on each area of the last frame does.
    pub targets: Vec<(Rect, Action)>,
    pub requests: Vec<Request>,
    pub quit: bool,
}

impl App {
    pub fn new(desk: Desk, notes: Vec<Note>, launch: Launch, jobs: Jobs) -> Self {
        let opened = desk.opened.clone();
        let list_notes = move || Ok(overview::notes(&opened).into_iter().chain(notes).collect::<Vec<_>>());
        jobs.then(list_notes, |app, notes| {
            let news = |note: &&Note| {
                note.notice && (app.desk.opened.freshly_read || !app.desk.data().notes.contains(note))
            };
            if let Some(note) = notes.iter().rev().find(news).filter(|_| app.message.is_none()) {
                app.warn(format!("{note}. Press i for all notes"));
            }
            app.notes = notes;
        });
        Self {
            queue: queue::State::new(&desk),
            graph: graph::State::default(),
            scores: scores::State::new(&desk),
            training: training::State::new(&launch),
            models: models::State::default(),
            casework: Casework::default(),
            desk,
            launch,
            jobs,
            revision: Revision::default(),
            runs: Vec::new(),
            notes: Vec::new(),
            view: View::Queue,
            subject: Node(0),
            back: Vec::new(),
            forward: Vec::new(),
            hidden: Vec::new(),
            explanation: Derived::default(),
            trace: Derived::default(),
            what_if: Derived::default(),
            prompt: None,
            popup: None,
            message: None,
            touched: false,
            targets: Vec::new(),
            requests: Vec::new(),
            quit: false,
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.message = Some((text.into(), false));
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.message = Some((text.into(), true));
    }

    /// It may be from before the latest verdict, which keeps it from flickering.
    pub fn trace_of_subject(&self) -> Option<&Trace> {
        self.trace.latest().filter(|trace| trace.node == self.subject)
    }

    pub fn hides(&self, from: Node, to: Node) -> bool {
        self.hidden.iter().any(|hidden| hidden.covers(from, to))
    }

    pub fn select(&mut self, node: Node) {
        if std::mem::replace(&mut self.subject, node) != node {
            self.hidden.clear();
            self.queue.details.leave_subject();
        }
    }

    /// Selects a node in such a way that Back returns.
    pub fn visit(&mut self, node: Node) {
        if node != self.subject {
            self.back.push(self.subject);
            self.forward.clear();
        }
        self.select(node);
        self.queue.point_at(node);
    }

    pub fn use_scoring(&mut self, scoring: Scoring) {
        if !self.desk.scoring().has_model() {
            self.queue.start_over();
        }
        // A verdict that is about to be given must find the row that was being read.
        if self.touched && matches!(self.view, View::Queue | View::Graph) && !self.queue.shows_nothing() {
            self.queue.point_at(self.subject);
        }
        self.desk.set_scoring(scoring);
        self.revision = Revision { model: self.revision.model + 1, any: self.revision.any + 1 };
    }

    /// The pane with the focus.
    pub fn pane(&self) -> Scope {
        match self.view {
            View::Queue => self.queue.focus,
            View::Graph => self.graph.focus,
            View::Scores => Scope::Scores,
            View::Training => Scope::Training,
            View::Models => Scope::Models,
        }
    }

    /// The scopes of the view, nearest first.
    pub fn view_scopes(&self) -> Vec<Scope> {
        let around: &[Scope] = match self.view {
            View::Queue => &[Scope::Queue, Scope::Case],
            View::Graph => &[Scope::Graph, Scope::Case],
            _ => &[],
        };
        [&[self.pane()], around, &[Scope::Moving, Scope::Everywhere]].concat()
    }

    pub fn scopes(&self) -> Vec<Scope> {
        match (&self.prompt, &self.popup) {
            (Some(_), _) => vec![Scope::Prompt],
            (_, Some(_)) => vec![Scope::Popup, Scope::Moving],
            _ => self.view_scopes(),
        }
    }

    /// Asks for all that the current view shows.
    fn refresh(&mut self) {
        queue::refresh(self);
        match self.view {
            View::Queue | View::Graph if self.queue.has_listed() => self.refresh_case(),
            View::Scores => scores::refresh(self),
            View::Models => models::refresh(self),
            _ => {}
        }
    }

    fn refresh_case(&mut self) {
        let (node, desk, jobs, hidden) = (self.subject, &self.desk, &self.jobs, &self.hidden);
        self.trace.want((node, self.revision), jobs, || with(desk, move |desk| Ok(Trace::new(desk, node))));
        self.explanation.want((node, self.revision.model), jobs, || {
            with(desk, move |desk| desk.reasoner(node)?.explain(node))
        });
        if !hidden.is_empty() {
            self.what_if.want((node, self.revision.model, hidden.clone()), jobs, || {
                let hidden = hidden.clone();
                with(desk, move |desk| desk.reasoner(node)?.score_without(node, &hidden))
            });
        }
        if self.view == View::Graph { graph::refresh(self) } else { queue::refresh_details(self) }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        self.refresh();
        let body = chrome::draw(self, canvas, screen);
        match self.view {
            View::Queue => queue::draw(self, canvas, body),
            View::Graph => graph::draw(self, canvas, body),
            View::Scores => scores::draw(self, canvas, body),
            View::Training => training::draw(self, canvas, body),
            View::Models => models::draw(self, canvas, body),
        }
        if let Some(prompt) = &self.prompt {
            prompt.draw(self, canvas, body);
        } else if let Some(popup) = &self.popup {
            popup.draw(self, canvas, body);
        }
        self.targets = std::mem::take(&mut canvas.targets);
        // Drawing has told the panes their sizes, on which some of their values depend.
        self.refresh();
    }
}

/// Work on a copy of the desk.
pub fn with<T, W: FnOnce(&Desk) -> T + Send>(desk: &Desk, work: W) -> impl FnOnce() -> T + Send + use<T, W> {
    let desk = desk.clone();
    move || work(&desk)
}
