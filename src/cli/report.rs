use std::path::PathBuf;

use anyhow::Result;

use super::shared::{CaseArgs, output};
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
    case: CaseArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.case.data.spare(&self.out)?;
        let (desk, node) = self.case.open()?;
        atomic_file::write(&self.out, Keep::Durably, |out| report::write(&desk, node, out))?;
        output::tell(&format!("Wrote the report to {}.", self.out.display()));
        if self.json {
            output::json(&serde_json::json!({"id": desk.data().id(node), "file": self.out.to_string_lossy()}))
        } else {
            Ok(())
        }
    }
}
