//! The scores that a queue is ranked by, wherever they come from.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;

use super::Casebook;
use super::why::Reasoner;
use crate::array::Array;
use crate::data::Note;
use crate::features::Inputs;
use crate::graph::Node;
use crate::graph::subscores::{Subscore, Subscores};
use crate::model::{Compute, Model, Saved};
use crate::progress::Progress;
use crate::read::side_files;
use crate::train::metrics::threshold_for_top;
use crate::train::{apply, inputs_for, inputs_of_run, scores_of, threshold_for_budget};
use crate::workspace::record::{Outcome, Refit, Role};
use crate::workspace::verdicts::Verdict;
use crate::workspace::{Opened, Run};

/// Scores that are no probabilities flag one in so many.
const FLAGGED_ONE_IN: usize = 100;

#[derive(Clone)]
pub enum ScoreSource {
    Run(Run),
    /// A model file that `export` wrote, and the model's name.
    Exported(PathBuf, String),
    /// Another model's output.
    Outside(PathBuf),
    /// With no model: how high a node's subscores rank.
    Subscores,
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
    /// Why a row may have been scored from what was not known at its time, if it may.
    pub looks_ahead: Option<String>,
    only_ranks: bool,
    refit: Refit,
    reasoners: Arc<Reasoners>,
}

/// Each is loaded at first use, and keeps its error.
#[derive(Default)]
struct Reasoners {
    inputs: OnceLock<Result<Arc<Inputs>, String>>,
    model: OnceLock<Result<Reasoner, String>>,
    /// For the held-out rows that the model has since learned from.
    first_fit: OnceLock<Result<Reasoner, String>>,
}

fn once<T>(cell: &OnceLock<Result<T, String>>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(|| make().map_err(|error| format!("{error:#}")))
        .as_ref()
        .map_err(|error| anyhow!("{error}"))
}

impl Scoring {
    fn new(source: ScoreSource, values: Array<f32>, roles: Array<Role>, threshold: f32) -> Self {
        let known = || values.iter().copied().filter(|value| !value.is_nan());
        let ends = [known().reduce(f32::min), known().reduce(f32::max)];
        let mut quantiles: Vec<f32> =
            known().step_by(values.len().div_ceil(50_000)).chain(ends.into_iter().flatten()).collect();
        quantiles.sort_unstable_by(f32::total_cmp);
        Self {
            source,
            values,
            roles,
            threshold,
            quantiles: Arc::new(quantiles),
            looks_ahead: None,
            only_ranks: false,
            refit: Refit::None,
            reasoners: Arc::default(),
        }
    }

    pub fn of_run(opened: &Opened, run: Run, compute: Compute, progress: &Progress) -> Result<Self> {
        let scores = scores_of(opened, &run, compute, progress)?;
        let Outcome { threshold, looks_ahead, only_ranks, refit, .. } = run.outcome()?;
        Ok(Self {
            looks_ahead,
            only_ranks,
            refit,
            ..Self::new(ScoreSource::Run(run), scores.values, scores.roles, threshold)
        })
    }

    pub fn of_exported(opened: &Opened, path: &Path, compute: Compute, progress: &Progress) -> Result<Self> {
        let model = Model::load(path)?;
        let source = ScoreSource::Exported(path.to_owned(), model.recipe.name());
        let values = apply(opened, &model, compute, progress)?.into();
        Ok(Self {
            looks_ahead: model.spec.look_ahead().map(str::to_owned),
            only_ranks: model.only_ranks,
            ..Self::new(source, values, Array::default(), model.threshold)
        })
    }

