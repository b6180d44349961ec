//! Taking over the terminal, and giving it back however the program ends.

use std::io::{self, BufWriter, Stdout, StdoutLock, Write};
use std::mem::ManuallyDrop;
use std::sync::Mutex;

use crossterm::cursor::Show;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use crossterm::{execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};
use rustix::event::{PollFd, PollFlags, poll};

use super::watchdog::Watchdog;

/// Clicks and the wheel. crossterm's own command also reports every movement, which would cause a frame each.
const ENABLE_MOUSE: &str = "\x1b[?1000h\x1b[?1006h";

/// Panics in background threads, to be printed once the screen is gone.
static HELD_BACK: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Present while we have the terminal.
static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

pub struct Screen {
    /// ratatui's own clean-up prints an error, and so panics, if the terminal has gone.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl Screen {
    pub fn enter(mouse: bool) -> io::Result<Self> {
        // The shell may have reset the mode while we were stopped, unknown to crossterm.
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        if let Ok(mut watchdog) = WATCHDOG.lock() {
            watchdog.get_or_insert_with(|| Watchdog::start(&restoring()));
        }
        execute!(io::stdout(), terminal::EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste)?;
        set_mouse(mouse)?;
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 17, io::stdout()));
        Ok(Self { terminal: ManuallyDrop::new(Terminal::new(backend)?) })
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(paint)?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }
}

/// The escapes that undo all of `Screen::enter`.
fn restoring() -> String {
    let mut escapes = Vec::new();
    let _ = queue!(
        escapes,
        EndSynchronizedUpdate,
        DisableMouseCapture,
        DisableBracketedPaste,
        terminal::LeaveAlternateScreen,
        Show
    );
    String::from_utf8_lossy(&escapes).into_owned()
}

pub fn leave() {
    if WATCHDOG.lock().map_or(true, |mut watchdog| watchdog.take().is_some()) {
        let _ = execute!(io::stdout(), Print(restoring()));
        let _ = terminal::disable_raw_mode();
    }
    for message in HELD_BACK.lock().map(|mut held| std::mem::take(&mut *held)).unwrap_or_default() {
        let _ = writeln!(io::stderr(), "{message}");
    }
}

/// Gives the terminal back from any thread, if we have it. Nothing is drawn while the result is held.
pub fn abandon_screen() -> Option<StdoutLock<'static>> {
    let is_entered = WATCHDOG.lock().is_ok_and(|watchdog| watchdog.is_some());
    is_entered.then(|| io::stdout().lock()).inspect(|_| leave())
}

pub fn set_mouse(on: bool) -> io::Result<()> {
    if on { execute!(io::stdout(), Print(ENABLE_MOUSE)) } else { execute!(io::stdout(), DisableMouseCapture) }
}

/// A panic on this thread gives the terminal back first, so that its message can be read.
pub fn guard_against_panics() {
    let screen_thread = std::thread::current().id();
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == screen_thread {
            leave();
            usual(panic);
        } else if let Ok(mut held) = HELD_BACK.lock() {
            held.push(panic.to_string());
        }
    }));
}

/// Returns when the terminal has closed. crossterm does not notice that, and no signal need come.
pub fn wait_for_hangup() {
    let stdin = io::stdin();
    while poll(&mut [PollFd::new(&stdin, PollFlags::empty())], None) == Err(rustix::io::Errno::INTR) {}
}

#[cfg(test)]
#[path = "../../tests/it/pty.rs"]
mod pty;

#[cfg(test)]
mod tests {

    use std::io::Read;
    use std::process::Command;

    use rustix::termios::{LocalModes, tcgetattr};

    use super::*;

    const IN_TERMINAL: &str = "TXLENS_TEST_IN_TERMINAL";

    /// Runs itself again in a pseudo-terminal, and panics there.
    #[test]
    fn a_panic_restores_the_terminal_before_its_message() {
        if std::env::var_os(IN_TERMINAL).is_some() {
            guard_against_panics();
            let _screen = Screen::enter(true).unwrap();
            let _ = std::thread::spawn(|| panic!("in the background")).join();
            panic!("on the screen");
        }

        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["a_panic_restores", "--nocapture"])
            .env(IN_TERMINAL, "1")
            .env("RUST_BACKTRACE", "0")
            .env("TERM", "xterm");
        let mut master = super::pty::attach(&mut command);
        assert!(!command.status().unwrap().success());
        assert!(tcgetattr(&master).unwrap().local_modes.contains(LocalModes::ICANON));

        let mut written = Vec::new();
        let _ = master.read_to_end(&mut written);
        let written = String::from_utf8_lossy(&written);
        let (_, after_leaving) = written.split_once("\x1b[?1049l").unwrap();
        assert!(
            after_leaving.contains("in the background") && after_leaving.contains("on the screen"),
            "{written}"
        );
    }
}
