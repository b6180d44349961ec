use anyhow::{Context, Result};

use super::shared::{CaseArgs, output};
use crate::session::{self, Change, VerdictRecorder};
use crate::workspace::verdicts::Verdict;

/// Record a verdict. The next run learns from it
#[derive(clap::Args)]
pub struct Args {
    /// A note, which replaces any earlier one
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Keep the row out of the queue until this date, or for a span such as 7d; a verdict is then optional
    #[arg(long, value_name = "UNTIL")]
    snooze: Option<String>,
    /// Print the entry as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    case: CaseArgs,
    /// The verdict
    #[arg(help_heading = None, required_unless_present_any = ["snooze", "note"])]
    verdict: Option<Verdict>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (desk, node) = self.case.open()?;
        let snoozed_until =
            self.snooze.map(|text| session::snooze_until(&desk, &text)).transpose().context("--snooze")?;
        let change = Change { verdict: self.verdict, note: self.note, snoozed_until };
        let written = VerdictRecorder::default().record(&desk, &[node], &change)?;
        if self.json {
            output::json(&written.first())
        } else {
            output::print(&format!("Saved: {} for {}", change.describe(), desk.data().id(node)))
        }
    }
}
