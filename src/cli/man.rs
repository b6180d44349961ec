use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

/// Print the man page, or write one for each command
#[derive(clap::Args)]
pub struct ManCommand {
    /// Write all pages into this folder, such as ~/.local/share/man/man1
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl ManCommand {
    pub fn run(self) -> Result<()> {
        let command = super::Cli::command().disable_help_subcommand(true);
        let Some(folder) = self.out else {
            return Ok(clap_mangen::Man::new(command).render(&mut std::io::stdout())?);
        };
        let written =
            std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder));
        written.with_context(|| format!("cannot write to {}", folder.display()))
    }
}
