//! The files that an analyst takes out of the explorer.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::atomic_file::{self, Durability};
use crate::graph::Node;
use crate::investigate::queue::Query;
use crate::investigate::{Column, Investigation, export as formats, report};
use crate::read::{ReadOptions, files_under};
use crate::text::counted;
use crate::workspace::DataSource;

pub enum Export {
    Report(Node),
    /// The whole report, or the pages for one service.
    Case(u32, Option<String>),
    /// All within so many hops of a node, as GraphML.
    Neighbourhood(Node, usize),
    /// As JSON if the file's name ends so, and otherwise as CSV.
    Queue(Box<Query>),
}

/// Refuses to have a result written over one of the data's own files.
pub fn refuse_overwrite(origin: &DataSource, options: &ReadOptions, out: &Path) -> Result<()> {
    let Ok(existing) = out.canonicalize() else { return Ok(()) };
    let mut files = origin.path().map(files_under).transpose()?.unwrap_or_default();
    if let DataSource::Database(database) = origin {
        files.extend(database.file().map(Path::to_owned));
    }
    files.extend(options.mapping.labels.file.clone());
    let is_data = files.iter().any(|file| file.canonicalize().is_ok_and(|file| file == existing));
    ensure!(
        !is_data,
        "{} is part of the data, so it was not overwritten; choose another file",
        out.display()
    );
    Ok(())
}

/// Says what was written, such as `12 rows`.
#[tracing::instrument(name = "export", skip_all)]
pub fn export(investigation: &Investigation, what: &Export, path: &Path) -> Result<String> {
    refuse_overwrite(&investigation.opened.origin, &investigation.opened.options, path)?;
    atomic_file::write(path, Durability::Durably, |out| match what {
        Export::Report(node) => report::write(investigation, *node, out).map(|()| "the report".to_owned()),
        Export::Case(number, Some(service)) => {
            Ok(format!("the pages for {}", report::write_for_service(investigation, *number, service, out)?))
        }
        Export::Case(number, None) => {
            report::write_case(investigation, *number, out).map(|()| "the report".to_owned())
        }
        Export::Neighbourhood(node, hops) => {
            Ok(counted(formats::write_graphml(investigation, *node, *hops, out)?, "node"))
        }
        Export::Queue(query) => {
            let columns = if query.columns.is_empty() {
                Column::built_in(investigation)
            } else {
                query.columns.clone()
            };
            let rows = query.nodes(investigation)?;
            match path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
                true => formats::write_json(investigation, &columns, &rows, None, out)?,
                false => formats::write_csv(investigation, &columns, &rows, None, out)?,
            }
            Ok(counted(rows.len(), "row"))
        }
    })
}
