//! One run from start to finish: a first fit for the figures and, where there is more to learn, a second for use.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::checkpoints::Checkpoints;
use super::comparison::{self, SharedRows};
use super::fit::Fitter;
use super::log::{Observer, Reporter, RunLog};
use super::prepare::PreparedJob;
use super::scorer::{self, ModelSource, RunModels, Scorer};
use super::split::Split;
use super::{held_out, leaks, longer_delay, plan, spec, threshold};
use crate::data::Dataset;
use crate::features::{Inputs, Profile};
use crate::graph::Node;
use crate::memory;
use crate::model::{Compute, Model, ModelContainer, ModelKind, OwnLabels};
use crate::text::counted;
use crate::workspace::run_files::{
    Comparison, Event, Flagging, HeldOut, Job, Measurement, Refit, RunOutcome, Scores, SplitChoice, SplitRole,
};
use crate::workspace::{Opened, Run, RunWriter};

/// Trains, scores and saves. `in_use` is the run that it is to replace. A failure is also written to the run's log.
pub fn execute(
    opened: &Opened,
    prepared: &PreparedJob,
    writer: RunWriter,
    in_use: Option<&Run>,
    observer: &Observer,
) -> Result<Run> {
    let result = train(opened, prepared, in_use, &RunLog { writer: &writer, observer });
    if let Err(error) = &result {
        let _ = writer.log(&Event::Failed { error: format!("{error:#}") });
    }
    result.map(|()| writer.run)
}

/// A fit that never saw the held-out rows, and its scores for them.
struct FirstFit {
    model: Model,
    held_out: HeldOut,
    /// The earlier run that it was taken from.
    from: Option<(Measurement, RunOutcome)>,
}

impl FirstFit {
    /// Whether this run has measured it, and so may still change its figures.
    fn is_measured_here(&self) -> bool {
        self.from.is_none()
    }

    fn stored_in(run: &Run) -> Result<Self> {
        let path =
            Some(run.first_fit_path()).filter(|path| path.exists()).unwrap_or_else(|| run.model_path());
        Ok(Self { model: Model::load(&path)?, held_out: run.held_out()?, from: None })
    }

    /// That of the latest run with the same job on the same data, if only verdicts have changed since.
    fn reusable(opened: &Opened, prepared: &PreparedJob, job: &Job) -> Option<Self> {
        let is_same = |own: &Job| {
            (&own.recipe, &own.split, own.flagging, own.experiment)
                == (&job.recipe, &job.split, job.flagging, false)
        };
        let runs =
            opened.workspace.run_ids().into_iter().rev().filter_map(|id| opened.workspace.run(id).ok());
        let mut alike = runs.filter(|run| is_same(&run.start.job));
        let (outcome, run) = alike.find_map(|run| Some((run.outcome().ok()?, run)))?;
        if job.experiment || outcome.stopped || outcome.verdict_entries >= prepared.history.len() {
            return None;
        }
        let measurement = outcome.figures_from.unwrap_or(Measurement { run: run.id, time: run.start.time });
        let stored = Self::stored_in(&run).ok().filter(|stored| stored.held_out.digest == prepared.digest)?;
        // Under another plan, `auto` may have had other members.
        let is_local = spec::is_local(&prepared.data, &job.recipe, prepared.plan.has_room_for_table());
        if job.recipe.model == ModelKind::Auto && stored.model.spec.is_local != is_local {
            return None;
        }
        Some(Self { from: Some((measurement, outcome)), ..stored })
    }
}

