//! Training from a command: its flags, its progress bar, and Ctrl-C.

use std::sync::atomic::AtomicBool;

use anyhow::Result;

use super::output;
use super::scores::DeviceArgs;
use super::values::{at_least_one, class_weight, positive, share};
use crate::features::SubscoreSet;
use crate::model::{ModelKind, Recipe};
use crate::session::{self, TrainRequest};
use crate::train::Observer;
use crate::workspace::run_files::{Event, Flagging, Job, SplitChoice};
use crate::workspace::{Opened, Run};

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TuningArgs {
    /// Run exactly this many epochs, or rounds of trees
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    epochs: Option<usize>,
    /// The learning rate of the optimiser, or of boosting
    #[arg(long, value_name = "RATE", value_parser = positive)]
    learning_rate: Option<f64>,
    /// Train a network in mini-batches of this size, with sampled neighbours
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    batch_size: Option<usize>,
    /// The honest class's weight in the loss, between 0 and 1; fraud's weight is 1 minus this
    #[arg(long, value_name = "WEIGHT", value_parser = class_weight)]
    honest_weight: Option<f64>,
    /// Layers of each kind in `hybrid`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=4))]
    depth: Option<u8>,
    /// Set the threshold to flag this many rows without a label or verdict; by default it has the best F1 on validation
    #[arg(long, value_name = "N", value_parser = at_least_one, conflicts_with = "precision")]
    top: Option<usize>,
    /// Set the threshold for this precision on validation
    #[arg(long, value_name = "SHARE", value_parser = share)]
    precision: Option<f64>,
    /// Flag from this score up
    #[arg(long, value_name = "SCORE", value_parser = share, conflicts_with_all = ["top", "precision"])]
    threshold: Option<f64>,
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
        let fixed = self.threshold.map(|threshold| Flagging::Threshold(threshold as f32));
        let flagging = self
            .top
            .map(Flagging::Top)
            .or(self.precision.map(Flagging::Precision))
            .or(fixed)
            .unwrap_or_default();
        Job {
            recipe,
            split,
            flagging,
            device: device.device,
            memory: device.memory(),
            ignore_verdicts,
            ..Job::default()
        }
    }
}

/// Trains a new run or goes on with `resumed`, with a bar on standard error.
pub fn train_with_progress(
    opened: &Opened,
    job: Job,
    resumed: Option<Run>,
    stop: &AtomicBool,
) -> Result<Run> {
    let progress = output::progress();
    let name = job.recipe.name();
    let stage = std::cell::RefCell::new(String::new());
    let on_event = |event: &Event| match event {
        Event::Member { name: member, first_step, steps, .. } => {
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
        Event::Started { .. } | Event::EarlyScores | Event::Failed { .. } => {}
    };
    let observer = Observer { progress: &progress, stop, on_event: &on_event };
    let run = session::train(opened, TrainRequest { job, resume: resumed }, &observer, &|_| ());
    progress.clear();
    run
}
