use anyhow::Result;

use super::args::{DataArgs, ScoreArgs};
use super::output;
use crate::investigate::{Change, Clerk};
use crate::workspace::verdicts::Verdict;

/// Record a verdict. The next run learns from it
#[derive(clap::Args)]
pub struct Args {
    /// Replaces the earlier note; without it, that one stays
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Print the entry as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
    /// The node to judge
    #[arg(help_heading = None)]
    id: String,
    /// What it is
    #[arg(help_heading = None)]
    verdict: Verdict,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let desk = self.scores.desk(&self.data)?;
        let node = desk.data().find(&self.id)?;
        let written = Clerk::default().record(
            &desk,
            &[node],
            &Change { verdict: Some(self.verdict), note: self.note },
        )?;
        if self.json {
            output::json(&written.first())
        } else {
            output::print(&format!("Saved: {} for {}", self.verdict.name(), desk.data().id(node)))
        }
    }
}
