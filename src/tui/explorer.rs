//! The explorer from the outside: it loads the data, asks what the files leave open, has a new ledger's
//! schema confirmed, and then runs the app.

use anyhow::{Error, Result};
use crossterm::event::Event;
use ratatui::Frame;
use ratatui::text::{Line, Span};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, UnboundedReceiver};

use super::action::{Action, Scope};
use super::app::{App, Request};
use super::cursor::Cursor;
use super::jobs::{Jobs, Message};
use super::schema::{self, SchemaScreen};
use super::theme::{ACCENT, FAINT, STRONG};
use super::widgets::{Canvas, centred, gauge, wrap};
use super::{Launch, follower, keys};
use crate::data::Note;
use crate::investigate::Desk;
use crate::model::Compute;
use crate::progress::Progress;
use crate::read::Question;
use crate::session;
use crate::text::printable;

enum Loaded {
    /// A ledger that is opened for the first time. Nothing about it is saved yet.
    Unconfirmed(Box<SchemaScreen>),
    Ready(Box<Desk>, Vec<Note>),
}

enum Phase {
    Loading(Progress, tokio::sync::oneshot::Receiver<Result<Loaded>>),
    Confirming(Box<SchemaScreen>),
    Asking(Question, Cursor),
    Ready(Box<App>),
    Over(Option<Error>),
}

pub struct Explorer {
    launch: Launch,
    jobs: Jobs,
    messages: UnboundedReceiver<Message>,
    phase: Phase,
    /// The schema screen as it was before a change, to go back to if the data cannot be read that way.
    before_change: Option<Box<SchemaScreen>>,
}

impl Explorer {
    pub fn new(launch: Launch, runtime: Handle) -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        let jobs = Jobs::new(runtime, sender);
        Self { phase: load(&launch, &jobs), launch, jobs, messages, before_change: None }
    }

    pub fn is_loading(&self) -> bool {
        matches!(self.phase, Phase::Loading(..))
    }

    /// Whether all background work is done and shown.
    pub fn is_settled(&self) -> bool {
        self.jobs.is_idle() && self.messages.is_empty() && !self.is_loading()
    }

    /// The error is the one that kept the data from opening.
    pub fn has_quit(&mut self) -> Result<bool> {
        match &mut self.phase {
            Phase::Over(error) => error.take().map_or(Ok(true), Err),
            Phase::Ready(app) => Ok(app.quit),
            _ => Ok(false),
        }
    }

    pub(super) fn take_requests(&mut self) -> Vec<Request> {
        if let Phase::Ready(app) = &mut self.phase { std::mem::take(&mut app.requests) } else { Vec::new() }
    }

    pub(super) async fn next_message(&mut self) {
        let message = self.messages.recv().await;
        message.into_iter().for_each(|message| self.receive(message));
    }

    /// Verdicts and files that were asked for just before quitting still get written.
    pub(super) async fn finish_saving(&mut self) -> Result<()> {
        while matches!(&self.phase, Phase::Ready(app) if app.casework.is_saving()) {
            self.next_message().await;
        }
        match &self.phase {
            Phase::Ready(app) if !app.casework.failures.is_empty() => {
                anyhow::bail!("these were not saved:\n{}", app.casework.failures.join("\n"))
            }
            _ => Ok(()),
        }
    }

    fn receive(&mut self, message: Message) {
        match &mut self.phase {
            Phase::Ready(app) => message(app),
            Phase::Loading(_, result) => {
                let Ok(result) = result.try_recv() else { return };
                self.phase = match result.map_err(Error::downcast::<Question>) {
                    Ok(Loaded::Unconfirmed(mut screen)) => {
                        screen.cursor.at = self
                            .before_change
                            .take()
                            .map_or(0, |before| before.cursor.at.min(screen.opened.preview.len() - 1));
                        Phase::Confirming(screen)
                    }
                    Ok(Loaded::Ready(desk, notes)) => {
                        follower::start(desk.opened.workspace.clone(), self.jobs.clone());
                        Phase::Ready(Box::new(App::new(*desk, notes, self.launch.clone(), self.jobs.clone())))
                    }
                    Err(Ok(question)) => Phase::Asking(question, Cursor::default()),
                    Err(Err(error)) => self.after_failure(error),
                };
            }
            _ => {}
        }
    }

    fn after_failure(&mut self, error: Error) -> Phase {
        let Some(mut screen) = self.before_change.take() else { return Phase::Over(Some(error)) };
        screen.problem = Some(format!("{error:#}"));
        Phase::Confirming(screen)
    }

    fn on_schema_message(&mut self, message: schema::Message) {
        let Phase::Confirming(screen) = std::mem::replace(&mut self.phase, Phase::Over(None)) else { return };
        match message {
            schema::Message::Accept => self.launch.options = screen.opened.options,
            schema::Message::Change(options) => {
                self.launch.options = *options;
                self.before_change = Some(screen);
            }
            schema::Message::Quit => return self.launch.workspace.discard_if_unsettled(),
        }
        self.phase = load(&self.launch, &self.jobs);
    }

    pub fn handle(&mut self, event: Event) {
        let scope = if matches!(self.phase, Phase::Confirming(_)) { Scope::Schema } else { Scope::Popup };
        let action =
            event.as_key_press_event().and_then(|key| keys::action_for(key, &[scope, Scope::Moving]));
        match (&mut self.phase, action) {
            (Phase::Ready(app), _) => app.handle(event),
            (Phase::Confirming(screen), Some(action)) => {
                if let Some(message) = screen.act(action) {
                    self.on_schema_message(message);
                }
            }
            (Phase::Asking(question, cursor), Some(Action::Move(motion))) => {
                cursor.go(motion, question.choices.len())
            }
            (Phase::Asking(question, cursor), Some(Action::Open)) => {
                let answer =
                    question.choices.get(cursor.at).map(|choice| (question.setting, choice.value.clone()));
                self.launch.options.answers.extend(answer);
                self.phase = load(&self.launch, &self.jobs);
            }
            (Phase::Asking(question, _), Some(Action::Cancel)) => {
                let error = question.clone().into();
                self.phase = self.after_failure(error);
            }
            (Phase::Loading(..), Some(Action::Cancel)) => self.phase = Phase::Over(None),
            _ => {}
        }
    }

    /// Takes in finished work, draws, and starts the work that the new state calls for.
    pub fn draw(&mut self, frame: &mut Frame) {
        while let Ok(message) = self.messages.try_recv() {
            self.receive(message);
        }
        let screen = frame.area();
        let mut canvas = Canvas::new(frame.buffer_mut(), self.launch.look);
        match &mut self.phase {
            Phase::Ready(app) => app.draw(&mut canvas, screen),
            Phase::Loading(progress, _) => {
                let (stage, share) = progress.state();
                let inner = canvas.panel(centred(screen, 64, 6), Line::styled("txlens", STRONG), None, true);
                let bar = Line::from(gauge(share, inner.width.into()));
                canvas.lines(inner, [Line::default(), Line::raw(stage), bar, Line::styled("q quits", FAINT)]);
            }
            Phase::Confirming(schema) => schema.draw(&mut canvas, screen),
            Phase::Asking(question, cursor) => draw_question(&mut canvas, screen, question, cursor),
            Phase::Over(_) => {}
        }
        let caret = canvas.caret;
        self.launch.look.restrict(frame.buffer_mut());
        caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
    }
}

