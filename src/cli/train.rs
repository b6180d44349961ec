use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::args::{DataArgs, DeviceArgs, at_least_one, positive, share};
use super::output::{self, row};
use crate::model::{ModelKind, Recipe, SubscoreSet};
use crate::progress::Progress;
use crate::text::figure;
use crate::text::{clock, count};
use crate::train::metrics::{Quality, quality};
use crate::train::{Observer, execute, prepare};
use crate::workspace::record::{Event, Flagging, Job, Outcome, SplitChoice};
use crate::workspace::{Opened, Run};

/// Train a model and save it as a run. Ctrl-C stops early and keeps the best so far
#[derive(clap::Args)]
pub struct Args {
    /// The model to train
    #[arg(long, default_value_t)]
    model: ModelKind,
    /// Subscores to add to the features
    #[arg(long, default_value_t)]
    subscores: SubscoreSet,
    /// The same seed gives the same scores on the CPU
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// `temporal`, `random` or an id,split file; by default by time where the data has it
    #[arg(long, value_parser = split_choice)]
    split: Option<SplitChoice>,
    /// Go on with an interrupted run, under its own settings
    #[arg(long, value_name = "RUN", conflicts_with_all = ["model", "subscores", "seed", "split", "TuningArgs"])]
    resume: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tuning: TuningArgs,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TuningArgs {
    /// Run exactly this many epochs, or rounds of trees
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    epochs: Option<usize>,
    /// Of the optimiser, or of boosting
    #[arg(long, value_name = "RATE", value_parser = positive)]
    learning_rate: Option<f64>,
    /// Train a network in mini-batches of this size, with sampled neighbours
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    batch_size: Option<usize>,
    /// The honest class's weight in the loss; fraud has the rest of 1
    #[arg(long, value_name = "WEIGHT", value_parser = class_weight)]
    honest_weight: Option<f64>,
    /// Layers of each kind in `hybrid`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=4))]
    depth: Option<u8>,
    /// Set the threshold to flag this many; by default it has the best F1 on validation
    #[arg(long, value_name = "N", value_parser = at_least_one, conflicts_with = "precision")]
    top: Option<usize>,
    /// Set the threshold for this precision on validation
    #[arg(long, value_name = "SHARE", value_parser = share)]
    precision: Option<f64>,
    /// Do not learn from verdicts
    #[arg(long)]
    ignore_verdicts: bool,
}

impl TuningArgs {
    pub fn job(
        &self,
        model: ModelKind,
        subscores: SubscoreSet,
        seed: u64,
        split: SplitChoice,
        device: DeviceArgs,
    ) -> Job {
        let Self { epochs, learning_rate, batch_size, honest_weight, ignore_verdicts, .. } = *self;
        let recipe = Recipe {
            model,
            subscores,
            seed,
            epochs,
            learning_rate,
            batch_size,
            honest_weight,
            depth: self.depth.map(Into::into),
        };
        let flagging =
            self.top.map(Flagging::Top).or(self.precision.map(Flagging::Precision)).unwrap_or_default();
        Job { recipe, split, flagging, device: device.device, memory: device.memory(), ignore_verdicts }
    }
}

pub fn class_weight(text: &str) -> Result<f64, &'static str> {
    share(text).ok().filter(|&weight| weight < 1.0).ok_or("a number between 0 and 1 is expected")
}

pub fn split_choice(text: &str) -> std::io::Result<SplitChoice> {
    Ok(match text {
        "temporal" => SplitChoice::Temporal,
        "random" => SplitChoice::Random,
        file => SplitChoice::File(std::path::absolute(PathBuf::from(file))?),
    })
}

/// A finished run and its figures.
#[derive(Serialize)]
pub struct Summary {
    pub run: String,
    pub model: ModelKind,
    pub subscores: SubscoreSet,
    pub seed: u64,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub val: Option<Quality>,
    pub test: Option<Quality>,
}

