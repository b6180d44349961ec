use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

/// Print the script that completes txlens's commands in a shell
#[derive(clap::Args)]
pub struct CompletionsCommand {
    /// The shell
    shell: clap_complete::Shell,
}

impl CompletionsCommand {
    pub fn run(self) -> Result<()> {
        // Into memory first, since clap_complete panics when a pipe closes.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Cli::command(), "txlens", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}
