use anyhow::{Context, Result};

use super::shared::{RowArgs, output};
use crate::session::{self, VerdictChange, VerdictRecorder};
use crate::workspace::verdicts::Verdict;

/// Record a verdict on a row, or on an entity that is given as KIND=VALUE
///
/// The next run learns from a verdict on a row. One on an entity, such as device_id=7f3a or account=alice, counts in the
/// history of the later transfers that name it.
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
        let (investigation, target) = self.case.open_target()?;
        let snoozed_until = self
            .snooze
            .map(|text| session::snooze_until(&investigation, &text))
            .transpose()
            .context("--snooze")?;
        let change = VerdictChange { verdict: self.verdict, note: self.note, snoozed_until };
        let written = VerdictRecorder::default().record(&investigation, &[target], &change)?;
        let entry = written.first().context("the verdict was not saved")?;
        if let Some(why) = session::why_without_effect(&investigation, entry) {
            output::notice(&why);
        }
        if self.json {
            output::json(entry)
        } else {
            output::print(&format!("Saved: {} for {}", change.describe(), entry.id))
        }
    }
}
