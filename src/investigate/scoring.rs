//! The scores that a queue is ranked by, wherever they come from.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;

use super::why::Reasoner;
use crate::array::Array;
use crate::data::{Note, side_files};
use crate::graph::Node;
use crate::graph::subscores::{Subscore, Subscores};
use crate::model::{Compute, Model, Saved};
use crate::progress::Progress;
use crate::train::metrics::threshold_for_top;
use crate::train::{apply, scores_of};
use crate::workspace::record::Role;
use crate::workspace::{Opened, Run};

/// Scores that are no probabilities flag one in so many.
const FLAGGED_ONE_IN: usize = 100;

/// Which scores the user has asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ScoreRequest {
    /// The latest finished run's, or the subscores' ranking where there is none.
    #[default]
    Latest,
    Run(u32),
    Exported(PathBuf),
    Outside(PathBuf),
}

#[derive(Clone)]
pub enum ScoreSource {
    Run(Run),
    /// A model file that `export` wrote, and the model's name.
    Exported(PathBuf, String),
    /// Another model's output.
    Outside(PathBuf),
    /// With no model: how high a node's subscores rank.
    Oddness,
}

#[derive(Clone)]
pub struct Scoring {
    pub source: ScoreSource,
    /// NaN where an outside file has no score.
    pub values: Array<f32>,
    /// Empty unless a run trained on this data.
    roles: Array<Role>,
    pub threshold: f32,
    /// Every so-manyth score, ascending, from the lowest to the highest.
    quantiles: Arc<Vec<f32>>,
    reasoner: Arc<OnceLock<Result<Reasoner, String>>>,
}

impl Scoring {
    fn new(source: ScoreSource, values: Array<f32>, roles: Array<Role>, threshold: f32) -> Self {
        let known = || values.iter().copied().filter(|value| !value.is_nan());
        let ends = [known().reduce(f32::min), known().reduce(f32::max)];
        let mut quantiles: Vec<f32> =
            known().step_by(values.len().div_ceil(50_000)).chain(ends.into_iter().flatten()).collect();
        quantiles.sort_unstable_by(f32::total_cmp);
        Self { source, values, roles, threshold, quantiles: Arc::new(quantiles), reasoner: Arc::default() }
    }

    /// `None` if the latest run was asked for and there is none. Also gives the notices about an outside file.
    pub fn requested(
        opened: &Opened,
        request: &ScoreRequest,
        compute: Compute,
        progress: &Progress,
    ) -> Result<Option<(Self, Vec<Note>)>> {
        let run = match request {
            ScoreRequest::Outside(path) => return Self::of_outside(opened, path).map(Some),
            ScoreRequest::Exported(path) => {
                return Ok(Some((Self::of_exported(opened, path, compute, progress)?, Vec::new())));
            }
            ScoreRequest::Run(id) => Some(opened.workspace.run(*id)?),
            ScoreRequest::Latest => opened.workspace.latest_finished_run()?,
        };
        run.map(|run| Ok((Self::of_run(opened, run, compute, progress)?, Vec::new()))).transpose()
    }

    pub fn of_run(opened: &Opened, run: Run, compute: Compute, progress: &Progress) -> Result<Self> {
        let (scores, threshold) = (scores_of(opened, &run, compute, progress)?, run.outcome()?.threshold);
        Ok(Self::new(ScoreSource::Run(run), scores.values, scores.roles, threshold))
    }

    fn of_exported(opened: &Opened, path: &Path, compute: Compute, progress: &Progress) -> Result<Self> {
        let model = Model::load(path)?;
        let source = ScoreSource::Exported(path.to_owned(), model.recipe.name());
        Ok(Self::new(
            source,
            apply(opened, &model, compute, progress)?.into(),
            Array::default(),
            model.threshold,
        ))
    }

