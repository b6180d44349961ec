use anyhow::{Context, Result};

use super::shared::values::at_least_one;
use super::shared::{DataArgs, investigation_in_use, output};
use crate::investigate::missed::Missed;
use crate::session;

/// Put random rows from below the threshold into the queue. Their verdicts tell how much fraud the alerts miss
#[derive(clap::Args)]
pub struct SampleCommand {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
    /// How many rows to draw. Without it, the estimate from the earlier samples is shown
    #[arg(value_name = "N", help_heading = None, value_parser = at_least_one)]
    size: Option<usize>,
}

impl SampleCommand {
    pub fn run(self) -> Result<()> {
        let mut investigation = investigation_in_use(&self.data)?;
        if let Some(size) = self.size {
            output::tell(&(session::draw_sample(&mut investigation, size)? + "."));
        }
        let missed = Missed::estimate(&investigation)
            .context("there is no sample yet; `txlens sample DATA 100` draws one")?;
        if self.json { output::json(&missed) } else { output::print(&missed.sentences().join("\n")) }
    }
}
