//! The model in use.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::investigate::{Investigation, Scoring};
use crate::model::{Compute, ModelContainer};
use crate::progress::Progress;
use crate::train::{ModelSource, Scorer, personal_values};
use crate::workspace::{Opened, Run, Workspace};

pub const NO_RUN: &str = "there is no finished run in use; `txlens train DATA` makes one";

/// Makes a run the model in use, for commands and for later openings too, and gives its scores.
/// A run that cannot score the data is refused.
pub fn use_run(opened: &Opened, run: Run, compute: Compute, progress: &Progress) -> Result<Scoring> {
    let scorer = Scorer::new(ModelSource::Run(run.clone()))?;
    let scoring = Scoring::of_model(opened, scorer, &opened.verdict_history()?, compute, progress)?;
    // What is tried on the past must not change today's queue.
    if opened.options.transient.as_of.is_none() {
        opened.mark_change()?;
        opened.workspace.set_run_in_use(&run, opened.workspace.run_in_use().ok().flatten().as_ref())?;
    }
    Ok(scoring)
}

/// A model that no longer fits the data must not be replaced unasked by the ranking without labels.
pub fn check_servable(investigation: &Investigation) -> Result<()> {
    let has_no_labels =
        !super::can_train(investigation) && matches!(investigation.opened.run_in_use(), Ok(None));
    ensure!(investigation.scoring().has_model() || has_no_labels, NO_RUN);
    Ok(())
}

/// Writes the model of this run, or else the one in use at this time or now, and returns its run.
pub fn export_model(workspace: &Workspace, run: Option<u32>, as_of: Option<f64>, path: &Path) -> Result<Run> {
    let run = match run {
        Some(id) => workspace.run(id)?,
        None => workspace.run_in_use_at(as_of)?.context(NO_RUN)?,
    };
    let model = run.model()?;
    if let Some(column) = personal_values::column_in(&model.spec) {
        bail!(
            "run {} holds values of the column {column:?}, which seem to be personal, so it was not exported; a newly trained model holds none",
            run.id
        );
    }
    let mapping = workspace.settings()?.mapping;
    if let Some(column) = personal_values::ignored_column_in(&model.spec, &mapping) {
        bail!(
            "run {} holds values of the column {column:?}, which is now ignored, so it was not exported; a newly trained model holds none",
            run.id
        );
    }
    model.save(path)?;
    Ok(run)
}
