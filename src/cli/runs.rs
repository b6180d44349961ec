use anyhow::Result;
use serde_json::json;

use super::shared::DataArgs;
use super::shared::output::{self, row};
use super::shared::summary::RunSummary;
use crate::model::{Compute, device};
use crate::text::figure;
use crate::workspace::{Run, RunState, Workspace};
use crate::{memory, session};

/// List past runs, choose the model in use, or delete some
#[derive(clap::Args)]
pub struct RunsCommand {
    /// Make this run the model in use
    #[arg(long = "use", value_name = "RUN")]
    use_run: Option<u32>,
    /// Print all of this run's figures
    #[arg(long, value_name = "RUN")]
    show: Option<u32>,
    /// Give the figures at this threshold, instead of at each run's own
    #[arg(long, value_name = "SCORE")]
    threshold: Option<f32>,
    /// Delete these runs. Verdicts stay, and so do alerts with their reasons
    #[arg(long, value_name = "RUN", num_args = 1.., value_delimiter = ',')]
    delete: Vec<u32>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl RunsCommand {
    pub fn run(self) -> Result<()> {
        let workspace = self.data.workspace()?;
        let as_of = self.data.as_of()?;
        if let Some(id) = self.use_run {
            anyhow::ensure!(
                as_of.is_none(),
                "--use chooses today's model, so leave out --as-of; --run RUN picks a model for one command"
            );
            let run = workspace.run(id)?;
            let progress = output::progress();
            let compute = Compute::new(device::DeviceChoice::Auto, None)?;
            let scoring = session::use_run(&self.data.open(&progress)?, run, compute, &progress)?;
            progress.clear();
            output::tell(&format!("The model in use is now {}.", scoring.name()));
        }
        if !self.delete.is_empty() {
            self.keep_grounds(&workspace)?;
            workspace.delete_runs(&self.delete)?;
        }
        let in_use = workspace.run_in_use_at(as_of).ok().flatten().map(|run| run.id);
        if let Some(run) = self.show.map(|id| workspace.run(id)).transpose()? {
            let summary = RunSummary::at_threshold(&run, self.threshold)?;
            let mut summary = summary.with_savings(&run, self.threshold, workspace.policy()?.review_cost)?;
            summary.outcome.threshold = self.threshold.unwrap_or(summary.outcome.threshold);
            return if self.json {
                output::json(&summary)
            } else {
                output::print(&summary.describe(&run.start.job.recipe.name()))
            };
        }
        let readable = |id: u32| {
            workspace
                .run(id)
                .inspect_err(|error| output::notice(&format!("{error:#}; `--delete {id}` deletes the run")))
                .ok()
        };
        let runs: Vec<Run> = workspace.run_ids().into_iter().filter_map(readable).collect();
        if self.json {
            return output::json(
                &runs.iter().map(|run| as_json(run, in_use, self.threshold)).collect::<Vec<_>>(),
            );
        } else if runs.is_empty() {
            output::tell("There are no runs yet; `txlens train DATA` makes one.");
            return Ok(());
        }
        let heading = row![
            "run",
            "started",
            "model",
            "seed",
            "state",
            "val AUPRC",
            "test AUPRC",
            "test F1",
            "size",
            "split"
        ];
        output::print(&output::table(
            &std::iter::once(heading)
                .chain(runs.iter().map(|run| as_row(run, in_use, self.threshold)))
                .collect::<Vec<_>>(),
        ))
    }

    /// A damaged run, or one whose data is gone, can give no reasons, and must not become impossible to delete.
    fn keep_grounds(&self, workspace: &Workspace) -> Result<()> {
        let lacking = workspace.alerts_without_grounds(0)?;
        for &run in self.delete.iter().filter(|&&run| lacking.iter().any(|(_, own)| *own == Some(run))) {
            let progress = output::progress();
            let compute = Compute::new(device::DeviceChoice::Auto, None)?;
            let opened = self.data.open_quietly(&session::ScoreRequest::Run(run), &progress);
            let kept =
                opened.and_then(|opened| session::keep_grounds_of_run(opened, run, compute, &progress));
            progress.clear();
            if let Err(error) = kept {
                output::notice(&format!(
                    "some alerts of run {run} stay without their reasons, since {error:#}"
                ));
            }
        }
        Ok(())
    }
}

fn as_json(run: &Run, in_use: Option<u32>, threshold: Option<f32>) -> serde_json::Value {
    let recipe = &run.start.job.recipe;
    let unfinished = || json!({"run": run.id.to_string(), "model": recipe.model, "subscores": recipe.subscores, "seed": recipe.seed});
    let mut object =
        RunSummary::at_threshold(run, threshold).map_or_else(|_| unfinished(), |summary| json!(summary));
    let state = run.state();
    object["started"] = json!(run.start.time);
    object["state"] = json!(state.name());
    object["in_use"] = json!(in_use == Some(run.id));
    if let RunState::Failed(error) = state {
        object["error"] = json!(error);
    }
    object
}

fn as_row(run: &Run, in_use: Option<u32>, threshold: Option<f32>) -> Vec<String> {
    let summary = RunSummary::at_threshold(run, threshold).ok();
    let recipe = &run.start.job.recipe;
    let state = run.state();
    let (val, test) =
        summary.as_ref().map_or((None, None), |summary| (summary.val.as_ref(), summary.test.as_ref()));
    let remark = match &state {
        RunState::Finished(outcome) if outcome.held_back => {
            format!("(held back) {}", outcome.describe_split())
        }
        RunState::Finished(outcome) => outcome.describe_split(),
        RunState::Failed(error) => error.clone(),
        RunState::Interrupted => format!("(train --resume {} resumes it)", run.id),
        RunState::Running => String::new(),
    };
    row![
        run.id,
        run.start.time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M"),
        recipe.name(),
        recipe.seed,
        if in_use == Some(run.id) { format!("{}, in use", state.name()) } else { state.name().to_owned() },
        figure(val.and_then(|val| val.auprc)),
        figure(test.and_then(|test| test.auprc)),
        figure(test.map(|test| test.fraud.f1)),
        memory::show(run.size() as usize),
        remark,
    ]
}