fn train(opened: &Opened, prepared: &PreparedJob, in_use: Option<&Run>, log: &RunLog) -> Result<()> {
    let PreparedJob { plan, compute, data, split, measured, digest, verdicts, is_of_verdicts, history } =
        prepared;
    let run = log.run();
    let began = Instant::now();
    let job = &run.start.job;
    let compute = &compute.for_kind(job.recipe.model);
    log.log(Event::Started { device: compute.name().to_owned(), split: split.name.clone() })?;
    split.notices.iter().try_for_each(|text| log.notice(text.clone()))?;
    if *verdicts > 0 {
        log.notice(format!("learning from {}", counted(*verdicts, "verdict")))?;
    }
    let leaks = leaks::find(data, measured, &opened.options);
    leaks.iter().try_for_each(|leak| log.notice(leak.notice.clone()))?;

    let resumed = || FirstFit::stored_in(run).ok().filter(|stored| stored.held_out.digest == *digest);
    let earlier = FirstFit::reusable(opened, prepared, job).or_else(resumed);
    if earlier.is_none() && run.first_fit_path().exists() {
        // It is damaged or out of date, and any checkpoint is that of the fit which followed it.
        log.writer.drop_first_fit();
    }
    let spec = match &earlier {
        Some(earlier) => earlier.model.spec.clone(),
        None => {
            log.working("Choosing features")?;
            let has_room = plan.has_room_for_table();
            let (spec, notices) =
                spec::choose(data, measured, &job.recipe, has_room, &leaks, &opened.options, log.progress())?;
            notices.into_iter().try_for_each(|text| log.notice(text))?;
            spec
        }
    };
    if job.recipe.model == ModelKind::Auto {
        plan::notice_for_auto(*plan).map_or(Ok(()), |text| log.notice(text))?;
    }
    let fitter = Fitter { data, spec, job, compute: *compute, log, digest: *digest, whole: OnceLock::new() };
    fitter.gather_rows(measured, split, || learned_in_second_fit(data, split, job))?;
    let is_measured_last = earlier.is_none() && can_measure_last(&fitter, prepared);
    let mut first = match earlier {
        Some(earlier) => earlier,
        None => first_fit(opened, &fitter, measured, is_measured_last, log)?,
    };
    let (second, refit) = second_fit(&fitter, prepared, &first, log)?;
    ensure!(
        second.is_some() || first.is_measured_here(),
        "the run was stopped before it had learned the new verdicts, so the model in use stays"
    );
    // A run that is stopped keeps its first fit, which knows only the verdicts that leave the test alone.
    let split = if second.is_some() { split } else { measured };
    let mut model = second.unwrap_or_else(|| first.model.clone());
    let is_tested_itself = refit == Refit::Validation && split.has_same_training(measured);
    if is_tested_itself && first.is_measured_here() {
        first.held_out.test = fitter.score_part(&model, measured, &measured.test)?;
    }

    model.mapping = opened.options.mapping.portable();
    model.only_ranks |= is_of_verdicts;

    data.ids.release();
    memory::give_back();
    log.working("Scoring")?;
    let roles = roles(data, split, refit);
    let inputs = scoring_inputs(&fitter, &mut model, split, &roles)?;
    let scores = RunModels { model: &model, first: &first.model, refit }.score(
        &inputs,
        &roles,
        (0..data.node_count()).map(Node::new),
        *compute,
        log.progress(),
    )?;
    memory::give_back();
    if is_measured_last {
        first.held_out = fitter.held_out_among(&scores, &first.model, measured, *digest)?;
    }
    let choose = |scores: &[f32]| threshold::from_all_scores(model.threshold, job, data, scores, &roles);
    let choice = choose(&scores);
    choice.notice.map_or(Ok(()), |text| log.notice(text))?;
    if first.is_measured_here() {
        let has_budget = matches!(job.flagging, Flagging::Top(_));
        if has_budget && refit == Refit::All {
            // A fit that has learned from the test rows must not set the threshold at which they are judged.
            first.held_out.threshold = choose(&score_all(&fitter, &first.model, &inputs)?).threshold;
        } else if has_budget || choice.threshold != model.threshold {
            first.held_out.threshold = choice.threshold;
        }
    }
    model.threshold = choice.threshold;
    model.profile = Some(Profile::new(&inputs, &scores, model.threshold));
    log.writer.save_held_out(&first.held_out)?;
    if !job.experiment
        && opened.options.transient.as_of.is_none()
        && let Some(checkpoints) = Checkpoints::new(&opened.workspace, run, data, &model.spec)
    {
        checkpoints.save_scores(data, scores.clone().into());
    }

    // Scoring again makes features of its own, and needs the room.
    drop((inputs, fitter));
    let guess = opened.guessed_label_delay();
    let tested = if is_tested_itself { &model } else { &first.model };
    let with_longer_delay = match (guess, &first.from) {
        (None, _) => None,
        (Some(_), Some((_, earlier))) => earlier.with_longer_delay,
        (Some(guess), None) => longer_delay::measure(tested, guess, (data, measured), *compute, log)?,
    };
    if !job.experiment {
        opened.save_label_delay()?;
    }

    let mut outcome = RunOutcome {
        device: compute.for_members(model.member_kinds()).name().to_owned(),
        split: split.name.clone()
            + &opened
                .options
                .transient
                .as_of
                .as_ref()
                .map_or(String::new(), |time| format!(", as of {time}")),
        epochs: first.from.as_ref().map_or_else(|| most_steps(run), |(_, earlier)| earlier.epochs),
        seconds: began.elapsed().as_secs_f64(),
        threshold: model.threshold,
        stopped: log.stop_requested(),
        verdicts: *verdicts,
        left_out: leaks.iter().map(|leak| leak.column.clone()).collect(),
        by_time: measured.is_by_time(),
        looks_ahead: model.spec.look_ahead().map(str::to_owned),
        only_ranks: model.only_ranks,
        measured_on_verdicts: *is_of_verdicts,
        label_delay: data.label_delay,
        label_delay_is_guess: guess.is_some(),
        with_longer_delay,
        refit,
        figures_from: first.from.map(|(measurement, _)| measurement),
        verdict_entries: history.len(),
        comparison: None,
        held_back: false,
    };
    let scores = stored_scores(opened, data, scores, roles);
    if let Some(older) = in_use.filter(|_| job.split == SplitChoice::Default) {
        outcome.comparison = compare_with(older, opened, prepared, &scores, log)?;
        outcome.held_back = outcome.comparison.is_some_and(|comparison| comparison.is_clearly_worse())
            && comparison::has_settings_of(older, (job, &outcome), data, &leaks, &opened.options)
                .unwrap_or(false);
    }
    log.writer.finish(&model, &scores, &outcome)
}

