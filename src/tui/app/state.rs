//! The app's state, and its cycle of updating and drawing.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, ensure};
use crossterm::event::Event;
use ratatui::layout::Rect;

use super::chrome::{HeaderAndFooter, StatusMessage};
use super::owner::Owner;
use crate::data::{Note, Topic};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::drift::Drift;
use crate::session::{TrainerReport, can_train};
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::{Context, IdDisplay};
use crate::tui::feed::LiveFeed;
use crate::tui::jobs::{BackgroundTask, Derived, Jobs};
use crate::tui::launch::LaunchOptions;
use crate::tui::message::{Edit, Message};
use crate::tui::opening::load::StartupState;
use crate::tui::overlays::Overlay;
use crate::tui::runs::{self, Runs, WorkspaceReport};
use crate::tui::selection::{Revision, Selection, with};
use crate::tui::theme::Theme;
use crate::tui::views::Views;
use crate::tui::widgets::Canvas;
use crate::workspace::cases::CaseChange;
use crate::workspace::verdicts::{Target, author};
use crate::workspace::views::{LastVisit, SavedView};

/// Drift is measured again when so many rows have come.
const DRIFT_ROWS: usize = 1000;

/// What only the terminal's owner can do.
pub enum TerminalRequest {
    Copy(String),
    Mouse(bool),
    Suspend,
    /// For a text of this case.
    RunEditor(u32, crate::tui::CaseText),
}

/// What components see, through a [`Context`].
pub(super) struct SharedState {
    /// The owner's latest snapshot, with the threshold that the analyst is trying.
    pub investigation: Investigation,
    pub revision: Revision,
    pub selection: Selection,
    pub runs: Runs,
    /// By the model's revision, the data's generation and size, and the number of verdicts.
    pub drift: Derived<(u32, u32, usize, usize), Drift>,
    pub ids: IdDisplay,
    pub theme: Theme,
}

impl SharedState {
    pub fn context(&self) -> Context<'_> {
        let Self { investigation, revision, selection, runs, drift, ids, theme } = self;
        let drift = drift.latest_if(|(model, ..)| *model == revision.model);
        Context { investigation, revision: *revision, selection, runs, drift, theme: *theme, ids }
    }
}

/// The other threads, and what they have said.
pub(super) struct BackgroundWork {
    pub jobs: Jobs,
    pub feed: LiveFeed,
    pub workspace: Receiver<WorkspaceReport>,
    pub trainer: (Sender<TrainerReport>, Receiver<TrainerReport>),
    pub owner: Owner,
    pub notes: Option<BackgroundTask<Vec<Note>>>,
    /// Why the data cannot be read as it is now.
    pub unreadable: Option<String>,
    pub has_seen_runs: bool,
    pub had_run_in_use: bool,
    /// The threshold that the user gave a run which is being made the model in use.
    pub coming_threshold: Option<f32>,
}

/// The user's input, and the answers to it.
#[derive(Default)]
pub(super) struct InputState {
    /// Whether the user has pressed anything yet. Until then, views may change by themselves.
    pub has_begun: bool,
    /// Keys that were typed while the selection was about to change. They are taken once it has.
    pub typed_ahead: VecDeque<Event>,
    /// What the last key has judged.
    pub just_judged: Option<Vec<Target>>,
    /// The number of the latest verdict when the open question or prompt came up.
    pub asked_after: Option<i64>,
    /// What a click on each area of the last frame does.
    pub targets: RefCell<Vec<(Rect, Action)>>,
    pub status: Option<StatusMessage>,
    pub requests: Vec<TerminalRequest>,
    pub has_quit: bool,
}

pub struct App {
    pub(super) shared: SharedState,
    pub(super) background: BackgroundWork,
    pub(super) input: InputState,
    pub(super) launch: LaunchOptions,
    pub(super) views: Views,
    pub(super) view: View,
    pub(super) overlay: Option<Box<dyn Overlay>>,
    pub(super) notes: Vec<Note>,
    pub(super) saved_views: BTreeMap<String, SavedView>,
}

impl App {
    pub fn new(session: StartupState, launch: LaunchOptions, jobs: Jobs) -> Self {
        let StartupState { live, notes, last_visit, last_subject, had_run_in_use } = session;
        let investigation = live.investigation().clone();
        let background = BackgroundWork {
            feed: LiveFeed::start(live, &jobs),
            workspace: runs::watch(investigation.opened.workspace.clone(), jobs.clone()),
            trainer: mpsc::channel(),
            owner: Owner::new(investigation.clone()),
            notes: None,
            unreadable: None,
            has_seen_runs: false,
            had_run_in_use,
            coming_threshold: None,
            jobs,
        };
        let mut app = Self {
            views: Views::new(&investigation, &launch),
            view: View::Queue,
            saved_views: BTreeMap::new(),
            shared: SharedState {
                investigation,
                revision: Revision::default(),
                selection: Selection::default(),
                runs: Runs::default(),
                drift: Derived::default(),
                ids: IdDisplay::default(),
                theme: launch.theme,
            },
            background,
            input: InputState::default(),
            launch,
            overlay: None,
            notes: Vec::new(),
        };
        app.shared.ids.measure(&app.shared.investigation);
        app.note_first_alerts();
        app.list_notes(notes);
        last_visit.into_iter().for_each(|visit| app.return_to(&visit, last_subject));
        app
    }