    /// Also gives the notices about the file.
    pub fn of_outside(opened: &Opened, path: &Path) -> Result<(Self, Vec<Note>)> {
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
    pub fn of_subscores(subscores: &Subscores) -> Self {
        let mut ranks = vec![0.0; subscores.values(Subscore::Clique).len()];
        for values in Subscore::ALL.map(|subscore| subscores.values(subscore)) {
            let mut sample: Vec<f32> = values.iter().copied().step_by(values.len().div_ceil(4096)).collect();
            sample.sort_unstable_by(f32::total_cmp);
            let share_below =
                |value: f32| sample.partition_point(|&other| other < value) as f32 / sample.len() as f32;
            ranks.par_iter_mut().zip(values).for_each(|(sum, &value)| *sum += share_below(value) / 4.0);
        }
        let threshold = threshold_for_top(&ranks, ranks.len().div_ceil(FLAGGED_ONE_IN));
        Self::new(ScoreSource::Subscores, ranks.into(), Array::default(), threshold)
    }

    /// `auto (run 3)`.
    pub fn name(&self) -> String {
        let file = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match &self.source {
            ScoreSource::Run(run) => format!("{} (run {})", run.start.job.recipe.name(), run.id),
            ScoreSource::Exported(path, model) => format!("{model} from {}", file(path)),
            ScoreSource::Outside(path) => format!("scores from {}", file(path)),
            ScoreSource::Subscores => "no model".to_owned(),
        }
    }

    /// False where rows are only ranked by their subscores.
    pub fn has_model(&self) -> bool {
        !matches!(self.source, ScoreSource::Subscores)
    }

    /// Why these scores are no probabilities, if they are none.
    pub fn caveat(&self) -> Option<&'static str> {
        if self.has_model() {
            self.only_ranks
                .then_some("ranked from a handful of labels: a score is a rank, not a fraud probability")
        } else {
            Some("ranked by subscores: this is no fraud probability")
        }
    }

    /// What to call one of the values.
    pub fn noun(&self) -> &'static str {
        if self.only_ranks { "rank" } else { "score" }
    }

    /// The threshold that flags at most `budget` of the rows without a label or a verdict.
    pub fn threshold_for_budget(&self, opened: &Opened, budget: usize) -> Result<f32> {
        let casebook = Casebook::new(opened)?;
        let is_settled =
            |node: Node| opened.data.label(node).is_known() || casebook.verdict(node) != Verdict::None;
        Ok(threshold_for_budget(&self.values, &self.roles, is_settled, budget))
    }

    pub fn run_id(&self) -> Option<u32> {
        if let ScoreSource::Run(run) = &self.source { Some(run.id) } else { None }
    }

    #[inline]
    pub fn score(&self, node: Node) -> f32 {
        self.values[node.index()]
    }

    #[inline]
    pub fn is_flagged(&self, node: Node) -> bool {
        self.score(node) >= self.threshold
    }

    pub fn role(&self, node: Node) -> Role {
        self.roles.get(node.index()).copied().unwrap_or_default()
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

    /// The model behind this node's score, loaded at first use.
    pub(super) fn reasoner(&self, opened: &Opened, node: Node, compute: Compute) -> Result<&Reasoner> {
        let is_held_out = self.refit.has_learned(self.role(node));
        let model = || match &self.source {
            ScoreSource::Run(run) => run.model(),
            ScoreSource::Exported(path, _) => Model::load(path),
            ScoreSource::Outside(_) => {
                bail!("these scores come from an outside model, which txlens cannot question")
            }
            ScoreSource::Subscores => bail!("there is no model to question yet; train one"),
        };
        let inputs = || {
            let inputs = match &self.source {
                ScoreSource::Run(run) => {
                    inputs_of_run(opened, run, &model()?, &self.roles, &Progress::hidden())
                }
                _ => inputs_for(opened, &model()?, &Progress::hidden()),
            };
            inputs.map(Arc::new)
        };
        let load = || {
            let model = match &self.source {
                ScoreSource::Run(run) if is_held_out => Model::load(&run.first_fit_path())?,
                _ => model()?,
            };
            Reasoner::new(&opened.data, model, once(&self.reasoners.inputs, inputs)?.clone(), compute)
        };
        once(if is_held_out { &self.reasoners.first_fit } else { &self.reasoners.model }, load)
    }
}