/// Where the runs cannot be compared, a notice says why. A damaged model must not keep its successor out.
fn compare_with(
    older: &Run,
    opened: &Opened,
    prepared: &PreparedJob,
    scores: &Scores,
    log: &RunLog,
) -> Result<Option<Comparison>> {
    log.working("Comparing with the model in use")?;
    let compare = || {
        let compute = Compute::new(log.run().start.job.device, log.run().start.job.memory)?;
        let scorer = Scorer::new(ModelSource::Run(older.clone()))?;
        let (older_scores, _) = scorer.scores(opened, &prepared.history, compute, log.progress())?;
        let shared = SharedRows::of([scores, &older_scores], &prepared.data.labels);
        shared.comparison(older.id).context("no fraud is among the rows that both have held out")
    };
    match compare() {
        Ok(comparison) => Ok(Some(comparison)),
        Err(cause) => {
            log.notice(format!("this run is not compared with run {}: {cause:#}", older.id)).map(|()| None)
        }
    }
}

/// Streamed features cost a pass through the ledger for each scoring, so the last one gives the figures too where it can.
fn can_measure_last(fitter: &Fitter, prepared: &PreparedJob) -> bool {
    let PreparedJob { data, split, measured, .. } = prepared;
    let is_unbroken = |part: &[Node]| {
        part.first().zip(part.last()).is_none_or(|(first, last)| last.index() - first.index() < part.len())
    };
    Inputs::are_streamed(data, &fitter.spec)
        && refit_of(fitter.job) == Refit::All
        && split.has_same_training(measured)
        && is_unbroken(&measured.val)
        && is_unbroken(&measured.test)
}

fn first_fit(
    opened: &Opened,
    fitter: &Fitter,
    measured: &Split,
    is_measured_last: bool,
    log: &RunLog,
) -> Result<FirstFit> {
    let Fitter { data, job, digest, .. } = *fitter;
    let save_early = |model: Model| save_early_scores(opened, fitter, measured, model, log);
    let wants_early =
        job.early_scores && job.recipe.model.is_own() && !Inputs::are_streamed(data, &fitter.spec);
    let model = fitter.fit(measured, wants_early.then_some(&save_early))?;
    let held_out = if is_measured_last {
        held_out::without_rows(&model, measured, 0)
    } else {
        fitter.held_out(&model, measured, digest)?
    };
    Ok(FirstFit { held_out, model, from: None })
}

fn score_all(fitter: &Fitter, model: &Model, inputs: &Inputs) -> Result<Vec<f32>> {
    model.score(inputs, &Vec::from_iter(fitter.data.nodes()), fitter.compute, fitter.log.progress())
}

/// Where neighbours' labels are features, the model is made to keep those of the test rows out of sight.
fn scoring_inputs(
    fitter: &Fitter,
    model: &mut Model,
    split: &Split,
    roles: &[SplitRole],
) -> Result<Arc<Inputs>> {
    let data = fitter.data;
    let inputs = fitter.whole()?;
    if !model.spec.neighbour_labels || split.dates.is_some() {
        model.own_labels = None;
        return Ok(inputs);
    }
    model.own_labels = Some(OwnLabels::without_test(data, &split.test));
    Ok(Arc::new(inputs.knowing(data.labels.hiding(|node| roles[node.index()] == SplitRole::TEST).to_vec())))
}