    fn return_to(&mut self, visit: &LastVisit, subject: Option<Node>) {
        if !self.shared.investigation.scoring().has_model() && can_train(&self.shared.investigation) {
            return;
        } else if let Err(error) = self.views.queue.open_view(&visit.view, &self.shared.investigation) {
            self.warn(format!("Your last view no longer fits the data: {error:#}"));
        }
        if let Some(subject) = subject {
            self.shared.selection.select(subject);
            self.views.queue.return_to(subject);
        }
        self.view = View::NUMBERED
            .get(visit.page)
            .copied()
            .filter(|&view| view != View::Training)
            .unwrap_or(View::Queue);
    }

    /// Remembers the place, and names what could not be saved.
    pub fn finish(&self) -> Result<()> {
        let SharedState { investigation, selection, .. } = &self.shared;
        let failures = self.background.owner.failures();
        ensure!(failures.is_empty(), "these were not saved:\n{}", failures.join("\n"));
        if !investigation.keeps_alerts {
            return Ok(());
        }
        let visit = LastVisit {
            view: self.views.queue.view_to_return_to(investigation),
            subject: Some(investigation.data().id(selection.subject()).to_owned()),
            subject_key: investigation.data().key(selection.subject()),
            page: View::NUMBERED.iter().position(|&view| view == self.view).unwrap_or(0),
            last_alert: investigation
                .last_seen_alert
                .map(|seen| seen.max(investigation.alerts.cursor.last_alert)),
        };
        investigation.opened.workspace.save_visit(&author(), &visit)
    }

    pub fn has_quit(&self) -> bool {
        self.input.has_quit
    }

    pub fn take_requests(&mut self) -> Vec<TerminalRequest> {
        std::mem::take(&mut self.input.requests)
    }

    /// Takes what the editor has left.
    pub fn take_in_text(&mut self, case: u32, change: Result<Option<CaseChange>>) {
        match change {
            Ok(None) => self.say("Nothing was written, so nothing was saved"),
            Ok(Some(change)) => self.carry_out(Message::Edit(Edit::Case(Some(case), vec![change]))),
            Err(error) => self.warn(format!("{error:#}")),
        }
    }

    pub fn is_saving(&self) -> bool {
        self.background.owner.is_busy() || !self.input.typed_ahead.is_empty()
    }

    /// Whether the selection is about to change, since a search or a new list is on its way.
    pub fn is_waiting(&self) -> bool {
        match &self.overlay {
            Some(overlay) => overlay.holds_keys(),
            None => self.background.owner.holds_keys() || self.views.get(self.view).is_in_flux(),
        }
    }

    pub(super) fn say(&mut self, text: impl Into<String>) {
        self.input.status = Some(StatusMessage { text: text.into(), is_warning: false });
    }

    pub(super) fn warn(&mut self, text: impl Into<String>) {
        self.input.status = Some(StatusMessage { text: text.into(), is_warning: true });
    }

    /// The scopes of the view, nearest first.
    pub(super) fn view_scopes(&self) -> Vec<Scope> {
        [self.views.get(self.view).scopes(), vec![Scope::Moving, Scope::Everywhere]].concat()
    }

    pub fn scopes(&self) -> Vec<Scope> {
        self.overlay.as_ref().map_or_else(|| self.view_scopes(), |overlay| overlay.scopes().to_vec())
    }

    /// Takes in finished work, and asks for all that the screen shows.
    pub fn update(&mut self) {
        self.take_in_reports();
        self.update_components();
        while !self.is_waiting()
            && let Some(event) = self.input.typed_ahead.pop_front()
        {
            self.handle_now(event);
            self.update_components();
        }
        self.background.owner.start(&self.shared.investigation, &self.background.jobs);
    }

    /// The queue's row becomes the subject, but never by itself while another view is about the old one.
    pub(super) fn take_in_choice(&mut self) {
        let is_about_subject =
            matches!(self.view, View::Graph | View::Account | View::Funds) && self.input.has_begun;
        if !is_about_subject && let Some(node) = self.views.queue.take_choice() {
            self.shared.selection.select(node);
        }
    }

    fn update_components(&mut self) {
        let jobs = self.background.jobs.clone();
        if let Some(overlay) = &mut self.overlay {
            let outcome = overlay.update(&self.shared.context(), &jobs);
            self.conclude(outcome);
        }
        self.views.queue.update_rows(&self.shared.context(), &jobs);
        self.take_in_choice();
        self.views.get_mut(self.view).update(&self.shared.context(), &jobs);

        let SharedState { investigation, revision, selection, drift, .. } = &mut self.shared;
        if matches!(self.view, View::Queue | View::Graph) && self.views.queue.has_listed() {
            selection.update(investigation, *revision, &jobs);
        }
        if investigation.scoring().is_final() {
            let key = (
                revision.model,
                investigation.generation,
                investigation.data().node_count() / DRIFT_ROWS,
                investigation.verdict_index.history.len(),
            );
            drift.want(key, &jobs, || with(investigation, Drift::measure));
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let cx = &self.shared.context();
        let is_other_entity = self.view == View::Account
            && self.views.account.entity().is_some_and(|entity| !entity.kind.is_party());
        let chrome = HeaderAndFooter {
            view: self.view,
            title: if is_other_entity { "Entity" } else { self.view.title() },
            scopes: self.scopes(),
            status: self.input.status.as_ref(),
            activity: self.background.feed.activity(),
            is_unreadable: self.background.unreadable.is_some(),
            unread_files: self
                .notes
                .iter()
                .filter(|note| note.notice && note.topic == Topic::NotRead)
                .count(),
            unsaved: self.background.owner.failures().len(),
        };
        let body = chrome.draw(cx, canvas, screen);
        self.views.get(self.view).draw(cx, canvas, body);
        self.overlay.iter().for_each(|overlay| overlay.draw(cx, canvas, body));
        self.input.targets.replace(std::mem::take(&mut canvas.targets));
    }
}
