use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use txlens::internals::session::ScoreRequest;
use txlens::internals::tui::{Explorer, LaunchOptions, Target, Theme};
use txlens::internals::workspace::{DataSource, Workspace};

use crate::support::{PROGRAM, Sandbox, eventually};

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

    /// `\n` is Enter, `\t` Tab, `\x1b` Escape, and `\x15` clears a line.
    pub fn send(&mut self, key: char) {
        let event = match key {
            '\n' => KeyCode::Enter.into(),
            '\t' => KeyCode::Tab.into(),
            '\x1b' => KeyCode::Esc.into(),
            '\x15' => KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL),
            other => KeyCode::Char(other).into(),
        };
        self.explorer.handle(Event::Key(event));
    }

    pub fn press(&mut self, keys: &str) -> String {
        for key in keys.chars() {
            self.send(key);
            self.settle();
        }
        self.settle()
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
