//! The commands. Results go to standard output; progress and notices to standard error.

mod args;
mod demo;
mod fetch;
mod info;
mod output;
mod runs;
mod subscores;
mod train;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Find and investigate fraud in transaction graphs
#[derive(Parser)]
#[command(name = "txlens", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Info(info::Args),
    Train(train::Args),
    Subscores(subscores::Args),
    Runs(runs::Args),
    Fetch(fetch::Args),
    Demo(demo::Args),
}

impl Cli {
    fn run(self) -> Result<()> {
        match self.command {
            None => Ok(()),
            Some(Command::Info(args)) => args.run(),
            Some(Command::Train(args)) => args.run(),
            Some(Command::Subscores(args)) => args.run(),
            Some(Command::Runs(args)) => args.run(),
            Some(Command::Fetch(args)) => args.run(),
            Some(Command::Demo(args)) => args.run(),
        }
    }
}

pub fn main() -> ExitCode {
    let Err(error) = Cli::parse().run() else { return ExitCode::SUCCESS };
    // Whoever reads our output, such as `head`, has seen enough.
    if error.chain().any(|cause| io_kind(cause) == Some(ErrorKind::BrokenPipe)) {
        return ExitCode::SUCCESS;
    }
    output::tell(&format!("txlens: {error:#}"));
    ExitCode::FAILURE
}

fn io_kind(cause: &(dyn std::error::Error + 'static)) -> Option<ErrorKind> {
    match cause.downcast_ref::<csv::Error>().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(error)) => Some(error.kind()),
        _ => cause
            .downcast_ref::<std::io::Error>()
            .map(std::io::Error::kind)
            .or_else(|| cause.downcast_ref::<serde_json::Error>()?.io_error_kind()),
    }
}
