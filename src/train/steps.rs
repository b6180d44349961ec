//! The training loop: steps each member in turn, keeps its best, and checkpoints along the way.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::blend;
use super::log::Reporter;
use super::metrics::Ranking;
use crate::graph::Node;
use crate::model::{Learner, Member, MemberKind, ModelContainer, StopRule, TrainingSet, log_loss};
use crate::progress::Progress;
use crate::workspace::run_files::{Event, TrainingStep};

/// A later member of a blend is judged after this part of its steps.
const TRIAL_ONE_IN: usize = 6;

/// How far training has come.
#[derive(Default, Serialize, Deserialize)]
struct Checkpoint {
    /// Of the data and labels, which must be the same to go on.
    digest: u64,
    /// The finished members; and on disk, the current one's best and its latest state.
    members: Vec<Member>,
    steps_done: usize,
    /// The current member's best step, and how good that was.
    best: Option<(usize, Merit)>,
}

/// How good a step was, and then what breaks a tie. Higher is better.
type Merit = (f64, f64);

/// The member that was in training when a checkpoint was saved.
struct InProgress {
    best: Option<Member>,
    latest: Option<Member>,
}

impl Checkpoint {
    fn load_or_begin(path: Option<&Path>, digest: u64, log: &dyn Reporter) -> Result<Self> {
        let fresh = Self { digest, ..Self::default() };
        let state = match path.filter(|path| path.exists()).map(Self::load) {
            None => fresh,
            Some(Ok(state)) => state,
            Some(Err(error)) => {
                log.notice(format!("{error:#}; so training begins again"))?;
                fresh
            }
        };
        ensure!(
            state.digest == digest,
            "the data, labels or verdicts have changed since the run began, so it cannot be resumed; start a new run"
        );
        Ok(state)
    }

    /// On disk, its two states follow the finished members.
    fn take_in_progress(&mut self) -> InProgress {
        let latest = self.members.pop();
        let best = self.members.pop();
        InProgress { best, latest }
    }
}

impl ModelContainer for Checkpoint {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn members_mut(&mut self) -> &mut [Member] {
        &mut self.members
    }
}

/// One member to train.
pub struct MemberTask {
    pub kind: MemberKind,
    pub fold: Option<u8>,
    pub train: Vec<Node>,
    /// In a second fit, the steps to take. It has no validation rows to say when to stop.
    pub steps: Option<usize>,
}

impl MemberTask {
    fn name(&self) -> String {
        let kind = self.kind.name();
        self.fold.map_or(kind.to_owned(), |fold| format!("{kind}, fold {}", fold + 1))
    }
}

/// The labels of a training set's validation rows.
pub struct Validation {
    pub fraud: Vec<bool>,
    /// How many honest rows each of them stands for.
    pub honest_weight: f64,
}