fn stored_scores(opened: &Opened, data: &Dataset, values: Vec<f32>, roles: Vec<SplitRole>) -> Scores {
    let with_role = data.nodes().filter(|&node| roles[node.index()] != SplitRole::NONE);
    Scores {
        digest: scorer::digest(opened, &data.labels),
        values: values.into(),
        ids_with_role: if roles.contains(&SplitRole::NONE) {
            with_role.map(|node| data.id(node)).collect()
        } else {
            data.ids.clone()
        },
        roles: roles.into(),
        keys: data.transfer_ledger().map(|ledger| ledger.keys.clone()).unwrap_or_default(),
    }
}

/// Gives the explorer a queue while the other members and the second fit are still to come.
fn save_early_scores(
    opened: &Opened,
    fitter: &Fitter,
    split: &Split,
    mut model: Model,
    log: &RunLog,
) -> Result<()> {
    let data = fitter.data;
    log.working("Scoring with the preliminary model")?;
    let roles = roles(data, split, Refit::None);
    let inputs = scoring_inputs(fitter, &mut model, split, &roles)?;
    let scores = score_all(fitter, &model, &inputs)?;
    log.writer.save_early(&model, &stored_scores(opened, data, scores, roles))?;
    log.log(Event::EarlyScores)
}

/// The model for use, if the first fit has left something unlearned, and which held-out rows it has learned from.
fn second_fit(
    fitter: &Fitter,
    prepared: &PreparedJob,
    first: &FirstFit,
    log: &RunLog,
) -> Result<(Option<Model>, Refit)> {
    let PreparedJob { data, split, measured, .. } = prepared;
    let job = fitter.job;
    let is_own = job.recipe.model.is_own();
    if log.stop_requested() || (!is_own && first.is_measured_here() && split.has_same_training(measured)) {
        return Ok((None, Refit::None));
    }
    log.writer.save_held_out(&first.held_out)?;
    if !log.run().first_fit_path().exists() {
        log.writer.drop_checkpoint();
    }
    first.model.save(&log.run().first_fit_path())?;
    if !is_own {
        if first.is_measured_here() {
            log.notice(
                "some verdicts are on test rows or were given after the test period began, so the figures come from a fit without them"
                    .to_owned(),
            )?;
        }
        let model = fitter.fit(split, None)?;
        return Ok(((!log.stop_requested()).then_some(model), Refit::None));
    }

    match fitter.refit(&first.model, measured, split, &learned_in_second_fit(data, split, job))? {
        Some(model) => Ok((Some(model), refit_of(job))),
        None => {
            log.notice("the second fit did not finish, so the first is kept; it has not learned from the held-out rows".to_owned())?;
            Ok((None, Refit::None))
        }
    }
}

fn refit_of(job: &Job) -> Refit {
    if job.split == SplitChoice::Default { Refit::All } else { Refit::Validation }
}

fn learned_in_second_fit(data: &Dataset, split: &Split, job: &Job) -> Vec<Node> {
    let refit = refit_of(job);
    let roles = roles(data, split, refit);
    data.nodes()
        .filter(|node| roles[node.index()] == SplitRole::TRAIN || refit.has_learned(roles[node.index()]))
        .collect()
}

/// A fit to all labels also learns from the rows between validation and test, whose labels came too late for the first.
fn roles(data: &Dataset, split: &Split, refit: Refit) -> Vec<SplitRole> {
    let has_period =
        |node: Node| split.timeline.as_ref().is_none_or(|timeline| timeline.period_of(node).is_some());
    let is_learned =
        |node: Node| refit == Refit::All && split.labels[node.index()].is_known() && has_period(node);
    let mut roles: Vec<SplitRole> =
        data.nodes().map(|node| if is_learned(node) { SplitRole::TRAIN } else { SplitRole::NONE }).collect();
    for (role, nodes) in [
        (SplitRole::YOUNG, &split.young),
        (SplitRole::TRAIN, &split.train),
        (SplitRole::VAL, &split.val),
        (SplitRole::TEST, &split.test),
    ] {
        nodes.iter().for_each(|&node| roles[node.index()] = role);
    }
    roles
}

/// Of the member that took most.
fn most_steps(run: &Run) -> usize {
    let steps = run
        .events()
        .read_new()
        .into_iter()
        .map(|event| if let Event::Step(step) = event { step.step } else { 0 });
    steps.max().unwrap_or(0)
}
