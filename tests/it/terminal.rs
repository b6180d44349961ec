//! The real binary in a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::support::{PROGRAM, Sandbox, assert_has, eventually, rows};

struct StartupState {
    master: Option<File>,
    child: Child,
    screen: vt100::Parser,
    written: Vec<u8>,
}

impl StartupState {
    /// With `controlling`, the terminal is the session's own and so sends signals, as a real one does.
    fn start(sandbox: &Sandbox, words: &[&str], controlling: bool) -> Self {
        let mut command = Command::new(if controlling { "setsid" } else { "env" });
        command.args(controlling.then_some("--ctty")).args(words);
        let master = crate::pty::attach(&mut command);
        tcsetwinsize(&master, Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        command
            .current_dir(sandbox.path(""))
            .env("TXLENS_HOME", sandbox.path("home"))
            .env("TERM", "xterm-256color")
            .env_remove("NO_COLOR")
            .env_remove("TMUX");
        if !controlling {
            command.process_group(0);
        }
        Self {
            child: command.spawn().unwrap(),
            master: Some(master),
            screen: vt100::Parser::new(24.try_into().unwrap(), 100.try_into().unwrap(), 0),
            written: Vec::new(),
        }
    }

    fn type_in(&mut self, keys: &str) {
        self.master.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    fn look(&mut self) -> &vt100::Screen {
        let seen = self.written.len();
        let _ = self.master.as_ref().map(|mut master| master.read_to_end(&mut self.written));
        self.screen.process(&self.written[seen..]);
        self.screen.screen()
    }

    fn wait_for(&mut self, text: &str) {
        assert!(
            eventually(|| self.look().contents().contains(text)),
            "{text:?} never came:\n{}",
            self.look().contents()
        );
    }

    fn wait_for_exit(&mut self) {
        assert!(eventually(|| {
            self.look();
            self.child.try_wait().unwrap().is_some()
        }));
    }

    fn is_restored(&mut self) -> bool {
        let is_cooked = tcgetattr(self.master.as_ref().unwrap())
            .unwrap()
            .local_modes
            .contains(LocalModes::ICANON | LocalModes::ECHO);
        let screen = self.look();
        is_cooked
            && !screen.alternate_screen()
            && !screen.hide_cursor()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    }
}

impl Drop for StartupState {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn trained() -> Sandbox {
    let sandbox = Sandbox::with_data(1500);
    sandbox.run("train data --model bayes");
    sandbox
}

#[test]
fn keys_the_mouse_and_the_clipboard_work_and_quitting_restores_the_terminal() {
    let sandbox = trained();
    let mut session = StartupState::start(&sandbox, &["env", "NO_COLOR=1", PROGRAM, "data"], true);
    session.wait_for("flagged");
    assert!(session.look().cell(3, 5).unwrap().inverse(), "the selection shows without colour");
    session.type_in("\x1b[<0;5;6M\x1b[<0;5;6m");
    session.wait_for(" 3/");
    session.type_in("\x1b[ByM");
    session.wait_for("M takes it back");
    assert_eq!(session.look().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    let id = &rows(&sandbox.run("flagged data"))[3]["id"];
    let copied =
        format!("\x1b]52;c;{}\x1b\\", base64::Engine::encode(&base64::engine::general_purpose::STANDARD, id));
    assert!(String::from_utf8_lossy(&session.written).contains(&copied));

    // F gives each alert a row of its own, since a verdict on a ring shows its members first.
    session.type_in("FKfffE\rq");
    session.wait_for_exit();
    assert!(session.is_restored() && session.child.wait().unwrap().success());
    assert_eq!(rows(&sandbox.run("verdicts data")).len(), 3, "verdicts typed just before quitting are saved");
    assert_eq!(sandbox.read("queue.csv").matches(",fraud,,").count(), 3);
}

#[test]
fn a_signal_or_bad_data_leaves_the_terminal_usable() {
    let sandbox = trained();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT] {
        let mut session = StartupState::start(&sandbox, &[PROGRAM, "data"], true);
        session.wait_for("flagged");
        assert!(!session.is_restored());
        kill_process(Pid::from_child(&session.child), signal).unwrap();
        session.wait_for_exit();
        assert!(session.is_restored() && session.look().contents().is_empty(), "{signal:?}");
    }
    sandbox.write("bad.csv", "from,to\na,b\nc\n");
    let mut session = StartupState::start(&sandbox, &[PROGRAM, "bad.csv"], true);
    session.wait_for("bad.csv, line 3");
    assert!(session.is_restored());
}

#[test]
fn the_explorer_says_that_it_waits_for_a_database_and_can_be_left() {
    let sandbox = Sandbox::new();
    let database = rusqlite::Connection::open(sandbox.path("bank.db")).unwrap();
    database.execute_batch("CREATE TABLE t AS SELECT 'a' AS sender, 'b' AS receiver, 5 AS amount").unwrap();
    sandbox.run("info sqlite://bank.db --table t");
    let words = ["env", "TXLENS_DATABASE_TIMEOUT=0", PROGRAM, "sqlite://bank.db", "--table", "t"];
    let mut following = StartupState::start(&sandbox, &words, true);
    following.wait_for("following");
    database.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let opening = StartupState::start(&sandbox, &words, true);
    for mut session in [following, opening] {
        session.wait_for("for the database");
        session.type_in("q");
        session.wait_for_exit();
        assert!(session.is_restored() && session.child.wait().unwrap().success());
    }
}

#[test]
fn the_terminal_is_restored_even_after_a_kill_or_an_abort() {
    let sandbox = trained();
    for signal in [Signal::KILL, Signal::ABORT, Signal::USR1] {
        let mut session = StartupState::start(&sandbox, &[PROGRAM, "data"], false);
        session.wait_for("flagged");
        kill_process(Pid::from_child(&session.child), signal).unwrap();
        session.wait_for("was killed or has crashed");
        assert!(eventually(|| session.is_restored()), "{signal:?}");
    }
}

#[test]
fn when_memory_runs_out_the_terminal_is_restored_and_says_so() {
    let sandbox = trained();
    let mut session = StartupState::start(&sandbox, &[PROGRAM, "data"], true);
    session.wait_for("flagged");
    session.type_in("Ff");
    session.wait_for("Saved");
    let little = Rlimit { current: Some(1 << 20), maximum: None };
    prlimit(Some(Pid::from_child(&session.child)), Resource::Rss, little).unwrap();
    session.wait_for("memory has run out");
    session.wait_for_exit();
    assert!(session.is_restored() && session.child.wait().unwrap().code() == Some(1));
    assert_eq!(rows(&sandbox.run("verdicts data")).len(), 1);
}

#[test]
fn when_the_terminal_closes_the_explorer_ends_and_training_goes_on() {
    for controlling in [true, false] {
        let sandbox = Sandbox::with_data(4000);
        let mut session = StartupState::start(&sandbox, &[PROGRAM, "data"], controlling);
        assert!(eventually(|| {
            session.look();
            sandbox.workspace("data").run(1).is_ok()
        }));
        session.master = None;
        session.wait_for_exit();
        StartupState::start(&sandbox, &[PROGRAM, "data"], true).wait_for("auto (run 1)");
        assert_eq!(sandbox.json("runs data").as_array().unwrap().len(), 1);
    }
}

#[test]
fn ctrl_z_returns_to_the_shell_and_fg_to_the_explorer() {
    let sandbox = trained();
    let mut session =
        StartupState::start(&sandbox, &["bash", "--norc", "--noediting", "+o", "history", "-i"], true);
    session.type_in(&format!("{PROGRAM} data\n"));
    session.wait_for("flagged");
    session.type_in("\x1a");
    session.wait_for("Stopped");
    assert!(session.is_restored());
    session.type_in("fg\n");
    session.wait_for("flagged");
    session.type_in("3");
    session.wait_for("median");
    assert_has(&session.look().contents(), &["Columns"]);
    session.type_in("\x1a");
    assert!(
        eventually(|| session.is_restored() && session.look().contents().matches("Stopped").count() == 2)
    );
    session.type_in("p=$(jobs -p); kill %1; while kill -0 $p; do sleep 0.1; done; echo gone$?\n");
    session.wait_for("gone0");
    assert!(session.is_restored());
}

#[test]
fn a_stop_signal_from_outside_gives_the_terminal_back() {
    let sandbox = trained();
    let mut session = StartupState::start(&sandbox, &[PROGRAM, "data"], false);
    session.wait_for("flagged");
    let explorer = Pid::from_child(&session.child);
    let status = format!("/proc/{}/status", explorer.as_raw_nonzero());
    for _ in 0..2 {
        kill_process(explorer, Signal::TSTP).unwrap();
        assert!(eventually(|| std::fs::read_to_string(&status).unwrap().contains("T (stopped)")));
        assert!(session.is_restored());
        kill_process(explorer, Signal::CONT).unwrap();
        assert!(eventually(|| session.look().alternate_screen()));
        session.wait_for("flagged");
    }
}
