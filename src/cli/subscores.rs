use std::io::Write;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::shared::{DataArgs, output};
use crate::data::large_from;
use crate::graph::Node;
use crate::graph::subscores::Subscore;
use crate::text::{count, counted, inert_cell};

/// Print the four subscores as CSV
#[derive(clap::Args)]
pub struct SubscoresCommand {
    /// Add a column that names the subscores which are only lower bounds in that row
    #[arg(long)]
    bounds: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl SubscoresCommand {
    pub fn run(self) -> Result<()> {
        let progress = output::progress();
        let opened = self.data.open(&progress)?;
        ensure!(
            opened.data.has_links(),
            "transfers are not linked in a ledger of over {}, so there are no subscores",
            count(large_from())
        );
        let subscores = opened.subscores(&progress);
        progress.clear();
        for subscore in Subscore::ALL.into_iter().filter(|&subscore| !subscores.bounded(subscore).is_empty())
        {
            let rows = counted(subscores.bounded(subscore).len(), "row");
            output::notice(&format!(
                "{} is a lower bound in {rows}, where the graph is too dense to count; --bounds marks them",
                subscore.name()
            ));
        }
        let spell = |nodes: &[Node]| {
            let mut csv = csv::Writer::from_writer(Vec::new());
            for &node in nodes {
                let [clique, contrast, bfs_size, distance] =
                    Subscore::ALL.map(|subscore| subscores.values(subscore)[node.index()]);
                let row =
                    (inert_cell(opened.data.id(node)), clique as u64, contrast, bfs_size as u64, distance);
                if self.bounds {
                    let bounded =
                        Subscore::ALL.into_iter().filter(|&subscore| subscores.is_bound(subscore, node));
                    csv.serialize((row, bounded.map(Subscore::name).collect::<Vec<_>>().join(" ")))?;
                } else {
                    csv.serialize(row)?;
                }
            }
            anyhow::Ok(csv.into_inner()?)
        };
        let mut out = output::stdout();
        writeln!(out, "id,clique,contrast,bfs_size,distance{}", if self.bounds { ",bounded" } else { "" })?;
        for text in Vec::from_iter(opened.data.nodes()).par_chunks(1 << 14).map(spell).collect::<Vec<_>>() {
            out.write_all(&text?)?;
        }
        Ok(out.flush()?)
    }
}