impl Summary {
    pub fn of(run: &Run) -> Result<Self> {
        let (Recipe { model, subscores, seed, .. }, outcome, held_out) =
            (run.start.job.recipe.clone(), run.outcome()?, run.held_out()?);
        let [val, test] = [&held_out.val, &held_out.test]
            .map(|sample| quality(sample, &held_out.periods, held_out.threshold));
        Ok(Self { run: run.id.to_string(), model, subscores, seed, outcome, val, test })
    }

    fn describe(&self, name: &str) -> String {
        let Outcome { device, epochs, seconds, split, threshold, .. } = &self.outcome;
        let mut rows = vec![row![
            "",
            "rows",
            "fraud",
            "AUPRC",
            "AUROC",
            "precision",
            "recall",
            "F1",
            "honest F1",
            "accuracy"
        ]];
        for (part, quality) in [("val", &self.val), ("test", &self.test)] {
            rows.extend(quality.as_ref().map(
                |Quality { rows, frauds, auprc, auroc, fraud, honest, accuracy, .. }| {
                    let figures = [*auprc, *auroc]
                        .into_iter()
                        .chain([fraud.precision, fraud.recall, fraud.f1, honest.f1, *accuracy].map(Some));
                    row![part, count(*rows), count(*frauds)].into_iter().chain(figures.map(figure)).collect()
                },
            ));
        }
        let heading = format!("run {}: {name} on {device}, {epochs} epochs in {}", self.run, clock(*seconds));
        format!("{heading}\nsplit {split}; flagged from {threshold:.3} up\n\n{}", output::table(&rows))
    }
}

/// The first Ctrl-C or termination sets the flag, and the second ends the process.
pub fn stop_flag() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, stop.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}

/// Trains a new run or goes on with `resumed`, with a bar on standard error.
pub fn train_with_progress(
    opened: &Opened,
    job: Job,
    resumed: Option<Run>,
    stop: &AtomicBool,
) -> Result<Run> {
    let (prepared, progress) = (prepare(opened, &job)?, Progress::on_stderr());
    let (name, stage) = (job.recipe.name(), std::cell::RefCell::new(String::new()));
    let on_event = |event: &Event| match event {
        Event::Stage { name: member, first_step, steps, .. } => {
            stage.replace(if name.starts_with(member) { name.clone() } else { format!("{name}, {member}") });
            progress.stage(&*stage.borrow(), *steps as u64);
            progress.advance(*first_step as u64);
        }
        Event::Step(step) => {
            progress.advance(1);
            progress.say(format!(
                "{} {}: loss {:.4}, validation AUPRC {:.3}",
                stage.borrow(),
                step.step,
                step.loss,
                step.val_auprc
            ));
        }
        Event::Working { text } => progress.stage(text, 1),
        Event::Notice { text } => {
            progress.clear();
            output::notice(text);
        }
        Event::Started { .. } | Event::Failed { .. } => {}
    };
    let writer = resumed.map_or_else(|| opened.workspace.begin_run(job), Run::resume)?;
    let run =
        execute(opened, &prepared, writer, &Observer { progress: &progress, stop, on_event: &on_event });
    progress.clear();
    run
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.device.compute()?;
        let opened = self.data.open(&Progress::on_stderr())?;
        let resumed = self.resume.map(|id| opened.workspace.run(id)).transpose()?;
        let job = match &resumed {
            Some(run) => Job { device: self.device.device, ..run.start.job.clone() },
            None => self.tuning.job(
                self.model,
                self.subscores,
                self.seed,
                self.split.unwrap_or_default(),
                self.device,
            ),
        };
        let run = train_with_progress(&opened, job, resumed, &*stop_flag()?)?;
        let summary = Summary::of(&run)?;
        if opened.data.synthetic {
            output::notice("the data is synthetic, so these figures say nothing about real fraud");
        }
        if self.json {
            output::json(&summary)
        } else {
            output::print(&summary.describe(&run.start.job.recipe.name()))
        }
    }
}
