//! Scores data with a model that is already trained.

use anyhow::{Context, Result};
use twox_hash::XxHash3_64;

use super::metrics::threshold_for_top;
use crate::data::{Dataset, IdIndex, Labels, Ledger, Strings};
use crate::features::{Inputs, LabelTiming};
use crate::graph::Node;
use crate::model::{Compute, Model, Saved};
use crate::progress::Progress;
use crate::workspace::record::{Refit, Role, Scores};
use crate::workspace::{Opened, Run};

/// A run's model, and the first fit that scores the held-out rows which the model has since learned from.
pub(super) struct Fits<'a> {
    pub model: &'a Model,
    pub first: &'a Model,
    pub refit: Refit,
}

impl Fits<'_> {
    pub fn score(
        &self,
        inputs: &Inputs,
        roles: &[Role],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let (held_out, rest): (Vec<Node>, Vec<Node>) =
            inputs.data.nodes().partition(|&node| self.refit.has_learned(roles[node.index()]));
        let mut scores = vec![0.0; roles.len()];
        for (model, nodes) in [(self.first, held_out), (self.model, rest)] {
            for (node, score) in nodes.iter().zip(model.score(inputs, &nodes, compute, progress)?) {
                scores[node.index()] = score;
            }
        }
        Ok(scores)
    }
}

/// `is_test` picks the rows whose labels must not be seen on neighbours.
fn inputs_with(
    opened: &Opened,
    model: &Model,
    labels: Labels,
    is_test: impl Fn(Node) -> bool,
    progress: &Progress,
) -> Result<Inputs> {
    let mut data = Dataset { labels, ..opened.data.clone() };
    let mut spec = model.spec.clone();
    if let LabelTiming::Delayed { delay, .. } = &mut spec.label_timing {
        // A model brings its own delay, but never knows a label sooner than the user says that it comes.
        delay.length = delay.length.max(opened.options.label_delay.map_or(0.0, |named| named.length));
    }
    if let Some(own_labels) = &model.own_labels {
        data.labels = own_labels.on(&data).unwrap_or_else(|| data.labels.hiding(is_test));
    }
    Inputs::new(&data, &spec, progress)
}

/// For a model from a file, which sees the data's labels and all verdicts.
pub fn inputs_for(opened: &Opened, model: &Model, progress: &Progress) -> Result<Inputs> {
    let verdicts = opened.verdict_events(&opened.verdict_history()?);
    inputs_with(opened, model, opened.data.labels.with_verdicts(verdicts), |_| false, progress)
}

/// For a run's own model. `roles` are those of [`scores_of`].
pub fn inputs_of_run(
    opened: &Opened,
    run: &Run,
    model: &Model,
    roles: &[Role],
    progress: &Progress,
) -> Result<Inputs> {
    inputs_with(
        opened,
        model,
        labels_of_run(opened, run)?,
        |node| roles[node.index()] == Role::TEST,
        progress,
    )
}

/// A verdict on a transfer enters the history of all later ones. Any other enters only with the next run, so
/// that the queue does not shift while it is worked.
fn labels_of_run(opened: &Opened, run: &Run) -> Result<Labels> {
    let mut history = if run.start.job.ignore_verdicts { Vec::new() } else { opened.verdict_history()? };
    if opened.data.transfer_ledger().is_none() {
        history.truncate(run.outcome()?.verdict_entries);
    }
    Ok(opened.data.labels.with_verdicts(opened.verdict_events(&history)))
}

/// A score for every node.
pub fn apply(opened: &Opened, model: &Model, compute: Compute, progress: &Progress) -> Result<Vec<f32>> {
    model.score(
        &inputs_for(opened, model, progress)?,
        &Vec::from_iter(opened.data.nodes()),
        compute,
        progress,
    )
}

/// Of all that a run's scores depend on beside its model: the data, its labels, and the verdicts that some transfer knows of.
pub(super) fn digest(opened: &Opened, labels: &Labels) -> u64 {
    let latest = opened.data.transfer_ledger().and_then(Ledger::time_range).map(|(_, latest)| latest);
    let known =
        labels.verdicts().iter().filter(|verdict| latest.is_some_and(|latest| verdict.time <= latest));
    let words = known.flat_map(|verdict| {
        [verdict.node.index() as u64, verdict.label.index() as u64, verdict.time.to_bits()]
    });
    let words: Vec<u64> = words.chain([labels.digest()]).collect();
    XxHash3_64::oneshot_with_seed(opened.digest, bytemuck::cast_slice(&words))
}

/// A run's stored scores. If the data or its labels have changed since, or they are damaged, its model scores again.
pub fn scores_of(opened: &Opened, run: &Run, compute: Compute, progress: &Progress) -> Result<Scores> {
    let refit = run.outcome()?.refit;
    let digest = digest(opened, &labels_of_run(opened, run)?);
    let stored = run.scores().ok();
    if let Some(scores) = stored.as_ref().filter(|scores| scores.digest == digest) {
        return Ok(scores.clone());
    }
    let score = || {
        let roles = stored.as_ref().map_or_else(
            || vec![Role::NONE; opened.data.node_count()],
            |stored| follow_roles(stored, &opened.data),
        );
        let model = &run.model()?;
        let first = (refit != Refit::None).then(|| Model::load(&run.first_fit_path())).transpose()?;
        let first = first.as_ref().unwrap_or(model);
        let inputs = inputs_of_run(opened, run, model, &roles, progress)?;
        let values = Fits { model, first, refit }.score(&inputs, &roles, compute, progress)?;
        Ok(Scores { digest, values: values.into(), roles: roles.into(), ids_with_role: Strings::default() })
    };
    let scores: Result<Scores> =
        opened.workspace.cached(&format!("scores-{}", run.id), digest, progress, score);
    scores.with_context(|| format!("run {} cannot score the data as it is now", run.id))
}

/// Roles follow their ids into data that has changed.
fn follow_roles(stored: &Scores, data: &Dataset) -> Vec<Role> {
    let index = IdIndex::of(&data.ids);
    let mut roles = vec![Role::NONE; data.node_count()];
    for (id, &role) in
        stored.ids_with_role.iter().zip(stored.roles.iter().filter(|&&role| role != Role::NONE))
    {
        if let Some(node) = index.get(id) {
            roles[node.index()] = role;
        }
    }
    roles
}

/// The threshold that flags at most `budget` of the rows which `is_settled` leaves to be worked. Where those are
/// fewer, the test rows share the budget, or else all do. `roles` may be empty.
pub fn threshold_for_budget(
    scores: &[f32],
    roles: &[Role],
    is_settled: impl Fn(Node) -> bool,
    budget: usize,
) -> f32 {
    let among = |picks: &dyn Fn(Node) -> bool| {
        let picked: Vec<f32> =
            Node::range(scores.len()).filter(|&node| picks(node)).map(|node| scores[node.index()]).collect();
        (picked.len() >= budget).then_some(picked)
    };
    let is_test = |node: Node| roles.get(node.index()) == Some(&Role::TEST);
    let pool = among(&|node| !is_settled(node)).or_else(|| among(&|node| !is_settled(node) || is_test(node)));
    threshold_for_top(pool.as_deref().unwrap_or(scores), budget)
}
