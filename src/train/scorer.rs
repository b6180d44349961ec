//! Scores data with a model that is already trained.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use twox_hash::XxHash3_64;

use super::checkpoints::Checkpoints;
use crate::array::Array;
use crate::data::{Dataset, IdIndex, Labels, Ledger};
use crate::features::{FeatureSpec, Inputs, LabelTiming, RunningInputs, structure};
use crate::graph::Node;
use crate::model::{Compute, Model, ModelContainer};
use crate::progress::Progress;
use crate::read::{ReadOptions, side_files};
use crate::workspace::run_files::{Refit, Scores, SplitRole};
use crate::workspace::verdicts::VerdictEntry;
use crate::workspace::{Opened, Run};

/// The running state is saved again once one row in so many has changed or come.
const UNSTORED_ONE_IN: usize = 50;

/// A run's model, and the first fit that scores the held-out rows which the model has since learned from.
pub(super) struct RunModels<'a> {
    pub model: &'a Model,
    pub first: &'a Model,
    pub refit: Refit,
}

impl RunModels<'_> {
    /// The scores of these nodes, which ascend.
    #[tracing::instrument(name = "score", skip_all)]
    pub fn score(
        &self,
        inputs: &Inputs,
        roles: &[SplitRole],
        nodes: impl ExactSizeIterator<Item = Node>,
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let mut scores = Vec::with_capacity(nodes.len());
        inputs.in_parts(nodes, progress, |inputs, nodes, progress| {
            let is_held_out = |node: &Node| self.refit.has_learned(SplitRole::of(roles, *node));
            let score = |model: &Model, nodes: Vec<Node>| match nodes.is_empty() {
                true => Ok(Vec::new().into_iter()),
                false => model.score(inputs, &nodes, compute, progress).map(Vec::into_iter),
            };
            let (held_out, rest) = nodes.iter().partition(|node| is_held_out(node));
            let (mut held_out, mut rest) = (score(self.first, held_out)?, score(self.model, rest)?);
            scores.extend(
                nodes.iter().filter_map(|node| if is_held_out(node) { held_out.next() } else { rest.next() }),
            );
            Ok(())
        })?;
        Ok(scores)
    }
}

#[derive(Clone)]
pub enum ModelSource {
    Run(Run),
    /// The first member of a run that is still training.
    Early(Run),
    /// A file that `export` wrote.
    File(PathBuf),
    /// One that needs no labels, and is made anew at each opening.
    WithoutLabels(Arc<Model>),
    /// An exported file, with the scores that it gave on a cluster. The rows here are only a part of those that it saw.
    Cluster {
        model: PathBuf,
        scores: PathBuf,
    },
}

/// A value that is made at first use, and keeps its error.
pub struct TryOnce<T>(OnceLock<Result<T, String>>);

impl<T> Default for TryOnce<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> TryOnce<T> {
    pub fn of(value: T) -> Self {
        Self(OnceLock::from(Ok(value)))
    }

    pub fn get_or(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let made = self.0.get_or_init(|| make().map_err(|error| format!("{error:#}")));
        made.as_ref().map_err(|error| anyhow!("{error}"))
    }
}

/// A stored model at work on one data set. It keeps the running state of a ledger's features.
pub struct Scorer {
    pub source: ModelSource,
    pub refit: Refit,
    model: TryOnce<Arc<Model>>,
    first_fit: TryOnce<Arc<Model>>,
    running: Mutex<RunningInputs>,
    cluster_features: TryOnce<Vec<Option<Vec<f32>>>>,
}

impl Scorer {
    pub fn new(source: ModelSource) -> Result<Self> {
        let refit = if let ModelSource::Run(run) = &source { run.outcome()?.refit } else { Refit::None };
        Ok(Self {
            source,
            refit,
            model: TryOnce::default(),
            first_fit: TryOnce::default(),
            running: Mutex::default(),
            cluster_features: TryOnce::default(),
        })
    }

    /// The same model with the same running state, for data in which the rows may have other numbers.
    pub fn renumbered(&self) -> Result<Self> {
        let first_fit = if self.refit == Refit::None {
            TryOnce::default()
        } else {
            TryOnce::of(self.first_fit()?.clone())
        };
        let running = Mutex::new(std::mem::take(&mut *self.running()));
        Ok(Self {
            model: TryOnce::of(self.model()?.clone()),
            first_fit,
            running,
            ..Self::new(self.source.clone())?
        })
    }

