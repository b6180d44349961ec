//! The training loop: steps each member in turn, keeps its best, and checkpoints along the way.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::metrics::Ranking;
use super::run::Journal;
use crate::model::{Learner, Lesson, Member, Saved, Stage, StopRule, log_loss};
use crate::workspace::record::{Event, Step};

/// Seconds between checkpoints, unless `TXLENS_CHECKPOINT_SECONDS` says otherwise.
const CHECKPOINT_EVERY: f64 = 10.0;

/// How far training has come.
#[derive(Default, Serialize, Deserialize)]
struct Checkpoint {
    /// Of the data and labels, which must be the same to go on.
    digest: u64,
    /// The finished members; and on disk, the current one's best and its latest state.
    members: Vec<Member>,
    steps_done: usize,
    /// The current member's best step, and how good that was; higher is better.
    best: Option<(usize, (f64, f64))>,
    most_steps: usize,
}

impl Saved for Checkpoint {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn members_mut(&mut self) -> &mut [Member] {
        &mut self.members
    }
}

pub struct Trained {
    pub members: Vec<Member>,
    /// Of the member that took most.
    pub epochs: usize,
}

pub fn train_members(lesson: Lesson, val_fraud: &[bool], digest: u64, journal: &Journal) -> Result<Trained> {
    let path = journal.run().checkpoint_path();
    let mut state = match path.exists().then(|| Checkpoint::load(&path)).transpose() {
        Ok(found) => found,
        Err(error) => journal.notice(format!("{error:#}; so training begins again")).map(|()| None)?,
    }
    .unwrap_or(Checkpoint { digest, ..Checkpoint::default() });
    ensure!(
        state.digest == digest,
        "the data, labels or verdicts have changed since the run began; train a new one"
    );
    let (mut latest, mut best) = (state.members.pop(), state.members.pop());
    let (stages, mut saved) = (Stage::all_of(lesson.recipe.model), Instant::now());
    let interval = std::env::var("TXLENS_CHECKPOINT_SECONDS")
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or(CHECKPOINT_EVERY);
    for (index, stage) in stages.iter().enumerate().skip(state.members.len()) {
        if index > 0 && best.is_none() && journal.stop_requested() {
            break;
        }
        journal.working(format!("Preparing the {}", stage.name()))?;
        let mut learner = stage.learner(lesson, latest.take().as_ref())?;
        let plan = learner.plan();
        plan.notice.map_or(Ok(()), |text| journal.notice(text))?;
        let steps = lesson.recipe.epochs.filter(|_| plan.steps > 1).unwrap_or(plan.steps);
        journal.log(Event::Stage {
            name: stage.name().to_owned(),
            number: index + 1,
            of: stages.len(),
            first_step: state.steps_done,
            steps,
        })?;

        while state.steps_done < steps {
            let Some(mut step) = take_step(&mut *learner, state.steps_done, val_fraud)? else {
                let diverged = format!(
                    "the loss of the {} is not a number at step {}",
                    stage.name(),
                    state.steps_done + 1
                );
                ensure!(best.is_some(), "{diverged}; try a lower --learning-rate");
                journal.notice(format!("{diverged}, so its best earlier step is kept"))?;
                break;
            };
            let merit = match plan.rule {
                StopRule::Last if step.step == steps => (f64::MAX, 0.0),
                StopRule::Last | StopRule::BestAuprc => (step.val_auprc, -step.val_loss),
                StopRule::BestLoss { .. } => (-step.val_loss, 0.0),
            };
            step.best = state.best.is_none_or(|(_, best)| merit > best);
            if step.best {
                (state.best, best) = (Some((step.step, merit)), Some(learner.snapshot()?));
            }
            (state.steps_done, state.most_steps) = (step.step, state.most_steps.max(step.step));
            journal.log(Event::Step(step))?;

            let since_best = step.step - state.best.map_or(0, |(step, _)| step);
            let stale = matches!(plan.rule, StopRule::BestLoss { patience } if since_best >= patience);
            if journal.stop_requested() || (stale && lesson.recipe.epochs.is_none()) {
                break;
            } else if saved.elapsed().as_secs_f64() > interval {
                let members =
                    state.members.iter().chain(&best).cloned().chain([learner.checkpoint()?]).collect();
                Checkpoint { members, ..state }.save(&path)?;
                saved = Instant::now();
            }
        }
        state.members.push(best.take().context("training took no step")?);
        (state.steps_done, state.best) = (0, None);
    }
    Ok(Trained { members: state.members, epochs: state.most_steps })
}

/// `None` if the numbers have run away.
fn take_step(learner: &mut dyn Learner, index: usize, val_fraud: &[bool]) -> Result<Option<Step>> {
    let began = Instant::now();
    let (loss, logits) = (learner.step(index)?, learner.validate()?);
    let ranking = Ranking::new(logits.iter().copied().zip(val_fraud.iter().copied()));
    let step = Step {
        step: index + 1,
        loss,
        val_loss: log_loss(&logits, val_fraud),
        val_f1: ranking.best_f1().1,
        val_auprc: ranking.auprc().unwrap_or(0.0),
        seconds: began.elapsed().as_secs_f64(),
        best: false,
    };
    Ok((loss.is_finite() && logits.iter().all(|logit| logit.is_finite())).then_some(step))
}
