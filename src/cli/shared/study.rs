//! What `compare` and `sweep` share: several jobs, each repeated.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use super::data::DataArgs;
use super::output::{self, row};
use super::scores::DeviceArgs;
use super::signals::stop_flag;
use super::summary::RunSummary;
use super::training::{TuningArgs, train_with_progress};
use super::values::{at_least_one, split_choice};
use crate::atomic_file::{self, Durability};
use crate::features::SubscoreSet;
use crate::model::ModelKind;
use crate::statistics::{mean, sample_deviation};
use crate::text::figure;
use crate::train::metrics::Quality;
use crate::workspace::run_files::{Job, SplitChoice};

#[derive(clap::Args)]
pub struct Study {
    /// Repeat with seeds 0 to N - 1 [default: 3, or 1 for each of several splits]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    seeds: Option<usize>,
    /// `temporal`, `random`, or one or more id,split files, each a repetition
    #[arg(long, value_parser = split_choice, num_args = 1..)]
    split: Vec<SplitChoice>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also write that JSON to a file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    tuning: TuningArgs,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    data: DataArgs,
}

pub fn model_and_subscores(text: &str) -> Result<(ModelKind, SubscoreSet), String> {
    let (model, subscores) = text.trim().split_once('+').unwrap_or((text.trim(), "none"));
    let names = || ModelKind::value_variants().iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let model = ModelKind::from_str(model, true).map_err(|_| format!("the models are {}", names()))?;
    Ok((
        model,
        SubscoreSet::from_str(subscores, true).map_err(|_| "the subscores are none, clique and branch")?,
    ))
}

type StudyMetric = (&'static str, &'static str, fn(&Quality) -> Option<f64>);

/// Each with its heading and its key in JSON.
pub const MEASURES: [StudyMetric; 7] = [
    ("AUPRC", "auprc", |quality| quality.auprc),
    ("AUROC", "auroc", |quality| quality.auroc),
    ("F1", "f1", |quality| Some(quality.fraud.f1)),
    ("precision", "precision", |quality| Some(quality.fraud.precision)),
    ("recall", "recall", |quality| Some(quality.fraud.recall)),
    ("honest F1", "honest_f1", |quality| Some(quality.honest.f1)),
    ("accuracy", "accuracy", |quality| Some(quality.accuracy)),
];

/// The repetitions of one job.
#[derive(Serialize)]
pub struct RunGroup {
    pub name: String,
    runs: Vec<RunSummary>,
}

impl RunGroup {
    /// On the test part, or on validation where there is none.
    pub fn values(&self, (.., measure): StudyMetric) -> Vec<f64> {
        self.runs.iter().filter_map(|run| measure(run.test.as_ref().or(run.val.as_ref())?)).collect()
    }

    fn as_json(&self) -> serde_json::Value {
        let mut object = json!(self);
        for measure in MEASURES {
            let values = self.values(measure);
            object[measure.1] = json!({"mean": mean(&values), "spread": sample_deviation(&values)});
        }
        object
    }
}

impl Study {
    pub fn job(&self, (model, subscores): (ModelKind, SubscoreSet)) -> Job {
        Job { experiment: true, ..self.tuning.job(model, subscores, 0, SplitChoice::Default, self.device) }
    }

    /// Runs them all, and prints a table and then `picture`.
    pub fn conduct(
        &self,
        jobs: Vec<(String, Job)>,
        picture: impl FnOnce(&[RunGroup]) -> String,
    ) -> Result<()> {
        self.out.iter().try_for_each(|out| self.data.refuse_overwrite(out))?;
        let opened = self.data.open_for_experiment(&output::progress())?;
        let stop = stop_flag()?;
        let splits = if self.split.is_empty() { &[SplitChoice::Default][..] } else { &self.split };
        let seeds = self.seeds.unwrap_or(if splits.len() > 1 { 1 } else { 3 }) as u64;
        let mut groups = Vec::new();
        let mut done = 0;
        let total = jobs.len() * splits.len() * seeds as usize;
        for (name, mut job) in jobs {
            let mut runs = Vec::new();
            for (split, seed) in splits.iter().flat_map(|split| (0..seeds).map(move |seed| (split, seed))) {
                job.split = split.clone();
                job.recipe.seed = seed;
                done += 1;
                let summary = RunSummary::of(&train_with_progress(&opened, job.clone(), None, &stop)?)?;
                ensure!(
                    !stop.load(Ordering::Relaxed),
                    "stopped in run {done} of {total}; `txlens runs` lists those that were made"
                );
                output::tell(&format!(
                    "{done}/{total} {name}: run {}, validation AUPRC {}",
                    summary.run,
                    figure(summary.val.as_ref().and_then(|val| val.auprc))
                ));
                runs.push(summary);
            }
            groups.push(RunGroup { name, runs });
        }

        let first_runs = groups.first().map_or(&[][..], |group| &group.runs);
        let part = if first_runs.iter().all(|run| run.test.is_some()) { "test" } else { "val" };
        let mut split_names = Vec::from_iter(first_runs.iter().map(|run| run.outcome.split.as_str()));
        split_names.dedup();
        let by_time = first_runs.iter().all(|run| run.outcome.by_time);
        let result = json!({"data": opened.data.name, "synthetic": opened.data.synthetic, "part": part, "splits": split_names, "by_time": by_time, "results": groups.iter().map(RunGroup::as_json).collect::<Vec<_>>()});
        self.out.iter().try_for_each(|path| {
            atomic_file::write(path, Durability::Durably, |out| crate::text::write_json(&result, out))
        })?;
        if self.json {
            return output::json_about(&opened.data, &result);
        }
        let cell = |group: &RunGroup, measure| {
            let values = group.values(measure);
            let spread =
                if values.len() > 1 { format!("±{:.3}", sample_deviation(&values)) } else { String::new() };
            format!("{:.3}{spread}", mean(&values))
        };
        let mut rows =
            vec![row![""].into_iter().chain(MEASURES.map(|measure| measure.0.to_owned())).collect()];
        rows.extend(groups.iter().map(|group| {
            let looks_ahead = group
                .runs
                .iter()
                .any(|run| run.outcome.looks_ahead.is_some())
                .then(|| "looks ahead".to_owned());
            row![group.name]
                .into_iter()
                .chain(MEASURES.map(|measure| cell(group, measure)))
                .chain(looks_ahead)
                .collect()
        }));
        let data = opened.data.title();
        let basis = match first_runs.len() {
            1 => "from one run".to_owned(),
            runs => format!("mean ± standard deviation of {runs} runs"),
        };
        let heading = format!(
            "{data}: {part} figures, {basis}; split {}{}",
            split_names.join(", "),
            if by_time { "" } else { "; not by time" }
        );
        output::print(&format!("{heading}\n\n{}\n{}", output::table(&rows), picture(&groups)))
    }
}
