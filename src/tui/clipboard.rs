//! Copying text. A terminal never answers whether it has, so the message says only what was asked of it.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use crossterm::clipboard::CopyToClipboard;
use crossterm::execute;

fn is_in_tmux() -> bool {
    std::env::var_os("TMUX").is_some_and(|server| !server.is_empty())
}

pub fn message(text: &str) -> String {
    let place = if is_in_tmux() { "tmux's paste buffer" } else { "the terminal's clipboard" };
    format!("Sent {text} to {place}")
}

pub fn copy(text: String) -> io::Result<()> {
    // This escape, OSC 52, also works over SSH. tmux ignores it by default, and has to be asked directly.
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(&text))?;
    if is_in_tmux() {
        std::thread::spawn(move || load_tmux_buffer(&text));
    }
    Ok(())
}

/// `-w` passes it on to the clipboard of the terminal around tmux.
fn load_tmux_buffer(text: &str) -> io::Result<()> {
    let mut tmux = Command::new("tmux");
    tmux.args(["load-buffer", "-w", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut tmux = tmux.spawn()?;
    if let Some(mut input) = tmux.stdin.take() {
        input.write_all(text.as_bytes())?;
    }
    tmux.wait().map(drop)
}
