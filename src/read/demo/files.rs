//! The demo as files, in Elliptic's layout.

use std::path::Path;

use anyhow::Result;

use super::FEATURES;
use crate::atomic_file::{self, Durability};
use crate::data::Dataset;
use crate::progress::Progress;
use crate::read::elliptic;

const ELLIPTIC_WIDTH: usize = 165;

/// Writes Elliptic's three files. Columns of zeros fill the features up to Elliptic's 165.
pub fn write(data: &Dataset, folder: &Path, progress: &Progress) -> Result<()> {
    let path = |table: &str| folder.join(format!("elliptic_{table}.csv"));
    let description =
        format!("Synthetic data from `txlens demo`. Its features are {}, then zeros.", FEATURES.join(", "));
    super::folder::claim(folder, &description)?;

    progress.stage("Writing the demo", data.node_count() as u64);
    let padding = ",0".repeat(ELLIPTIC_WIDTH - FEATURES.len());
    atomic_file::write(&path(elliptic::FEATURES), Durability::AsCache, |out| {
        for node in data.nodes() {
            write!(
                out,
                "{},{}",
                data.id(node),
                data.timeline.as_ref().map_or("1", |timeline| timeline.name_of(node))
            )?;
            data.features.row(node.index()).iter().try_for_each(|value| write!(out, ",{value}"))?;
            writeln!(out, "{padding}")?;
            progress.advance(1);
        }
        Ok(())
    })?;
    atomic_file::write(&path(elliptic::CLASSES), Durability::AsCache, |out| {
        writeln!(out, "txId,class")?;
        Ok(data.nodes().try_for_each(|node| {
            writeln!(out, "{},{}", data.id(node), ["unknown", "2", "1"][data.label(node).index()])
        })?)
    })?;
    atomic_file::write(&path(elliptic::EDGES), Durability::AsCache, |out| {
        writeln!(out, "txId1,txId2")?;
        Ok(data
            .graph
            .outgoing()
            .pairs()
            .try_for_each(|(from, to)| writeln!(out, "{},{}", data.id(from), data.id(to)))?)
    })
}
