//! Waits for keys, finished jobs and signals, and draws only after one of them.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use crossterm::event::Event;
use rustix::process::{Signal, getpgrp, getpid, kill_current_process_group, kill_process};
use rustix::termios::tcgetpgrp;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use super::app::TerminalRequest;
use super::clipboard;
use super::explorer::Explorer;
use super::launch::{LaunchOptions, Target};
use super::terminal::{self, Screen};

/// Between frames of a progress bar.
const TICK: Duration = Duration::from_millis(80);
/// How long the reading of keys may take to notice that an editor is to have them.
const INPUT_POLL: Duration = Duration::from_millis(150);
/// These ask us to go, so what was typed is saved first.
const ENDING_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// Without a target, the user is asked for one.
pub fn run(target: Option<Target>, launch: LaunchOptions) -> Result<()> {
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    ensure!(
        has_terminal,
        "the explorer needs a terminal; in a script, use `txlens flagged DATA`, `score` or `info` (see --help)"
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    terminal::guard_against_panics();
    let result = runtime.block_on(explore(target, launch));
    terminal::leave();
    runtime.shutdown_background();
    result
}

async fn explore(target: Option<Target>, launch: LaunchOptions) -> Result<()> {
    let mut mouse = launch.mouse;
    let mut ended = ending()?;
    let mut resumed = signal(SignalKind::from_raw(SIGCONT))?;
    let mut suspended = signal(SignalKind::from_raw(SIGTSTP))?;
    let mut screen = Screen::enter(mouse)?;
    let mut explorer = Explorer::new(target, launch, tokio::runtime::Handle::current());
    let is_paused = Arc::new(AtomicBool::new(false));
    let mut input = read_input(is_paused.clone());
    let mut was_stopped = false;
    while !explorer.has_quit()? {
        if std::mem::take(&mut was_stopped) {
            // Taking the terminal from the background would stop us again, so that `kill %1` could never end us.
            tokio::select! {
                () = in_foreground() => screen = Screen::enter(mouse)?,
                _ = ended.recv() => break,
            }
        }
        // The only way for drawing to fail is that the terminal has gone.
        if screen.draw(|frame| explorer.draw(frame)).is_err() {
            break;
        }
        explorer.update_after_frame();
        let is_animated = explorer.is_animated();
        tokio::select! {
            event = input.recv() => match event {
                Some(event) => explorer.handle(event),
                None => break,
            },
            () = explorer.woken() => {}
            () = tokio::time::sleep(TICK), if is_animated => {}
            _ = resumed.recv() => was_stopped = true,
            _ = suspended.recv() => {
                terminal::leave();
                while_stoppable(|| kill_process(getpid(), Signal::TSTP))?;
                was_stopped = true;
                continue;
            }
            _ = ended.recv() => break,
        }
        while let Ok(event) = input.try_recv() {
            explorer.handle(event);
        }
        explorer.update();
        for request in explorer.take_requests() {
            match request {
                TerminalRequest::Copy(text) => clipboard::copy(text)?,
                TerminalRequest::Mouse(on) => {
                    mouse = on;
                    terminal::set_mouse(on)?;
                }
                TerminalRequest::RunEditor(case, text) => {
                    is_paused.store(true, Ordering::SeqCst);
                    tokio::time::sleep(INPUT_POLL).await;
                    terminal::leave();
                    explorer.take_in_text(case, while_stoppable(|| text.edit()));
                    screen = Screen::enter(mouse)?;
                    is_paused.store(false, Ordering::SeqCst);
                    explorer.update();
                }
                TerminalRequest::Suspend => {
                    terminal::leave();
                    // The whole group, as the terminal itself would, so that a `make` above us stops too.
                    while_stoppable(|| kill_current_process_group(Signal::TSTP))?;
                    was_stopped = true;
                }
            }
        }
    }
    explorer.finish().await
}

/// Lets SIGTSTP stop the process in the usual way during `work`, which must have given the terminal back.
#[allow(unsafe_code)]
fn while_stoppable<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: a zeroed action is the default one, and the action that is put back is the one that was installed.
    let mut ours: libc::sigaction = unsafe { std::mem::zeroed() };
    unsafe { libc::sigaction(SIGTSTP, &std::mem::zeroed(), &mut ours) };
    let result = work();
    unsafe { libc::sigaction(SIGTSTP, &ours, std::ptr::null_mut()) };
    result
}

async fn in_foreground() {
    while tcgetpgrp(io::stdin()).is_ok_and(|group| group != getpgrp()) {
        tokio::time::sleep(TICK).await;
    }
}

fn read_input(is_paused: Arc<AtomicBool>) -> mpsc::UnboundedReceiver<Event> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || -> Option<()> {
        loop {
            if is_paused.load(Ordering::SeqCst) {
                std::thread::sleep(TICK);
            } else if crossterm::event::poll(INPUT_POLL).ok()? {
                sender.send(crossterm::event::read().ok()?).ok()?;
            }
        }
    });
    receiver
}

/// Yields when a signal or a closed terminal tells us to go.
fn ending() -> io::Result<mpsc::UnboundedReceiver<()>> {
    let (on_signal, ended) = mpsc::unbounded_channel();
    let on_hangup = on_signal.clone();
    let mut signals = Signals::new(ENDING_SIGNALS)?;
    std::thread::spawn(move || signals.forever().for_each(|_| _ = on_signal.send(())));
    std::thread::spawn(move || {
        terminal::wait_for_hangup();
        on_hangup.send(())
    });
    Ok(ended)
}
