//! One run from start to finish, with verdicts as further labels.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::Result;

use super::fit::fit;
use super::split::{Split, up_to_latest};
use crate::data::{IdIndex, Label};
use crate::graph::Node;
use crate::model::Compute;
use crate::progress::Progress;
use crate::text::counted;
use crate::workspace::record::{Event, Job, Outcome, Role, Scores, SplitChoice};
use crate::workspace::{Opened, Run, RunWriter, verdicts};

/// Where the data's own labels are too few to split, this share of all labels validates, and none tests.
const VERDICT_SHARES: [f64; 2] = [0.25, 0.0];

/// Whoever started the run.
pub struct Observer<'a> {
    pub progress: &'a Progress,
    /// Set to finish with the best so far.
    pub stop: &'a AtomicBool,
    pub on_event: &'a dyn Fn(&Event),
}

/// Tells both the run's log and its observer.
pub(super) struct Journal<'a> {
    writer: &'a RunWriter,
    observer: &'a Observer<'a>,
}

impl Journal<'_> {
    pub fn run(&self) -> &Run {
        &self.writer.run
    }

    pub fn progress(&self) -> &Progress {
        self.observer.progress
    }

    pub fn log(&self, event: Event) -> Result<()> {
        (self.observer.on_event)(&event);
        self.writer.log(&event)
    }

    pub fn notice(&self, text: String) -> Result<()> {
        self.log(Event::Notice { text })
    }

    pub fn working(&self, text: impl Into<String>) -> Result<()> {
        self.log(Event::Working { text: text.into() })
    }

    pub fn stop_requested(&self) -> bool {
        self.observer.stop.load(Ordering::Relaxed) || self.writer.stop_requested()
    }
}

/// A job that has passed every check that needs no training.
pub struct Prepared {
    compute: Compute,
    /// With all verdicts in training.
    split: Split,
    /// Without the verdicts on test nodes and test periods, if there are any. The figures come from a fit to this.
    measured: Option<Split>,
    verdicts: usize,
}

pub fn prepare(opened: &Opened, job: &Job) -> Result<Prepared> {
    let (data, compute) = (&opened.data, Compute::new(job.device, job.memory)?);
    let lessons = if job.ignore_verdicts { Vec::new() } else { verdict_labels(opened)? };
    let plain = Split::new(data, &job.split, job.recipe.seed, &opened.options)?;
    let (mut split, mut measured) = (plain.teaching(&lessons), None);
    if !lessons.is_empty() && job.split == SplitChoice::Default && plain.check().is_err() {
        split = Split::random(split.labels, VERDICT_SHARES, job.recipe.seed);
        split.notices.push("the data's own labels are too few to split, so there is no test part".to_owned());
    } else if !plain.test.is_empty() {
        let past = up_to_latest(data, plain.train.iter().chain(&plain.val));
        let harmless = |(node, _): &&(Node, Label)| {
            past.binary_search(node).is_ok() && plain.test.binary_search(node).is_err()
        };
        let harmless: Vec<(Node, Label)> = lessons.iter().filter(harmless).copied().collect();
        measured = (harmless.len() < lessons.len()).then(|| plain.teaching(&harmless));
    }
    measured.iter().chain([&split]).try_for_each(Split::check)?;
    Ok(Prepared { compute, split, measured, verdicts: lessons.len() })
}

fn verdict_labels(opened: &Opened) -> Result<Vec<(Node, Label)>> {
    let history = opened.workspace.verdict_history()?;
    if history.is_empty() {
        return Ok(Vec::new());
    }
    let index = IdIndex::of(&opened.data.ids);
    let lessons = verdicts::current(&history)
        .into_iter()
        .filter_map(|entry| Some((index.get(&entry.id)?, entry.verdict.label())));
    Ok(lessons.filter(|(_, label)| label.is_known()).collect())
}

/// Trains, scores and saves. A failure is also written to the run's log.
pub fn execute(opened: &Opened, prepared: &Prepared, writer: RunWriter, observer: &Observer) -> Result<Run> {
    let journal = Journal { writer: &writer, observer };
    let result = train(opened, prepared, &journal);
    if let Err(error) = &result {
        let _ = writer.log(&Event::Failed { error: format!("{error:#}") });
    }
    result.map(|()| writer.run)
}

fn train(opened: &Opened, prepared: &Prepared, journal: &Journal) -> Result<()> {
    let (Prepared { compute, split, measured, verdicts }, began) = (prepared, Instant::now());
    let (data, job) = (&opened.data, &journal.run().start.job);
    journal.log(Event::Started { device: compute.name().to_owned(), split: split.name.clone() })?;
    split.notices.iter().try_for_each(|text| journal.notice(text.clone()))?;
    if *verdicts > 0 {
        journal.notice(format!("learning from {}", counted(*verdicts, "verdict")))?;
    }
    let mut stopped_early = None;
    if let Some(measured) = measured.as_ref().filter(|_| journal.run().held_out().is_err()) {
        journal.notice(
            "some verdicts concern test data, so the figures come from a first fit without those".to_owned(),
        )?;
        let first = fit(opened, measured, job, *compute, journal)?;
        journal.writer.save_held_out(&first.held_out(data, measured))?;
        journal.writer.drop_checkpoint();
        if journal.stop_requested() {
            journal.notice("stopped in the first fit, so that one is kept".to_owned())?;
            stopped_early = Some((first, measured));
        }
    }
    let (fitted, split) =
        stopped_early.map_or_else(|| anyhow::Ok((fit(opened, split, job, *compute, journal)?, split)), Ok)?;
    if measured.is_none() {
        journal.writer.save_held_out(&fitted.held_out(data, split))?;
    }

    let mut roles = vec![Role::NONE; data.node_count()];
    for (role, nodes) in [(Role::TRAIN, &split.train), (Role::VAL, &split.val), (Role::TEST, &split.test)] {
        nodes.iter().for_each(|&node| roles[node as usize] = role);
    }
    let ids_with_role =
        data.nodes().filter(|&node| roles[node as usize] != Role::NONE).map(|node| data.id(node)).collect();
    let outcome = Outcome {
        device: compute.name().to_owned(),
        split: split.name.clone(),
        epochs: fitted.epochs,
        seconds: began.elapsed().as_secs_f64(),
        threshold: fitted.model.threshold,
        stopped: journal.stop_requested(),
        verdicts: *verdicts,
        left_out: fitted.left_out,
    };
    let scores =
        Scores { digest: opened.digest, values: fitted.scores.into(), roles: roles.into(), ids_with_role };
    journal.writer.finish(&fitted.model, &scores, &outcome)
}
