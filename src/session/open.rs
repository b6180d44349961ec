//! Gives opened data the scores that were asked for.

use std::path::PathBuf;

use anyhow::Result;

use crate::data::Note;
use crate::investigate::{Desk, Scoring};
use crate::model::{Compute, Model, Saved};
use crate::progress::Progress;
use crate::read::{ReadOptions, Schema};
use crate::workspace::{Opened, Run};

/// Which scores the user has asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ScoreRequest {
    /// Those of the model in use, or the subscores' ranking where there is none.
    #[default]
    InUse,
    Run(u32),
    Exported(PathBuf),
    Outside(PathBuf),
}

/// An exported model brings the schema of its own data to data that has none yet, so a day's file needs no
/// answers and no column of labels.
pub fn lend_schema(request: &ScoreRequest, options: &mut ReadOptions) -> Result<()> {
    if let ScoreRequest::Exported(path) = request {
        let model = Model::load(path)?;
        options.scores_transfers = model.spec.links.is_some();
        if options.schema == Schema::default() {
            options.schema = model.read_schema;
        }
    }
    Ok(())
}

/// `None` if the model in use was asked for and there is none. Also gives the notices about the scores.
pub fn scoring_for(
    opened: &Opened,
    request: &ScoreRequest,
    compute: Compute,
    progress: &Progress,
) -> Result<Option<(Scoring, Vec<Note>)>> {
    let of_run = |run: Run| Scoring::of_run(opened, run, compute, progress);
    let scoring = match request {
        ScoreRequest::Outside(path) => return Scoring::of_outside(opened, path).map(Some),
        ScoreRequest::Exported(path) => Some(Scoring::of_exported(opened, path, compute, progress)?),
        ScoreRequest::Run(id) => Some(of_run(opened.workspace.run(*id)?)?),
        ScoreRequest::InUse => opened.workspace.run_in_use()?.map(of_run).transpose()?,
    };
    Ok(scoring.map(|scoring| {
        let looks_ahead = scoring
            .looks_ahead
            .iter()
            .map(|why| Note::notice("model", format!("{} looks ahead: {why}", scoring.name())));
        let ranks = scoring.caveat().map(|caveat| Note::notice("model", format!("rows are {caveat}")));
        let notes = looks_ahead.chain(ranks).collect();
        (scoring, notes)
    }))
}

/// The data with its scores, subscores and verdicts, and the notices about the scores.
pub fn investigate(
    opened: Opened,
    request: &ScoreRequest,
    compute: Compute,
    progress: &Progress,
) -> Result<(Desk, Vec<Note>)> {
    let subscores = opened.subscores(progress)?;
    let (found, notes) = match scoring_for(&opened, request, compute, progress) {
        Ok(Some((scoring, notes))) => (Some(scoring), notes),
        Ok(None) => (None, Vec::new()),
        // A run that is damaged, or no longer fits the data, must not lock the user out of their verdicts.
        Err(error) if *request == ScoreRequest::InUse => {
            (None, vec![Note::notice("model", format!("{error:#}"))])
        }
        Err(error) => return Err(error),
    };
    let scoring = found.unwrap_or_else(|| Scoring::of_subscores(&subscores));
    Ok((Desk::new(opened, subscores, scoring, compute)?, notes))
}
