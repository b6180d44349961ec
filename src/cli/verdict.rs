use anyhow::Result;

use super::shared::{CaseArgs, output};
use crate::session::{Change, VerdictRecorder};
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
    case: CaseArgs,
    /// What it is
    #[arg(help_heading = None)]
    verdict: Verdict,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (desk, node) = self.case.open()?;
        let written = VerdictRecorder::default().record(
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
