use anyhow::{Context, Result};

use super::shared::{RowArgs, output};
use crate::session::{self, VerdictChange, VerdictRecorder};
use crate::workspace::verdicts::Verdict;

/// Record a verdict. The next run learns from it
#[derive(clap::Args)]
pub struct VerdictCommand {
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
    case: RowArgs,
    /// The verdict
    #[arg(help_heading = None, required_unless_present_any = ["snooze", "note"])]
    verdict: Option<Verdict>,
}

impl VerdictCommand {
    pub fn run(self) -> Result<()> {
        let (investigation, node) = self.case.open()?;
        let snoozed_until = self
            .snooze
            .map(|text| session::snooze_until(&investigation, &text))
            .transpose()
            .context("--snooze")?;
        let change = VerdictChange { verdict: self.verdict, note: self.note, snoozed_until };
        let written = VerdictRecorder::default().record(&investigation, &[node], &change)?;
        if self.json {
            output::json(&written.first())
        } else {
            output::print(&format!("Saved: {} for {}", change.describe(), investigation.data().id(node)))
        }
    }
}