    fn of_outside(opened: &Opened, path: &Path) -> Result<(Self, Vec<Note>)> {
        let (scores, mut notes) = side_files::read_scores(path, &opened.data, &opened.options)?;
        let unscored = scores.iter().filter(|score| score.is_none()).count();
        if unscored > 0 {
            let text = format!(
                "{} are not in {}, and are never flagged",
                crate::text::count(unscored),
                path.display()
            );
            notes.push(Note::notice("missing scores", text));
        }
        let values: Array<f32> = scores.into_iter().map(|score| score.unwrap_or(f32::NAN)).collect();
        let is_share = values.iter().all(|value| value.is_nan() || (0.0..=1.0).contains(value));
        let threshold =
            if is_share { 0.5 } else { threshold_for_top(&values, values.len().div_ceil(FLAGGED_ONE_IN)) };
        Ok((Self::new(ScoreSource::Outside(path.to_owned()), values, Array::default(), threshold), notes))
    }

    /// The mean, over the four subscores, of the share of nodes with a lower value.
    pub fn of_oddness(subscores: &Subscores) -> Self {
        let mut oddness = vec![0.0; subscores.values(Subscore::Clique).len()];
        for values in Subscore::ALL.map(|subscore| subscores.values(subscore)) {
            let mut sample: Vec<f32> = values.iter().copied().step_by(values.len().div_ceil(4096)).collect();
            sample.sort_unstable_by(f32::total_cmp);
            let share_below =
                |value: f32| sample.partition_point(|&other| other < value) as f32 / sample.len() as f32;
            oddness.par_iter_mut().zip(values).for_each(|(sum, &value)| *sum += share_below(value) / 4.0);
        }
        let threshold = threshold_for_top(&oddness, oddness.len().div_ceil(FLAGGED_ONE_IN));
        Self::new(ScoreSource::Oddness, oddness.into(), Array::default(), threshold)
    }

    /// `auto (run 3)`.
    pub fn name(&self) -> String {
        let file = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match &self.source {
            ScoreSource::Run(run) => format!("{} (run {})", run.start.job.recipe.name(), run.id),
            ScoreSource::Exported(path, model) => format!("{model} from {}", file(path)),
            ScoreSource::Outside(path) => format!("scores from {}", file(path)),
            ScoreSource::Oddness => "no model".to_owned(),
        }
    }

    /// What people must know before they trust these scores.
    pub fn caveat(&self) -> Option<&'static str> {
        matches!(self.source, ScoreSource::Oddness)
            .then_some("ranked by subscores: this is no fraud probability")
    }

    pub fn run_id(&self) -> Option<u32> {
        if let ScoreSource::Run(run) = &self.source { Some(run.id) } else { None }
    }

    #[inline]
    pub fn score(&self, node: Node) -> f32 {
        self.values[node as usize]
    }

    #[inline]
    pub fn is_flagged(&self, node: Node) -> bool {
        self.score(node) >= self.threshold
    }

    pub fn role(&self, node: Node) -> Role {
        self.roles.get(node as usize).copied().unwrap_or_default()
    }

    /// A score as a share of the scale, which is 0 to 1 unless outside scores pass that.
    pub fn level(&self, score: f32) -> f32 {
        let (low, high) = (
            self.quantiles.first().map_or(0.0, |low| low.min(0.0)),
            self.quantiles.last().map_or(1.0, |high| high.max(1.0)),
        );
        (score - low) / (high - low)
    }

    /// `above 99.6% of all`.
    pub fn rank(&self, node: Node) -> String {
        let lower = self.quantiles.partition_point(|&other| other < self.score(node));
        match self.score(node).is_nan() {
            true => "not scored".to_owned(),
            false => format!("above {:.1}% of all", (1000 * lower / self.quantiles.len()) as f64 / 10.0),
        }
    }

    /// The model behind the scores, loaded at first use.
    pub(super) fn reasoner(&self, opened: &Opened, compute: Compute) -> Result<&Reasoner> {
        let model = || match &self.source {
            ScoreSource::Run(run) => run.model(),
            ScoreSource::Exported(path, _) => Model::load(path),
            ScoreSource::Outside(_) => {
                bail!("these scores come from an outside model, which txlens cannot question")
            }
            ScoreSource::Oddness => bail!("there is no model to question yet; train one"),
        };
        let load = || {
            model()
                .and_then(|model| Reasoner::new(opened, model, compute))
                .map_err(|error| format!("{error:#}"))
        };
        self.reasoner.get_or_init(load).as_ref().map_err(|error| anyhow!("{error}"))
    }
}