    fn running(&self) -> MutexGuard<'_, RunningInputs> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn checkpoints<'a>(&self, opened: &'a Opened, spec: &'a FeatureSpec) -> Option<Checkpoints<'a>> {
        let ModelSource::Run(run) = &self.source else { return None };
        Checkpoints::new(&opened.workspace, run, &opened.data, spec)
            .filter(|_| opened.options.transient.as_of.is_none())
    }

    /// Whether it has a running state now, which may be behind the data.
    fn restore_running_state(&self, opened: &Opened, data: &Dataset, spec: &FeatureSpec) -> bool {
        let mut running = self.running();
        if !running.has_begun() {
            *running = self
                .checkpoints(opened, spec)
                .and_then(|stored| stored.running_state(data))
                .unwrap_or_default();
        }
        running.has_begun()
    }

    /// Saves these scores of the data, and the running state if it has moved far since it was saved.
    pub fn save_checkpoint(
        &self,
        opened: &Opened,
        history: &[VerdictEntry],
        roles: &[SplitRole],
        scores: &Array<f32>,
    ) -> Result<()> {
        let (data, spec) = self.as_seen(opened, history, roles)?;
        let Some(checkpoints) = self.checkpoints(opened, &spec) else { return Ok(()) };
        let mut running = self.running();
        if running.unstored_rows > data.node_count() / UNSTORED_ONE_IN {
            running.advance(&data, &spec, &Progress::hidden())?;
            checkpoints.save_running_state(&data, &mut running);
            checkpoints.save_scores(&data, scores.clone());
        }
        Ok(())
    }

    pub fn model(&self) -> Result<&Arc<Model>> {
        self.model.get_or(|| {
            Ok(Arc::new(match &self.source {
                ModelSource::WithoutLabels(model) => return Ok(model.clone()),
                ModelSource::Run(run) => run.model()?,
                ModelSource::Early(run) => Model::load(&run.early_model_path())?,
                ModelSource::File(path) | ModelSource::Cluster { model: path, .. } => Model::load(path)?,
            }))
        })
    }

    /// The one that scores held-out rows.
    pub fn first_fit(&self) -> Result<&Arc<Model>> {
        match &self.source {
            ModelSource::Run(run) if self.refit != Refit::None => {
                self.first_fit.get_or(|| Model::load(&run.first_fit_path()).map(Arc::new))
            }
            _ => self.model(),
        }
    }

    /// A verdict on a transfer enters the history of all later ones. Any other enters only with the next run, so
    /// that the queue does not shift while it is worked. A model from a file sees all verdicts.
    fn labels(&self, opened: &Opened, history: &[VerdictEntry]) -> Result<Labels> {
        let seen = match &self.source {
            ModelSource::Run(run) | ModelSource::Early(run) if run.start.job.ignore_verdicts => 0,
            ModelSource::Run(run) if opened.data.transfer_ledger().is_none() => {
                run.outcome()?.verdict_entries
            }
            _ => history.len(),
        };
        Ok(opened.labels_with(&history[..seen.min(history.len())]))
    }

    /// The features with which a cluster scored this row. `None` where the scores are not a cluster's.
    pub fn features_on_cluster(&self, data: &Dataset, node: Node) -> Result<Option<&[f32]>> {
        let ModelSource::Cluster { scores, .. } = &self.source else { return Ok(None) };
        let all = self
            .cluster_features
            .get_or(|| side_files::read_features(&scores.with_file_name("features"), data))?;
        let own = all.get(node.index()).and_then(Option::as_deref);
        own.map(Some)
            .context("this folder has only a part of the ledger, so only the model's alerts have reasons")
    }

    /// Streamed inputs are ready at once. Others leave the running state behind, which costs them nothing more.
    pub fn inputs(
        &self,
        opened: &Opened,
        history: &[VerdictEntry],
        roles: &[SplitRole],
        progress: &Progress,
    ) -> Result<Inputs> {
        match Inputs::are_streamed(&opened.data, &self.model()?.spec) {
            true => self.streamed_inputs(opened, history, roles),
            false => Ok(self.advance(opened, history, roles, progress)?.0),
        }
    }

    fn streamed_inputs(
        &self,
        opened: &Opened,
        history: &[VerdictEntry],
        roles: &[SplitRole],
    ) -> Result<Inputs> {
        let (data, spec) = self.as_seen(opened, history, roles)?;
        Inputs::streamed(&data, &spec, &Progress::hidden())
    }

    pub fn has_running_state(&self) -> bool {
        self.running().has_begun()
    }

    /// Brings the running state up to this data. Also says how many of the first rows have the inputs that they had before.
    pub fn advance(
        &self,
        opened: &Opened,
        history: &[VerdictEntry],
        roles: &[SplitRole],
        progress: &Progress,
    ) -> Result<(Inputs, usize)> {
        let (data, spec) = self.as_seen(opened, history, roles)?;
        self.restore_running_state(opened, &data, &spec);
        self.running().advance(&data, &spec, progress)
    }

    /// The data with the labels that the model may see, and its spec.
    pub fn as_seen(
        &self,
        opened: &Opened,
        history: &[VerdictEntry],
        roles: &[SplitRole],
    ) -> Result<(Dataset, FeatureSpec)> {
        let model = self.model()?;
        let mut spec = model.spec.clone();
        spec.delay_labels_by(opened.options.mapping.labels.delay);
        let mut data = Dataset { labels: self.labels(opened, history)?, ..opened.data.clone() };
        if let LabelTiming::Delayed { delay, .. } = spec.label_timing
            && data.labels.are_assumed()
            && data.label_delay != Some(delay)
        {
            // The model's delay decides when a row without a report counts as honest, and the fold reads no label before its time.
            data.labels = data.labels.assuming_anew(|_| true);
        }
        if let Some(own_labels) = &model.own_labels {
            let without_test = || data.labels.hiding(|node| SplitRole::of(roles, node) == SplitRole::TEST);
            data.labels = own_labels.on(&data).unwrap_or_else(without_test);
        }
        Ok((data, spec))
    }

    /// The scores of all rows from `first_row` on.
    pub fn score(
        &self,
        inputs: &Inputs,
        roles: &[SplitRole],
        first_row: usize,
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let model = self.model()?;
        let first = if first_row < roles.len() { self.first_fit()? } else { model };
        let nodes = (first_row..inputs.data.node_count()).map(Node::new);
        RunModels { model, first, refit: self.refit }.score(inputs, roles, nodes, compute, progress)
    }

    /// The scores of a graph whose nodes have kept their numbers since they had these inputs and scores. Only the
    /// nodes that a change can reach are scored.
    pub fn update(
        &self,
        (earlier, scores): (&Inputs, &[f32]),
        inputs: &Inputs,
        roles: &[SplitRole],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let Some(changed) = inputs.changed_nodes(earlier) else {
            return self.score(inputs, roles, 0, compute, progress);
        };
        let models = RunModels { model: self.model()?, first: self.first_fit()?, refit: self.refit };
        let hops = models.model.hops().max(models.first.hops());
        let neighbours = inputs.data.graph.either();
        let reached = neighbours.around(&changed, hops + structure::HOPS);
        let nearby = inputs.with_structure_of(&neighbours.around(&reached, hops));
        let fresh = models.score(&nearby, roles, reached.iter().copied(), compute, progress)?;

        let mut scores = scores.to_vec();
        scores.resize(inputs.data.node_count(), f32::NAN);
        reached.iter().zip(fresh).for_each(|(node, score)| scores[node.index()] = score);
        Ok(scores)
    }

    /// A run's stored scores. If the data or its labels have changed since, the model scores the rows that differ.
    /// Inputs that had to be held for that are given too.
    #[tracing::instrument(name = "load_scores", skip_all)]
    pub fn scores(
        &self,
        opened: &Opened,
        history: &[VerdictEntry],
        compute: Compute,
        progress: &Progress,
    ) -> Result<(Scores, Option<Inputs>)> {
        let digest = digest(opened, &self.labels(opened, history)?);
        let stored = match &self.source {
            ModelSource::Run(run) => Some(run.scores().with_context(|| format!("run {} no longer knows which rows it has learned from; restore that file, or train again", run.id))?),
            ModelSource::Early(run) => run.early_scores().ok(),
            ModelSource::File(_) | ModelSource::WithoutLabels(_) => None,
            ModelSource::Cluster { scores, .. } => {
                let (values, _) = side_files::read_scores(scores, &opened.data, &ReadOptions::default())?;
                let values = values.into_iter().map(|score| score.unwrap_or(f32::NAN)).collect();
                Some(Scores { digest, values, ..Scores::default() })
            }
        };
        if let Some(scores) = stored.as_ref().filter(|scores| scores.digest == digest) {
            return Ok((scores.clone(), None));
        }
        let mut made = None;
        let mut score = || {
            let roles = stored.as_ref().map(|stored| follow_roles(stored, &opened.data)).unwrap_or_default();
            let (data, spec) = self.as_seen(opened, history, &roles)?;
            let checkpoints = self.checkpoints(opened, &spec);
            let (earlier, standing) =
                checkpoints.as_ref().and_then(|stored| stored.scores(&data)).unwrap_or_default();
            let mut values = earlier[..standing].to_vec();
            if standing < data.node_count() {
                let streamed;
                // Streaming is quicker than filling a table, which a command would have no further use for.
                let inputs =
                    if spec.is_local && !(standing > 0 && self.restore_running_state(opened, &data, &spec)) {
                        streamed = Inputs::streamed(&data, &spec, &Progress::hidden())?;
                        &streamed
                    } else {
                        &*made.insert(self.advance(opened, history, &roles, progress)?.0)
                    };
                values.extend(self.score(inputs, &roles, standing, compute, progress)?);
            }
            let values = Array::from(values);
            if data.node_count() - standing > data.node_count() / (10 * UNSTORED_ONE_IN) {
                checkpoints.into_iter().for_each(|stored| stored.save_scores(&data, values.clone()));
            }
            anyhow::Ok(Scores { digest, values, roles: roles.into(), ..Scores::default() })
        };
        let scores = match &self.source {
            ModelSource::Run(run) => {
                let scores = opened.workspace.cached(&format!("scores-{}", run.id), digest, progress, score);
                scores.with_context(|| format!("run {} cannot score the data as it is now", run.id))?
            }
            _ => score()?,
        };
        Ok((scores, made))
    }
}

