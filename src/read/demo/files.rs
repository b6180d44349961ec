//! The demo as files, in Elliptic's layout.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::FEATURES;
use crate::atomic_file::{self, Keep};
use crate::data::Dataset;
use crate::progress::Progress;
use crate::read::elliptic;

const ELLIPTIC_WIDTH: usize = 165;

/// Writes Elliptic's three files. Columns of zeros fill the features up to Elliptic's 165.
pub fn write(data: &Dataset, folder: &Path, progress: &Progress) -> Result<()> {
    let path = |table: &str| folder.join(format!("elliptic_{table}.csv"));
    let ours = folder.join(elliptic::SYNTHETIC_MARK).exists();
    let taken = [elliptic::FEATURES, elliptic::CLASSES, elliptic::EDGES]
        .map(path)
        .into_iter()
        .find(|path| path.exists());
    ensure!(
        ours || taken.is_none(),
        "{} exists and is not a demo's; choose another folder",
        taken.unwrap_or_default().display()
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    atomic_file::write(&folder.join(elliptic::SYNTHETIC_MARK), Keep::AsCache, |out| {
        Ok(writeln!(
            out,
            "Synthetic data from `txlens demo`. Its features are {}, then zeros.",
            FEATURES.join(", ")
        )?)
    })?;

    progress.stage("Writing the demo", data.node_count() as u64);
    let padding = ",0".repeat(ELLIPTIC_WIDTH - FEATURES.len());
    atomic_file::write(&path(elliptic::FEATURES), Keep::AsCache, |out| {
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
    atomic_file::write(&path(elliptic::CLASSES), Keep::AsCache, |out| {
        writeln!(out, "txId,class")?;
        Ok(data.nodes().try_for_each(|node| {
            writeln!(out, "{},{}", data.id(node), ["unknown", "2", "1"][data.label(node).index()])
        })?)
    })?;
    atomic_file::write(&path(elliptic::EDGES), Keep::AsCache, |out| {
        writeln!(out, "txId1,txId2")?;
        Ok(data
            .graph
            .outgoing()
            .pairs()
            .try_for_each(|(from, to)| writeln!(out, "{},{}", data.id(from), data.id(to)))?)
    })
}
