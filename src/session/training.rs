//! Training a run.

use anyhow::Result;

use crate::train::{Observer, execute, prepare};
use crate::workspace::changes::ChangeSubject;
use crate::workspace::run_files::Job;
use crate::workspace::{Opened, Run};

pub struct TrainRequest {
    pub job: Job,
    /// An interrupted run to go on with, instead of a new one.
    pub resume: Option<Run>,
}

/// Unless it is an experiment, is made under `--as-of` or is held back, the finished run becomes the model in use.
/// `on_run` is told of it as it begins.
pub fn train(
    opened: &Opened,
    request: TrainRequest,
    observer: &Observer,
    on_run: &dyn Fn(&Run),
) -> Result<Run> {
    let stored_plan = request.resume.as_ref().and_then(|run| run.start.plan);
    let prepared = prepare(opened, &request.job, stored_plan)?;
    let writer = match request.resume {
        Some(run) => run.resume()?,
        None => opened.workspace.begin_run(Job { as_of: opened.as_of(), ..request.job }, prepared.plan)?,
    };
    on_run(&writer.run);
    let mut in_use = None;
    if writer.run.start.job.may_take_over(None) {
        opened.mark_change()?;
        // Training again is the way out of a damaged run.
        in_use = opened.workspace.run_in_use().ok().flatten();
    }
    let run = execute(opened, &prepared, writer, in_use.as_ref(), observer)?;
    let remark = if run.outcome()?.held_back { ", held back" } else { "" };
    opened.workspace.log_change(
        ChangeSubject::Model,
        &format!("run {}", run.id),
        "",
        &(run.describe() + remark),
    )?;
    if run.takes_over(None) {
        opened.workspace.set_run_in_use(&run, in_use.as_ref())?;
    }
    Ok(run)
}
