use anyhow::Result;

use super::shared::{RowArgs, output};
use crate::investigate::export::{MOST_GRAPH_NODES, write_graphml};
use crate::text::count;

/// Print a node's neighbourhood as GraphML, for Gephi, yEd or NetworkX
#[derive(clap::Args)]
pub struct NeighbourhoodCommand {
    /// How many hops to include, in either direction
    #[arg(long, value_name = "N", default_value_t = 2)]
    hops: usize,
    #[command(flatten)]
    case: RowArgs,
}

impl NeighbourhoodCommand {
    pub fn run(self) -> Result<()> {
        let (investigation, node) = self.case.open()?;
        let mut out = output::stdout();
        if write_graphml(&investigation, node, self.hops, &mut out)? == MOST_GRAPH_NODES {
            output::notice(&format!(
                "the neighbourhood is cut to its {} nearest nodes",
                count(MOST_GRAPH_NODES)
            ));
        }
        Ok(std::io::Write::flush(&mut out)?)
    }
}
