//! The explorer from the outside: it has the data chosen, loads it, asks what the files leave open, has a new
//! ledger's mapping confirmed, and then runs the app.

use anyhow::{Error, Result};
use crossterm::event::Event;
use ratatui::Frame;
use ratatui::text::Line;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, UnboundedReceiver};

use super::action::{Action, Scope};
use super::app::{App, TerminalRequest};
use super::jobs::{BackgroundTask, Jobs};
use super::keys;
use super::launch::{LaunchOptions, Target};
use super::opening::load::{self, LoadOutcome};
use super::opening::question::QuestionScreen;
use super::opening::roles::{RolesDecision, RolesScreen};
use super::opening::start::{StartChoice, StartScreen};
use super::theme::{FAINT, STRONG};
use super::widgets::{Canvas, centred, gauge};
use crate::progress::Progress;
use crate::read::Questions;
use crate::session;

enum Phase {
    Choosing(Box<StartScreen>),
    Loading(Progress, BackgroundTask<LoadOutcome>),
    Confirming(Box<RolesScreen>),
    Asking(QuestionScreen),
    Ready(Box<App>),
    Over(Option<Error>),
}

pub struct Explorer {
    target: Option<Target>,
    launch: LaunchOptions,
    jobs: Jobs,
    wakings: UnboundedReceiver<()>,
    phase: Phase,
    /// The screens to go back to if the data cannot be read: that of the roles before a change, or else the first.
    before_change: Option<Box<RolesScreen>>,
    start: Option<Box<StartScreen>>,
}

impl Explorer {
    pub fn new(target: Option<Target>, launch: LaunchOptions, runtime: Handle) -> Self {
        let (sender, wakings) = mpsc::unbounded_channel();
        let jobs = Jobs::new(runtime, sender);
        let mut explorer = Self {
            target,
            launch,
            jobs,
            wakings,
            phase: Phase::Over(None),
            before_change: None,
            start: None,
        };
        explorer.phase = explorer.load();
        explorer
    }

    /// Whether the screen changes with time alone.
    pub fn is_animated(&self) -> bool {
        match &self.phase {
            Phase::Ready(app) => app.is_waiting(),
            phase => matches!(phase, Phase::Loading(..)),
        }
    }

    /// Whether all background work is done and taken in.
    pub fn is_settled(&self) -> bool {
        self.jobs.is_idle() && self.wakings.is_empty() && !self.is_animated()
    }

    /// The error is the one that kept the data from opening.
    pub fn has_quit(&mut self) -> Result<bool> {
        match &mut self.phase {
            Phase::Over(error) => error.take().map_or(Ok(true), Err),
            Phase::Ready(app) => Ok(app.has_quit()),
            _ => Ok(false),
        }
    }

    pub(super) fn take_requests(&mut self) -> Vec<TerminalRequest> {
        if let Phase::Ready(app) = &mut self.phase { app.take_requests() } else { Vec::new() }
    }

    pub(super) fn take_in_text(
        &mut self,
        case: u32,
        change: Result<Option<crate::workspace::cases::CaseChange>>,
    ) {
        if let Phase::Ready(app) = &mut self.phase {
            app.take_in_text(case, change);
        }
    }

    /// Returns when background work has something to show.
    pub(super) async fn woken(&mut self) {
        self.wakings.recv().await;
    }

    /// Verdicts and files that were asked for just before quitting still get written, and the place is remembered.
    pub async fn finish(&mut self) -> Result<()> {
        self.update();
        while matches!(&self.phase, Phase::Ready(app) if app.is_saving()) {
            self.woken().await;
            self.update();
        }
        if let Phase::Ready(app) = &self.phase { app.finish() } else { Ok(()) }
    }

    /// Takes in finished work, and starts the work that the state calls for.
    pub fn update(&mut self) {
        while self.wakings.try_recv().is_ok() {}
        self.update_after_frame();
    }

    /// Drawing has told the panes their sizes, on which some of their values depend. Whatever work has ended meanwhile
    /// must still cause a frame of its own.
    pub(super) fn update_after_frame(&mut self) {
        if let Phase::Loading(_, task) = &mut self.phase
            && let Some(result) = task.take()
        {
            self.phase = self.after_loading(result);
        }
        if let Phase::Ready(app) = &mut self.phase {
            app.update();
        }
    }

    fn load(&self) -> Phase {
        let Some(target) = self.target.clone() else {
            return Phase::Choosing(Box::new(StartScreen::new(session::recent_data().unwrap_or_default())));
        };
        self.start_loading(move |launch, progress| load::open(target, launch, progress))
    }

    fn start_loading(
        &self,
        open: impl FnOnce(&LaunchOptions, &Progress) -> Result<LoadOutcome> + Send + 'static,
    ) -> Phase {
        let launch = self.launch.clone();
        let progress = Progress::hidden();
        progress.stage("Opening the data", 1);
        Phase::Loading(progress.clone(), self.jobs.spawn(move || open(&launch, &progress)))
    }

