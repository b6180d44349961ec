//! Takes a case's text from the user's editor.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::workspace::cases::CaseChange;

/// What the user is to write in an editor.
#[derive(Clone, Debug, PartialEq)]
pub enum CaseText {
    Note,
    /// With the text that it has now.
    Narrative(String),
}

impl CaseText {
    /// `None` if the user has left it as it was. So a draft that was only read goes on following the facts.
    pub fn edit(&self) -> Result<Option<CaseChange>> {
        let (before, change): (&str, fn(String) -> CaseChange) = match self {
            Self::Note => ("", CaseChange::Note),
            Self::Narrative(text) => (text, CaseChange::Narrative),
        };
        let text = run_editor(before)?;
        Ok((text != before).then(|| change(text)))
    }
}

/// Runs `$VISUAL` or `$EDITOR` on a file with this text, and gives what was saved in it.
fn run_editor(text: &str) -> Result<String> {
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|editor| !editor.is_empty());
    let editor = named.unwrap_or_else(|| "vi".to_owned());
    let file = tempfile::Builder::new().prefix("txlens-note-").suffix(".txt").tempfile()?;
    std::fs::write(file.path(), text)?;
    // The variable may hold arguments, as git allows.
    let status =
        Command::new("/bin/sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status();
    let status = status.with_context(|| format!("cannot run the editor {editor:?}"))?;
    ensure!(
        status.success(),
        "the editor {editor:?} ended with an error, so nothing was saved; $EDITOR names another"
    );
    Ok(String::from_utf8_lossy(&std::fs::read(file.path())?).trim().to_owned())
}
