use std::path::PathBuf;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use txlens::internals::session::ScoreRequest;
use txlens::internals::tui::{Action, Explorer, LaunchOptions, Scope, Target, Theme, keys};
use txlens::internals::workspace::{DataSource, Workspace};

use crate::support::{PROGRAM, Sandbox, eventually};

/// What the scenarios are written with.
pub mod actions {
    pub use txlens::internals::tui::Action::*;
    pub use txlens::internals::tui::{Axis, Motion, ScoresPage, View};
    pub use txlens::internals::workspace::{ListKind, Verdict};

    pub use super::Step::ClearLine;
    pub(crate) use super::{act, steps};
}

#[derive(Clone)]
pub enum Step {
    Do(Action),
    Type(String),
    ClearLine,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self::Do(action)
    }
}

impl From<&str> for Step {
    fn from(text: &str) -> Self {
        Self::Type(text.to_owned())
    }
}

impl From<String> for Step {
    fn from(text: String) -> Self {
        Self::Type(text)
    }
}

impl From<PathBuf> for Step {
    fn from(path: PathBuf) -> Self {
        Self::Type(path.display().to_string())
    }
}

/// Actions, and texts or paths to type, in their order.
macro_rules! steps {
    ($($step:expr),* $(,)?) => { vec![$($crate::explorer::driver::Step::from($step)),*] };
}
pub(crate) use steps;

/// `act!(driver, Filter, "amount > 5", Open)` gives the screen after these steps.
macro_rules! act {
    ($driver:expr, $($step:expr),+ $(,)?) => { $driver.act([$($crate::explorer::driver::Step::from($step)),+]) };
}
pub(crate) use act;

/// By its name in the table of keys. `None` for one that no scenario needs.
pub fn key_called(name: &str) -> Option<KeyEvent> {
    let code = match name {
        "enter" => KeyCode::Enter,
        "tab" => KeyCode::Tab,
        "esc" => KeyCode::Esc,
        "space" => KeyCode::Char(' '),
        "up" => KeyCode::Up,
        "down" => KeyCode::Down,
        _ => KeyCode::Char(name.parse().ok()?),
    };
    Some(code.into())
}

pub struct Driver {
    pub explorer: Explorer,
    pub terminal: Terminal<TestBackend>,
    runtime: tokio::runtime::Runtime,
}

impl Driver {
    pub fn open(origin: DataSource, workspace: Workspace, theme: Theme) -> Self {
        Self::launch(origin, workspace, theme, ScoreRequest::InUse)
    }

    pub fn with_scores(sandbox: &Sandbox, data: &str, scores: &str) -> Self {
        let origin = DataSource::resolve(&sandbox.path(data)).unwrap();
        Self::launch(
            origin,
            sandbox.workspace(data),
            Theme::default(),
            ScoreRequest::Outside(sandbox.path(scores)),
        )
    }

    fn launch(origin: DataSource, workspace: Workspace, theme: Theme, scores: ScoreRequest) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let target = Target { options: workspace.options(&origin).unwrap(), origin, workspace };
        let device = txlens::internals::model::DeviceChoice::Cpu;
        let launch = LaunchOptions {
            scores,
            policy: Default::default(),
            device,
            memory: None,
            theme,
            mouse: true,
            program: PROGRAM.into(),
        };
        let mut driver = Self {
            explorer: Explorer::new(Some(target), launch, runtime.handle().clone()),
            terminal: Terminal::new(TestBackend::new(160, 50)).unwrap(),
            runtime,
        };
        driver.settle();
        driver
    }

    pub fn on(sandbox: &Sandbox, data: &str) -> Self {
        Self::open(
            DataSource::resolve(&sandbox.path(data)).unwrap(),
            sandbox.workspace(data),
            Theme::default(),
        )
    }

    pub fn draw(&mut self) -> String {
        self.explorer.update();
        let buffer = self.terminal.draw(|frame| self.explorer.draw(frame)).unwrap().buffer.clone();
        self.explorer.update();
        buffer
            .content
            .chunks(buffer.area.width.into())
            .map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>() + "\n")
            .collect()
    }

    /// The screen, once all background work is on it.
    pub fn settle(&mut self) -> String {
        assert!(eventually(|| (0..2).all(|_| self.explorer.is_settled() & !self.draw().is_empty())
            && self.explorer.is_settled()));
        self.draw()
    }

    pub fn wait_for(&mut self, text: &str) -> String {
        assert!(eventually(|| self.draw().contains(text)), "{text:?} never came:\n{}", self.draw());
        self.settle()
    }

    /// Presses the keys of a step, and does not wait. It fails where the screen has no key for it.
    #[track_caller]
    pub fn send(&mut self, step: impl Into<Step>) {
        let scopes = self.explorer.scopes();
        let events = match step.into() {
            Step::Do(action) => {
                let names =
                    keys::of(&scopes).filter(|own| own.action == action).flat_map(|own| own.keys.split(' '));
                let key =
                    names.filter_map(key_called).find(|&key| keys::action_for(key, &scopes) == Some(action));
                vec![key.unwrap_or_else(|| panic!("no key does {action:?} in {scopes:?}:\n{}", self.draw()))]
            }
            Step::Type(text) => {
                assert_eq!(scopes[0], Scope::Prompt, "nothing takes the text {text:?}:\n{}", self.draw());
                text.chars().map(|letter| KeyCode::Char(letter).into()).collect()
            }
            Step::ClearLine => vec![KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL)],
        };
        events.into_iter().for_each(|key| self.explorer.handle(Event::Key(key)));
    }

    /// Takes each step once the one before is on the screen, and gives the last screen.
    #[track_caller]
    pub fn act(&mut self, steps: impl IntoIterator<Item = Step>) -> String {
        for step in steps {
            self.send(step);
            self.settle();
        }
        self.settle()
    }

    /// The screen must have this text wherever the terminal is of a usual size, and no size may break it.
    #[track_caller]
    pub fn assert_shows_at_sizes(&mut self, text: &str, sizes: impl IntoIterator<Item = (u16, u16)>) {
        for (width, height) in sizes.into_iter().chain([(80, 24), (160, 50)]) {
            self.resize(width, height);
            let screen = self.draw();
            assert!(!screen.contains("internal error"), "at {width}×{height}:\n{screen}");
            if width >= 80 && height >= 24 {
                let is_whole =
                    screen.starts_with(" txlens") && !screen.lines().last().unwrap().trim().is_empty();
                assert!(is_whole && screen.contains(text), "{text:?} at {width}×{height}:\n{screen}");
            }
        }
    }

    pub fn click_at(&mut self, column: u16, row: u16) {
        self.explorer.handle(Event::Mouse(MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column,
            row,
            modifiers: KeyModifiers::NONE,
        }));
    }

    pub fn click(&mut self, text: &str) -> String {
        let screen = self.settle();
        let (row, before) = screen
            .lines()
            .enumerate()
            .find_map(|(row, line)| Some((row, &line[..line.find(text)?])))
            .unwrap();
        self.click_at(before.chars().count() as u16, row as u16);
        self.settle()
    }

    pub fn resize(&mut self, width: u16, height: u16) {
        self.terminal.backend_mut().resize(width, height);
    }

    /// The id in the title of the details.
    pub fn subject(&mut self) -> String {
        let screen = self.settle();
        let title = screen.lines().nth(1).unwrap().rsplit("╭ ").next().unwrap();
        title.split(" ─").next().unwrap().rsplit(' ').next().unwrap().to_owned()
    }

    /// As `q` does, which remembers the place.
    pub fn quit(mut self) {
        self.runtime.block_on(self.explorer.finish()).unwrap();
    }
}
