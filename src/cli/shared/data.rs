//! The argument that names the data, and its opening.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::reading::ReadingArgs;
use super::{output, signals};
use crate::progress::Progress;
use crate::session::{self, ScoreRequest};
use crate::workspace::{DataSource, Opened, Workspace};

#[derive(clap::Args)]
pub struct DataArgs {
    /// A folder, a file, an archive or a database's URL; or `demo`, or the name of a fetched set
    #[arg(value_name = "DATA", help_heading = None)]
    path: PathBuf,
    #[command(flatten)]
    reading: ReadingArgs,
    #[arg(skip)]
    is_followed: bool,
    #[arg(skip)]
    wants_all_notes: bool,
    #[arg(skip)]
    list_file: Option<PathBuf>,
}

impl DataArgs {
    /// For commands that need no more than the workspace.
    pub fn workspace(&self) -> Result<Workspace> {
        Ok(self.reading.resolve(&self.reading.origin(&self.path)?)?.0)
    }

    /// The time that `--as-of` names. Only then is the data read, for its clock.
    pub fn as_of(&self) -> Result<Option<f64>> {
        if self.reading.as_of.is_none() {
            return Ok(None);
        }
        Ok(self.open_quietly(&ScoreRequest::InUse, &output::progress())?.as_of())
    }

    pub fn refuse_overwrite(&self, out: &Path) -> Result<()> {
        if !out.exists() {
            return Ok(());
        }
        let origin = self.reading.origin(&self.path)?;
        session::refuse_overwrite(&origin, &self.reading.resolve(&origin)?.1, out)
    }

    /// This file is a list, and no part of the data even if it lies in its folder.
    pub fn without_list(self, file: Option<PathBuf>) -> Self {
        Self { list_file: file, ..self }
    }

    /// For a command that goes on following the data.
    pub fn followed(mut self) -> Self {
        self.is_followed = true;
        self
    }

    /// For a command that shows how all rows were read.
    pub fn with_all_notes(self) -> Self {
        Self { wants_all_notes: true, ..self }
    }

    pub fn open_quietly(&self, scores: &ScoreRequest, progress: &Progress) -> Result<Opened> {
        let opened = self.read(scores, progress)?;
        opened.remember()?;
        Ok(opened)
    }

    /// While a model is in use, an experiment's flags are not remembered, since they could stop that model.
    pub fn open_for_experiment(&self, progress: &Progress) -> Result<Opened> {
        let opened = self.read(&ScoreRequest::InUse, progress)?;
        if !opened.run_in_use().is_ok_and(|run| run.is_some()) {
            opened.remember()?;
        }
        output::notices(&opened.data.notes);
        Ok(opened)
    }

    fn read(&self, scores: &ScoreRequest, progress: &Progress) -> Result<Opened> {
        let origin = self.reading.origin(&self.path)?;
        if matches!(origin, DataSource::Database(_)) {
            signals::listen()?;
        }
        let (workspace, mut options) = self.reading.resolve(&origin)?;
        let lender = session::lend_mapping(scores, &origin, &mut options)?;
        options.transient.is_followed = self.is_followed;
        options.transient.wants_all_notes = self.wants_all_notes;
        let in_folder = self.list_file.as_ref().filter(|file| session::lies_in_data(&origin, file));
        if let Some(name) = in_folder.and_then(|file| file.file_name()) {
            options.mapping.files.entry(name.to_string_lossy().into_owned()).or_default().skip = true;
        }
        let opened = workspace.read(origin, options, progress);
        progress.clear();
        let mut opened = opened?;
        session::check_lent_mapping(&mut opened, lender)?;
        Ok(opened)
    }

    /// Also says what was left out or assumed, and which verdicts match no row.
    pub fn open_for(&self, scores: &ScoreRequest, progress: &Progress) -> Result<Opened> {
        let opened = self.open_quietly(scores, progress)?;
        output::notices(&opened.data.notes);
        output::notices(&opened.verdict_notices().unwrap_or_default());
        Ok(opened)
    }

    pub fn open(&self, progress: &Progress) -> Result<Opened> {
        self.open_for(&ScoreRequest::InUse, progress)
    }
}
