use std::path::PathBuf;

use anyhow::Result;

use super::args::{DataArgs, ScoreArgs};
use super::output;
use crate::atomic_file::{self, Keep};
use crate::investigate::report;

/// Write one case as a self-contained HTML file
#[derive(clap::Args)]
pub struct Args {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Print what was written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
    /// The node that the case is about
    #[arg(help_heading = None)]
    id: String,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let desk = self.scores.desk(&self.data)?;
        let node = desk.data().find(&self.id)?;
        atomic_file::write(&self.out, Keep::Durably, |out| report::write(&desk, node, out))?;
        output::tell(&format!("Wrote the report to {}.", self.out.display()));
        if self.json {
            output::json(&serde_json::json!({"id": desk.data().id(node), "file": self.out.to_string_lossy()}))
        } else {
            Ok(())
        }
    }
}
