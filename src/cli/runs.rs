use anyhow::Result;
use serde_json::json;

use super::shared::DataArgs;
use super::shared::output::{self, row};
use super::shared::summary::Summary;
use crate::memory;
use crate::text::figure;
use crate::workspace::{Run, RunState};

/// List past runs, or delete some
#[derive(clap::Args)]
pub struct Args {
    /// Delete these runs. Verdicts stay
    #[arg(long, value_name = "RUN", num_args = 1.., value_delimiter = ',')]
    delete: Vec<u32>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let workspace = self.data.workspace()?;
        workspace.delete_runs(&self.delete)?;
        let readable = |id: u32| {
            workspace
                .run(id)
                .inspect_err(|error| output::notice(&format!("{error:#}; `--delete {id}` deletes the run")))
                .ok()
        };
        let runs: Vec<Run> = workspace.run_ids().into_iter().filter_map(readable).collect();
        if self.json {
            return output::json(&runs.iter().map(as_json).collect::<Vec<_>>());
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
            &std::iter::once(heading).chain(runs.iter().map(as_row)).collect::<Vec<_>>(),
        ))
    }
}

fn as_json(run: &Run) -> serde_json::Value {
    let recipe = &run.start.job.recipe;
    let unfinished = || json!({"run": run.id.to_string(), "model": recipe.model, "subscores": recipe.subscores, "seed": recipe.seed});
    let mut object = Summary::of(run).map_or_else(|_| unfinished(), |summary| json!(summary));
    let state = run.state();
    (object["started"], object["state"]) = (json!(run.start.time), json!(state.name()));
    if let RunState::Failed(error) = state {
        object["error"] = json!(error);
    }
    object
}

fn as_row(run: &Run) -> Vec<String> {
    let (summary, recipe, state) = (Summary::of(run).ok(), &run.start.job.recipe, run.state());
    let (val, test) =
        summary.as_ref().map_or((None, None), |summary| (summary.val.as_ref(), summary.test.as_ref()));
    let remark = match &state {
        RunState::Finished(outcome) => outcome.split.clone(),
        RunState::Failed(error) => error.clone(),
        RunState::Interrupted => format!("(train --resume {} goes on with it)", run.id),
        RunState::Running => String::new(),
    };
    row![
        run.id,
        run.start.time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M"),
        recipe.name(),
        recipe.seed,
        state.name(),
        figure(val.and_then(|val| val.auprc)),
        figure(test.and_then(|test| test.auprc)),
        figure(test.map(|test| test.fraud.f1)),
        memory::show(run.size() as usize),
        remark,
    ]
}
