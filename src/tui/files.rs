//! The reports and exports that the explorer writes.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::app::{App, with};
use crate::atomic_file::{self, Keep};
use crate::investigate::{Column, Desk, export, report};
use crate::text::{count, counted};

/// A file name in the current folder that is not taken.
pub fn free_name(stem: &str, ending: &str) -> String {
    let stem: String = stem.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).take(60).collect();
    let numbered = (2..).map(|number| format!("{stem}-{number}.{ending}"));
    std::iter::once(format!("{stem}.{ending}"))
        .chain(numbered)
        .find(|name| !Path::new(name).exists())
        .unwrap_or_default()
}

fn write_file(
    app: &mut App,
    path: PathBuf,
    write: impl FnOnce(&Desk, &mut dyn std::io::Write) -> Result<String> + Send + 'static,
) {
    app.say(format!("Writing {}…", path.display()));
    app.once_saved(move |app| {
        let work = with(&app.desk, move |desk| {
            let written = atomic_file::write(&path, Keep::Durably, |out| write(desk, out))?;
            Ok(format!("Wrote {written} to {}", path.display()))
        });
        app.casework.files_in_writing += 1;
        app.jobs.spawn(work, |result, jobs| {
            jobs.send(|app| {
                app.casework.files_in_writing -= 1;
                match result {
                    Ok(done) => app.say(done),
                    Err(error) => app.warn(format!("{error:#}")),
                }
            });
        });
    });
}

pub fn write_report(app: &mut App, path: PathBuf) {
    let node = app.subject;
    write_file(app, path, move |desk, out| report::write(desk, node, out).map(|()| "the report".to_owned()));
}

/// The ending chooses what is written.
pub fn export(app: &mut App, path: PathBuf) {
    let (node, hops, query) = (app.subject, app.graph.hops(), app.queue.query.clone());
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    write_file(app, path, move |desk, out| {
        if ending == "graphml" {
            return Ok(format!("{} nodes", count(export::write_graphml(desk, node, hops, out)?)));
        }
        let (columns, rows) = (Column::built_in(desk), query.rows(desk));
        if ending == "json" {
            export::write_json(desk, &columns, &rows, out)
        } else {
            export::write_csv(desk, &columns, &rows, out)
        }?;
        Ok(counted(rows.len(), "row"))
    });
}
