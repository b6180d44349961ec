use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::shared::{DataArgs, ScoreArgs, output};
use crate::atomic_file::{self, Durability};
use crate::investigate::report;

/// Write a report on one row or on a case, as a self-contained HTML file
#[derive(clap::Args)]
pub struct ReportCommand {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Report on this case
    #[arg(long, value_name = "N", conflicts_with = "id")]
    case: Option<u32>,
    /// Print what was written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
    /// The id of a transaction, account or other node
    #[arg(help_heading = None, required_unless_present = "case")]
    id: Option<String>,
}

impl ReportCommand {
    pub fn run(self) -> Result<()> {
        self.data.refuse_overwrite(&self.out)?;
        let investigation = self.scores.investigation(&self.data)?;
        let file = self.out.to_string_lossy();
        let written = if let Some(number) = self.case {
            investigation.cases.get(number)?;
            atomic_file::write(&self.out, Durability::Durably, |out| {
                report::write_case(&investigation, number, out)
            })?;
            json!({"case": number, "file": file})
        } else {
            let node = investigation.opened.find(self.id.as_deref().unwrap_or_default())?;
            atomic_file::write(&self.out, Durability::Durably, |out| {
                report::write(&investigation, node, out)
            })?;
            json!({"id": investigation.data().id(node), "file": file})
        };
        output::tell(&format!("Wrote the report to {file}."));
        if self.json { output::json(&written) } else { Ok(()) }
    }
}
