use std::path::PathBuf;

use anyhow::Result;

use super::shared::{DataArgs, output};
use crate::session;

/// Write a run's model as one portable file, for `score --from` and the explorer
#[derive(clap::Args)]
pub struct ExportCommand {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The run to export; by default, the model in use
    #[arg(long)]
    run: Option<u32>,
    #[command(flatten)]
    data: DataArgs,
}

impl ExportCommand {
    pub fn run(self) -> Result<()> {
        self.data.refuse_overwrite(&self.out)?;
        let run = session::export_model(&self.data.workspace()?, self.run, self.data.as_of()?, &self.out)?;
        output::tell(&format!(
            "Wrote {} of run {} to {}.",
            run.start.job.recipe.name(),
            run.id,
            self.out.display()
        ));
        Ok(())
    }
}
