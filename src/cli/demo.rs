use std::path::PathBuf;

use anyhow::Result;

use super::shared::output;
use crate::progress::Progress;
use crate::read::demo;
use crate::text::count;

/// Write the synthetic demo data in Elliptic's layout
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many transactions
    #[arg(long, value_name = "N", default_value_t = demo::DEFAULT_NODES as u64, value_parser = clap::value_parser!(u64).range(100..=demo::MOST_NODES as u64))]
    nodes: u64,
    /// Another seed gives another graph of the same kind
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let progress = Progress::on_stderr();
        progress.stage("Generating the demo", 1);
        let data = demo::generate(self.nodes as usize, self.seed);
        demo::write(&data, &self.out, &progress)?;
        progress.clear();
        output::tell(&format!(
            "Wrote {} synthetic transactions to {}.",
            count(data.node_count()),
            self.out.display()
        ));
        Ok(())
    }
}
