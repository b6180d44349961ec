use std::path::PathBuf;

use anyhow::Result;

use super::shared::output;
use crate::read::demo::{self, LedgerFormat, Payments};
use crate::text::count;

const MOST_WITH_DETAILS: usize = 1_000_000;

/// Write synthetic data: a graph in Elliptic's layout, or a ledger of card payments
#[derive(clap::Args)]
pub struct DemoCommand {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many transactions
    #[arg(long, value_name = "N", default_value_t = demo::DEFAULT_NODES as u64, value_parser = clap::value_parser!(u64).range(100..=demo::MOST_NODES as u64))]
    nodes: u64,
    /// Write a ledger, as Parquet. Up to a million transfers, it has cards, devices, addresses, declines and late disputes
    #[arg(long, conflicts_with = "nodes")]
    ledger: bool,
    /// How many transfers the ledger has
    #[arg(long, value_name = "N", requires = "ledger", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(100..=500_000_000))]
    transfers: u64,
    /// Write the ledger as CSV, so that rows can be appended to it
    #[arg(long, requires = "ledger")]
    csv: bool,
    /// Write only ids, times, parties, amounts and labels, as in a ledger of over a million transfers
    #[arg(long, requires = "ledger")]
    plain: bool,
    /// Another seed gives other data of the same kind
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl DemoCommand {
    pub fn run(self) -> Result<()> {
        let progress = output::progress();
        let written = if self.ledger {
            let count = self.transfers as usize;
            let format = if self.csv { LedgerFormat::Csv } else { LedgerFormat::Parquet };
            let plain = Payments::new(count, self.seed);
            let payments = if self.plain || count > MOST_WITH_DETAILS { plain } else { plain.with_details() };
            demo::write_ledger(payments, count, format, &self.out, &progress)?;
            count
        } else {
            progress.stage("Generating the demo", 1);
            let data = demo::generate(self.nodes as usize, self.seed);
            demo::write(&data, &self.out, &progress)?;
            data.node_count()
        };
        progress.clear();
        output::tell(&format!("Wrote {} synthetic transactions to {}.", count(written), self.out.display()));
        Ok(())
    }
}