/// Of all that a run's scores depend on beside its model: the data, its labels, and the verdicts that some transfer knows of.
pub(super) fn digest(opened: &Opened, labels: &Labels) -> u64 {
    let latest = opened.data.transfer_ledger().and_then(Ledger::time_range).map(|(_, latest)| latest);
    let is_known = |time: f64| latest.is_some_and(|latest| time <= latest);
    let known = labels.verdicts().iter().filter(|verdict| is_known(verdict.time));
    let words = known.flat_map(|verdict| {
        [verdict.node.index() as u64, verdict.label.index() as u64, verdict.time.to_bits()]
    });
    let on_entities =
        labels.of_entities.iter().filter(|verdict| is_known(verdict.time)).flat_map(|verdict| {
            let entity = XxHash3_64::oneshot(verdict.entity.to_string().as_bytes());
            [entity, verdict.label.index() as u64, verdict.time.to_bits()]
        });
    let words: Vec<u64> = words.chain(on_entities).chain([labels.digest()]).collect();
    XxHash3_64::oneshot_with_seed(opened.digest, bytemuck::cast_slice(&words))
}

/// Roles follow their keys into data that has changed, or their ids where the run has no keys of this record.
pub fn follow_roles(stored: &Scores, data: &Dataset) -> Vec<SplitRole> {
    let mut roles = vec![SplitRole::NONE; data.node_count()];
    let is_same_record =
        |ledger: &&Ledger| stored.keys.first().is_some_and(|key| Some(key.record()) == ledger.record);
    if let Some(ledger) = data.transfer_ledger().filter(is_same_record) {
        let in_place = stored.keys.iter().zip(&*ledger.keys).take_while(|(then, now)| then == now).count();
        roles[..in_place].copy_from_slice(&stored.roles[..in_place]);
        let moved = stored
            .keys
            .iter()
            .zip(&*stored.roles)
            .skip(in_place)
            .filter(|(_, role)| **role != SplitRole::NONE);
        let places = ledger.find_keys(moved.clone().map(|(key, _)| *key), in_place);
        for (key, &role) in moved {
            places.get(key).into_iter().for_each(|transfer| roles[transfer.index()] = role);
        }
        return roles;
    }
    // Mostly the rows are where they were, and then no index of all ids is needed.
    let had_role = (0..stored.roles.len()).filter(|&row| stored.roles[row] != SplitRole::NONE);
    if stored.roles.len() <= roles.len()
        && had_role.map(|row| data.ids.get(row)).eq(stored.ids_with_role.iter())
    {
        roles[..stored.roles.len()].copy_from_slice(&stored.roles);
        return roles;
    }
    let index = IdIndex::of(&data.ids);
    for (id, &role) in
        stored.ids_with_role.iter().zip(stored.roles.iter().filter(|&&role| role != SplitRole::NONE))
    {
        if let Some(node) = index.get(id) {
            roles[node.index()] = role;
        }
    }
    roles
}
