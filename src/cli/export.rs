use std::path::PathBuf;

use anyhow::{Context, Result};

use super::shared::{DataArgs, NO_RUN, output};
use crate::model::Saved;

/// Write a run's model as one portable file, for `score --from` and the explorer
#[derive(clap::Args)]
pub struct Args {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// By default, the latest finished
    #[arg(long)]
    run: Option<u32>,
    #[command(flatten)]
    data: DataArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.data.spare(&self.out)?;
        let workspace = self.data.workspace()?;
        let latest = || workspace.latest_finished_run()?.context(NO_RUN);
        let run = self.run.map_or_else(latest, |id| workspace.run(id))?;
        run.model()?.save(&self.out)?;
        output::tell(&format!(
            "Wrote {} of run {} to {}.",
            run.start.job.recipe.name(),
            run.id,
            self.out.display()
        ));
        Ok(())
    }
}
