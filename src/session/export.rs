//! The files that an analyst takes out of the explorer.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::atomic_file::{self, Keep};
use crate::graph::Node;
use crate::investigate::queue::Query;
use crate::investigate::{Column, Investigation, export as formats, report};
use crate::read::files_under;
use crate::text::counted;

pub enum Export {
    Report(Node),
    Case(u32),
    /// All within so many hops of a node, as GraphML.
    Neighbourhood(Node, usize),
    /// As JSON if the file's name ends so, and otherwise as CSV.
    Queue(Box<Query>),
}

/// Says what was written, such as `12 rows`.
#[tracing::instrument(name = "export", skip_all)]
pub fn export(investigation: &Investigation, what: &Export, path: &Path) -> Result<String> {
    let data_files = investigation.opened.origin.path().map(files_under).transpose()?.unwrap_or_default();
    let is_data = path.canonicalize().is_ok_and(|path| data_files.contains(&path));
    ensure!(
        !is_data,
        "{} is part of the data, so it was not overwritten; choose another file",
        path.display()
    );
    atomic_file::write(path, Keep::Durably, |out| match what {
        Export::Report(node) => report::write(investigation, *node, out).map(|()| "the report".to_owned()),
        Export::Case(number) => {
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
                true => formats::write_json(investigation, &columns, &rows, out)?,
                false => formats::write_csv(investigation, &columns, &rows, out)?,
            }
            Ok(counted(rows.len(), "row"))
        }
    })
}