fn load(launch: &Launch, jobs: &Jobs) -> Phase {
    let (Launch { origin, workspace, options, scores, device, memory, .. }, progress) =
        (launch.clone(), Progress::hidden());
    let ((sender, receiver), watched) = (tokio::sync::oneshot::channel(), progress.clone());
    progress.stage("Opening the data", 1);
    let open = move || {
        let compute = Compute::new(device, memory)?;
        let is_first_opening = !options.schema.is_settled() && !options.schema.by_names_alone;
        let opened = workspace.read(origin, options, &progress)?;
        if is_first_opening && !opened.preview.is_empty() {
            return Ok(Loaded::Unconfirmed(Box::new(SchemaScreen::new(opened))));
        }
        opened.remember()?;
        // The header names the device, and must not be the one to wait for CUDA.
        compute.name();
        let (desk, notes) = session::investigate(opened, &scores, compute, &progress)?;
        Ok(Loaded::Ready(Box::new(desk), notes))
    };
    jobs.spawn(open, |result, jobs| {
        let _ = sender.send(result);
        jobs.send(|_| ());
    });
    Phase::Loading(watched, receiver)
}

fn draw_question(canvas: &mut Canvas, screen: ratatui::layout::Rect, question: &Question, cursor: &Cursor) {
    let mut lines: Vec<Line> = wrap(&question.cause, usize::from(screen.width.min(76)).saturating_sub(4))
        .into_iter()
        .map(Line::raw)
        .collect();
    lines.extend([
        Line::styled("Choose with the arrows and Enter; the answer is remembered.", FAINT),
        Line::default(),
    ]);
    let area = centred(screen, 76, (lines.len() + question.choices.len().min(20) + 2) as u16);
    let inner = canvas.panel(
        area,
        Line::styled(format!("txlens needs to know: {}", question.setting.name()), STRONG),
        None,
        true,
    );
    let rest = canvas.lines(inner, lines);
    canvas.list(rest, Scope::Popup, cursor, question.choices.len(), true, |index| {
        let choice = &question.choices[index];
        Line::from(vec![
            Span::styled(crate::text::pad(&printable(&choice.value), 22), ACCENT),
            Span::styled(format!(" {}", printable(&choice.hint)), FAINT),
        ])
    });
}
