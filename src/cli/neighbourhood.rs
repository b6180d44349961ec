use anyhow::Result;

use super::args::{DataArgs, ScoreArgs};
use super::output;
use crate::investigate::export::{MOST_GRAPH_NODES, write_graphml};
use crate::text::count;

/// Print a node's neighbourhood as GraphML, for Gephi, yEd or NetworkX
#[derive(clap::Args)]
pub struct Args {
    /// How far it reaches, in either direction
    #[arg(long, value_name = "N", default_value_t = 2)]
    hops: usize,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
    /// The node at its centre
    #[arg(help_heading = None)]
    id: String,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (desk, mut out) = (self.scores.desk(&self.data)?, output::stdout());
        if write_graphml(&desk, desk.data().find(&self.id)?, self.hops, &mut out)? == MOST_GRAPH_NODES {
            output::notice(&format!(
                "the neighbourhood is cut to its {} nearest nodes",
                count(MOST_GRAPH_NODES)
            ));
        }
        Ok(std::io::Write::flush(&mut out)?)
    }
}