    fn after_loading(&mut self, result: Result<LoadOutcome>) -> Phase {
        match result.map_err(Error::downcast::<Questions>) {
            Ok(LoadOutcome::Unconfirmed(mut screen)) => {
                let last = screen.opened.preview.len() - 1;
                screen.cursor.at = self.before_change.take().map_or(0, |before| before.cursor.at.min(last));
                Phase::Confirming(screen)
            }
            Ok(LoadOutcome::Ready(session)) => {
                Phase::Ready(Box::new(App::new(*session, self.launch.clone(), self.jobs.clone())))
            }
            Err(Ok(questions)) => Phase::Asking(QuestionScreen::new(questions)),
            Err(Err(error)) => self.after_failure(error),
        }
    }

    fn after_failure(&mut self, error: Error) -> Phase {
        let problem = Some(format!("{error:#}"));
        if let Some(mut screen) = self.before_change.take() {
            screen.problem = problem;
            return Phase::Confirming(screen);
        }
        let Some(mut start) = self.start.take() else { return Phase::Over(Some(error)) };
        start.problem = problem;
        Phase::Choosing(start)
    }

    fn on_choice(&mut self, choice: StartChoice) {
        let Phase::Choosing(start) = std::mem::replace(&mut self.phase, Phase::Over(None)) else { return };
        self.start = Some(start);
        self.phase = match choice {
            StartChoice::Quit => Phase::Over(None),
            StartChoice::GrowingDemo => {
                let jobs = self.jobs.clone();
                self.start_loading(move |launch, progress| load::open_growing_demo(launch, progress, jobs))
            }
            StartChoice::Data(origin) => match load::target_of(origin) {
                Ok(target) => {
                    self.target = Some(target);
                    self.load()
                }
                Err(error) => self.after_failure(error),
            },
        };
    }

    fn on_decision(&mut self, decision: RolesDecision) {
        let Phase::Confirming(screen) = std::mem::replace(&mut self.phase, Phase::Over(None)) else { return };
        let Some(target) = &mut self.target else { return };
        match decision {
            RolesDecision::Accept => target.options = screen.opened.options,
            RolesDecision::Change(options) => {
                target.options = *options;
                self.before_change = Some(screen);
            }
            RolesDecision::Quit => return target.workspace.discard_if_unsettled(),
        }
        self.phase = self.load();
    }

    /// Where keys are looked up now, in order.
    pub fn scopes(&self) -> Vec<Scope> {
        match &self.phase {
            Phase::Ready(app) => app.scopes(),
            Phase::Confirming(screen) if screen.asks_for_delay() => vec![Scope::Prompt],
            Phase::Confirming(_) => vec![Scope::Roles, Scope::Moving],
            Phase::Choosing(_) => vec![Scope::Start, Scope::Moving],
            _ => vec![Scope::Popup, Scope::Moving],
        }
    }

    pub fn handle(&mut self, event: Event) {
        match &mut self.phase {
            Phase::Ready(app) => return app.handle(event),
            Phase::Confirming(screen) if screen.asks_for_delay() => {
                return screen.type_delay(&event).into_iter().for_each(|decision| self.on_decision(decision));
            }
            _ => {}
        }
        let action = event.as_key_press_event().and_then(|key| keys::action_for(key, &self.scopes()));
        let Some(action) = action else { return };
        match (&mut self.phase, action) {
            (Phase::Choosing(start), _) => {
                start.act(action).into_iter().for_each(|choice| self.on_choice(choice))
            }
            (Phase::Confirming(screen), _) => {
                screen.act(action).into_iter().for_each(|decision| self.on_decision(decision))
            }
            (Phase::Asking(screen), Action::Move(motion)) => screen.go(motion),
            (Phase::Asking(screen), Action::Open) => {
                if let Some(answers) = screen.answer() {
                    self.target.iter_mut().for_each(|target| target.options.edits.extend(&answers));
                    self.phase = self.load();
                }
            }
            (Phase::Asking(screen), Action::Cancel) => {
                let error = screen.questions.clone().into();
                self.phase = self.after_failure(error);
            }
            (Phase::Loading(..), Action::Cancel) => self.phase = Phase::Over(None),
            _ => {}
        }
    }

    pub fn draw(&self, frame: &mut Frame) {
        let screen = frame.area();
        let mut canvas = Canvas::new(frame.buffer_mut(), self.launch.theme);
        match &self.phase {
            Phase::Ready(app) => app.draw(&mut canvas, screen),
            Phase::Choosing(start) => start.draw(&mut canvas, screen),
            Phase::Loading(progress, _) => {
                let (stage, share) = progress.state();
                let inner = canvas.panel(centred(screen, 64, 6), Line::styled("txlens", STRONG), None, true);
                let bar = Line::from(gauge(share, inner.width.into()));
                canvas.lines(inner, [Line::default(), Line::raw(stage), bar, Line::styled("q quits", FAINT)]);
            }
            Phase::Confirming(roles) => roles.draw(&mut canvas, screen),
            Phase::Asking(questions) => questions.draw(&mut canvas, screen),
            Phase::Over(_) => {}
        }
        let caret = canvas.caret;
        self.launch.theme.restrict(frame.buffer_mut());
        caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
    }
}