/// If it is stopped, there may be fewer members than tasks, but never one fold without the others.
/// `on_member` gets all that are finished, after each.
#[tracing::instrument(name = "train_members", skip_all)]
pub fn train_members(
    set: TrainingSet,
    tasks: &[MemberTask],
    validation: &Validation,
    digest: u64,
    log: &dyn Reporter,
    on_member: &dyn Fn(&[Member]) -> Result<()>,
) -> Result<Vec<Member>> {
    let path = log.checkpoint_path();
    let mut state = Checkpoint::load_or_begin(path.as_deref(), digest, log)?;
    let InProgress { mut best, mut latest } = state.take_in_progress();
    let mut saved = Instant::now();
    let interval = crate::config::config().seconds_between_checkpoints;
    for (index, task) in tasks.iter().enumerate().skip(state.members.len()) {
        if index > 0 && task.fold.unwrap_or(0) == 0 && best.is_none() && log.stop_requested() {
            break;
        }
        let kind = task.kind;
        log.working(&format!("Preparing the {}", kind.name()))?;
        let mut learner = kind.learner(TrainingSet { train: &task.train, ..set }, latest.take().as_ref())?;
        let plan = learner.plan();
        let steps = task.steps.or(set.recipe.epochs.filter(|_| plan.steps > 1)).unwrap_or(plan.steps);
        let rule = if task.steps.is_some() { StopRule::Last } else { plan.rule };
        if task.steps.is_some() {
            log.working(&format!(
                "Fitting the {} again, with the held-out rows ({} of {})",
                kind.name(),
                index + 1,
                tasks.len()
            ))?;
            log.progress().set_length(steps as u64);
        } else {
            plan.notice.map_or(Ok(()), |text| log.notice(text))?;
            log.log(Event::Member {
                name: task.name(),
                number: index + 1,
                of: tasks.len(),
                first_step: state.steps_done,
                steps,
            })?;
        }

        while state.steps_done < steps {
            let Some(mut step) = take_step(&mut *learner, state.steps_done, validation)? else {
                let diverged = format!(
                    "the loss of the {} is not a number at step {}",
                    kind.name(),
                    state.steps_done + 1
                );
                ensure!(best.is_some(), "{diverged}; try a lower --learning-rate");
                log.notice(format!("{diverged}, so its best earlier step is kept"))?;
                break;
            };
            let merit = merit(&step, rule, steps);
            step.best = state.best.is_none_or(|(_, best)| merit > best);
            if step.best {
                let mut member = learner.snapshot()?;
                member.fold = task.fold;
                member.steps = step.step;
                state.best = Some((step.step, merit));
                best = Some(member);
            }
            state.steps_done = step.step;
            if task.steps.is_some() {
                log.progress().advance(1);
            } else {
                log.log(Event::Step(step))?;
            }

            let since_best = step.step - state.best.map_or(0, |(step, _)| step);
            let stale = matches!(rule, StopRule::BestLoss { patience } if since_best >= patience);
            let is_on_trial =
                index > 0 && task.fold.is_none() && task.steps.is_none() && step.step == steps / TRIAL_ONE_IN;
            let stale =
                stale || (is_on_trial && !shows_promise(&mut *learner, &state.members, set, validation)?);
            // Folds share one calibration, so a later one goes as far as the one before it, even after a stop.
            let least =
                state.members.last().filter(|_| task.fold.unwrap_or(0) > 0).map_or(0, |member| member.steps);
            if (log.stop_requested() && state.steps_done >= least) || (stale && set.recipe.epochs.is_none()) {
                break;
            } else if let Some(path) = &path
                && saved.elapsed().as_secs_f64() > interval
            {
                let members =
                    state.members.iter().chain(&best).cloned().chain([learner.checkpoint()?]).collect();
                Checkpoint { members, ..state }.save(path)?;
                saved = Instant::now();
            }
        }
        state.members.push(best.take().context("training ended before its first step")?);
        state.steps_done = 0;
        state.best = None;
        drop(learner);
        on_member(&state.members)?;
    }
    Ok(state.members)
}

/// Whether a member that has had a part of its steps already adds something to the finished ones.
fn shows_promise(
    learner: &mut dyn Learner,
    finished: &[Member],
    set: TrainingSet,
    validation: &Validation,
) -> Result<bool> {
    let logits = |member: &Member| member.logits(set.inputs, set.val, set.compute, &Progress::hidden());
    let mut all = finished.iter().map(logits).collect::<Result<Vec<_>>>()?;
    all.push(learner.validate()?);
    Ok(blend::last_shows_promise(&all, &validation.fraud))
}

fn merit(step: &TrainingStep, rule: StopRule, steps: usize) -> Merit {
    match rule {
        StopRule::Last if step.step == steps => (f64::MAX, 0.0),
        StopRule::Last | StopRule::BestAuprc => (step.val_auprc, -step.val_loss),
        StopRule::BestLoss { .. } => (-step.val_loss, 0.0),
    }
}

/// `None` if the numbers have run away.
fn take_step(
    learner: &mut dyn Learner,
    index: usize,
    validation: &Validation,
) -> Result<Option<TrainingStep>> {
    let began = Instant::now();
    let loss = learner.step(index)?;
    let logits = learner.validate()?;
    let ranking = Ranking::new(logits.iter().copied().zip(validation.fraud.iter().copied()))
        .with_honest_weight(validation.honest_weight);
    let step = TrainingStep {
        step: index + 1,
        loss,
        val_loss: log_loss(&logits, &validation.fraud),
        val_f1: ranking.best_f1().1,
        val_auprc: ranking.auprc().unwrap_or(0.0),
        seconds: began.elapsed().as_secs_f64(),
        best: false,
    };
    Ok((loss.is_finite() && logits.iter().all(|logit| logit.is_finite())).then_some(step))
}
