//! Gives the terminal back when we die with no chance to: killed, or aborted by the allocator or libtorch.
//!
//! A shell waits on a pipe from us, which closes only when we are gone.

use std::process::{Child, Command, Stdio};

const SCRIPT: &str = r#"read -r _; printf '%s\r\n' "$1"; stty sane <&1 2>/dev/null"#;
const MESSAGE: &str = "txlens: the explorer was killed or has crashed, perhaps for lack of memory. \
    Saved verdicts and finished runs are safe.";

pub struct Watchdog(Option<Child>);

impl Watchdog {
    /// `restoring` is what to write to the terminal. Without a shell there is no watchdog, and no error.
    pub fn start(restoring: &str) -> Self {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "txlens", &format!("{restoring}{MESSAGE}")]);
        Self(shell.stdin(Stdio::piped()).spawn().ok())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}
