use std::path::PathBuf;

use anyhow::Result;

use super::shared::{DataArgs, output};
use crate::session::{self, FeatureFormat, ScoreRequest};
use crate::text::counted;

/// Write each row's id and all inputs of the model in use, as Parquet or CSV
#[derive(clap::Args)]
pub struct FeaturesCommand {
    /// The file to write, ending in .parquet or .csv
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Write the inputs of this run; by default, those of the model in use
    #[arg(long, conflicts_with = "from")]
    run: Option<u32>,
    /// Write the inputs of a model file that `export` wrote
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    data: DataArgs,
}

impl FeaturesCommand {
    pub fn run(self) -> Result<()> {
        let format = FeatureFormat::of(&self.out)?;
        self.data.refuse_overwrite(&self.out)?;
        let request =
            self.run.map(ScoreRequest::Run).or(self.from.map(ScoreRequest::Exported)).unwrap_or_default();
        let progress = output::progress();
        let opened = self.data.open_for(&request, &progress)?;
        let opened = session::with_columns_of_model(opened, &request, &progress)?;
        let features = session::write_features(&opened, &request, (&self.out, format), &progress)?;
        progress.clear();
        output::tell(&format!(
            "Wrote {} of {} to {}.",
            counted(features, "feature"),
            counted(opened.data.node_count(), opened.data.row_kind().noun()),
            self.out.display()
        ));
        Ok(())
    }
}
