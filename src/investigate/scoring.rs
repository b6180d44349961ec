//! The scores that a queue is ranked by, wherever they come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::policy::PolicyInForce;
use super::verdict_index::VerdictIndex;
use super::why::Reasoner;
use crate::array::Array;
use crate::data::{Dataset, Ledger, Note, TransferId};
use crate::features::Inputs;
use crate::graph::Node;
use crate::graph::subscores::{Subscore, Subscores};
use crate::model::Compute;
use crate::progress::Progress;
use crate::read::side_files;
use crate::train::metrics::threshold_for_top;
use crate::train::{ModelSource, Scorer, TryOnce, model_without_labels, threshold_for_budget};
use crate::workspace::run_files::SplitRole;
use crate::workspace::verdicts::{Verdict, VerdictEntry};
use crate::workspace::{Opened, Run};

/// The name of scores that no model has given.
pub(super) const NO_MODEL: &str = "no model";

/// Scores that are no probabilities flag one in so many.
const FLAGGED_ONE_IN: usize = 100;

#[derive(Clone)]
pub enum ScoreSource {
    Model(Arc<Scorer>),
    /// Another model's output.
    Outside(PathBuf),
    /// With no model: how high a node's subscores rank.
    Subscores,
    /// With no model: how unusual the patterns are that a row belongs to.
    Patterns,
    /// The first model is being trained, and no row has a score yet.
    Awaited,
}

#[derive(Clone)]
pub struct Scoring {
    pub source: ScoreSource,
    /// NaN where there is no score.
    pub values: Array<f32>,
    /// Empty unless a run trained on this data.
    pub(super) roles: Array<SplitRole>,
    pub threshold: f32,
    /// The one that the user has kept, or else the model's, whatever is on trial.
    pub(super) own_threshold: f32,
    model_threshold: f32,
    /// The cost of a review and the ledger of the amounts, if the scores are probabilities.
    money: Option<(f64, Ledger)>,
    /// What is blocked is flagged too, whatever its amount.
    block_from: f32,
    /// Every so-manyth score, ascending, from the lowest to the highest.
    quantiles: Arc<Vec<f32>>,
    /// Why a row may have been scored from what was not known at its time, if it may.
    pub looks_ahead: Option<String>,
    only_ranks: bool,
    inputs: Arc<TryOnce<Inputs>>,
    /// For the model, and for the first fit that scores the held-out rows.
    reasoners: Arc<[TryOnce<Reasoner>; 2]>,
}

impl Scoring {
    fn new(source: ScoreSource, values: Array<f32>, roles: Array<SplitRole>, threshold: f32) -> Self {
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
            own_threshold: threshold,
            model_threshold: threshold,
            money: None,
            block_from: f32::INFINITY,
            quantiles: Arc::new(quantiles),
            looks_ahead: None,
            only_ranks: false,
            inputs: Arc::default(),
            reasoners: Arc::default(),
        }
    }

    /// `history` is that of the verdicts.
    pub fn of_model(
        opened: &Opened,
        scorer: Scorer,
        history: &[VerdictEntry],
        compute: Compute,
        progress: &Progress,
    ) -> Result<Self> {
        // A finished run's outcome spares loading its model.
        let (threshold, looks_ahead, only_ranks) = if let ModelSource::Run(run) = &scorer.source {
            let outcome = run.outcome()?;
            (outcome.threshold, outcome.looks_ahead, outcome.only_ranks)
        } else {
            let model = scorer.model()?;
            (model.threshold, model.spec.look_ahead().map(str::to_owned), model.only_ranks)
        };
        let (scores, inputs) = scorer.scores(opened, history, compute, progress)?;
        Ok(Self {
            looks_ahead,
            only_ranks,
            inputs: Arc::new(inputs.map(TryOnce::of).unwrap_or_default()),
            ..Self::new(ScoreSource::Model(Arc::new(scorer)), scores.values, scores.roles, threshold)
        })
    }

    /// For a later state of the ledger that these scores belong to, in which the rows have these `roles`. Only the rows
    /// whose inputs differ are scored. Also says how many of the first scores stand.
    pub fn continued(
        &self,
        scorer: Arc<Scorer>,
        later: &Opened,
        roles: Array<SplitRole>,
        history: &[VerdictEntry],
        compute: Compute,
        progress: &Progress,
    ) -> Result<(Self, usize)> {
        let (inputs, unchanged) = scorer.advance(later, history, &roles, progress)?;
        let values =
            self.values.spliced(unchanged, &scorer.score(&inputs, &roles, unchanged, compute, progress)?);
        let inputs = Arc::new(TryOnce::of(inputs));
        Ok((Self { source: ScoreSource::Model(scorer), values, roles, inputs, ..self.clone() }, unchanged))
    }

    /// For a later state of the ledger, in which the accounts that these scores belong to have kept their numbers.
    /// Each pair is the earlier state and the later one.
    pub fn updated(
        &self,
        scorer: Arc<Scorer>,
        [earlier, later]: [(&Opened, &[VerdictEntry]); 2],
        roles: Array<SplitRole>,
        compute: Compute,
        progress: &Progress,
    ) -> Result<Self> {
        let inputs = scorer.inputs(later.0, later.1, &roles, progress)?;
        let old = (self.inputs(earlier.0, earlier.1)?, &*self.values);
        let values = scorer.update(old, &inputs, &roles, compute, progress)?.into();
        Ok(Self {
            looks_ahead: self.looks_ahead.clone(),
            only_ranks: self.only_ranks,
            inputs: Arc::new(TryOnce::of(inputs)),
            ..Self::new(ScoreSource::Model(scorer), values, roles, self.model_threshold)
        })
    }

    /// For a later state of the ledger, which the caller has scored from these inputs.
    pub fn with_scores(&self, values: Array<f32>, inputs: Inputs) -> Self {
        Self {
            values,
            inputs: Arc::new(TryOnce::of(inputs)),
            roles: Array::default(),
            money: None,
            ..self.clone()
        }
    }

    /// The roles of so many rows, of which the first `kept` have their numbers, and the others those that `renumber` gives.
    pub fn renumbered_roles(
        &self,
        kept: usize,
        rows: usize,
        renumber: impl Fn(Node) -> Option<Node>,
    ) -> Array<SplitRole> {
        if kept >= self.roles.len() {
            return self.roles.clone();
        }
        let mut later = vec![SplitRole::NONE; rows - kept];
        for (node, &role) in Node::range(self.roles.len()).zip(&*self.roles).skip(kept) {
            renumber(node).into_iter().for_each(|node| later[node.index() - kept] = role);
        }
        self.roles.spliced(kept, &later)
    }

    /// `None` for data whose rows have no entities to go by.
    pub fn of_behaviour(opened: &Opened, compute: Compute, progress: &Progress) -> Result<Option<Self>> {
        let Some(model) = model_without_labels(&opened.data, &opened.options, progress)? else {
            return Ok(None);
        };
        let scorer = Scorer::new(ModelSource::WithoutLabels(Arc::new(model)))?;
        Self::of_model(opened, scorer, &[], compute, progress).map(Some)
    }

    pub fn awaited(rows: usize) -> Self {
        Self::new(ScoreSource::Awaited, vec![f32::NAN; rows].into(), Array::default(), 1.0)
    }

    /// Also gives the notices about the file.
    pub fn of_outside(opened: &Opened, path: &Path) -> Result<(Self, Vec<Note>)> {
        let (scores, mut notes) = side_files::read_scores(path, &opened.data, &opened.options)?;
        let unscored = scores.iter().filter(|score| score.is_none()).count();
        if unscored > 0 {
            let text = format!(
                "{} has no score for {}; a row without a score is never flagged",
                path.display(),
                crate::text::counted(unscored, "row")
            );
            notes.push(Note::notice("missing scores", text));
        }
        let values: Array<f32> = scores.into_iter().map(|score| score.unwrap_or(f32::NAN)).collect();
        let is_share = values.iter().all(|value| value.is_nan() || (0.0..=1.0).contains(value));
        let threshold =
            if is_share { 0.5 } else { threshold_for_top(&values, values.len().div_ceil(FLAGGED_ONE_IN)) };
        Ok((Self::new(ScoreSource::Outside(path.to_owned()), values, Array::default(), threshold), notes))
    }

    pub fn of_patterns(scores: Vec<f32>) -> Self {
        Self::new(ScoreSource::Patterns, scores.into(), Array::default(), 0.5)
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
            ScoreSource::Model(scorer) => match &scorer.source {
                ModelSource::Run(run) => format!("{} (run {})", run.start.job.recipe.name(), run.id),
                ModelSource::WithoutLabels(_) => "unusual behaviour".to_owned(),
                ModelSource::Early(run) => format!("preliminary run {}", run.id),
                ModelSource::File(path) | ModelSource::Cluster { model: path, .. } => {
                    let model = scorer.model().map(|model| model.recipe.name()).unwrap_or_default();
                    format!("{model} from {}", file(path))
                }
            },
            ScoreSource::Outside(path) => format!("scores from {}", file(path)),
            ScoreSource::Subscores | ScoreSource::Patterns | ScoreSource::Awaited => NO_MODEL.to_owned(),
        }
    }

    /// False where rows are only ranked by their behaviour, subscores or patterns, or not at all.
    pub fn has_model(&self) -> bool {
        !matches!(self.source, ScoreSource::Subscores | ScoreSource::Patterns | ScoreSource::Awaited)
            && !self.is_by_behaviour()
    }

    /// Whether rows are ranked by how unusual their entities' behaviour is, for lack of labels.
    pub fn is_by_behaviour(&self) -> bool {
        self.scorer().is_some_and(|scorer| matches!(scorer.source, ModelSource::WithoutLabels(_)))
    }

    /// Whether the scores are a whole model's, and so may raise alerts.
    pub fn is_final(&self) -> bool {
        self.has_model()
            && !self.scorer().is_some_and(|scorer| matches!(scorer.source, ModelSource::Early(_)))
    }

    pub fn has_own_threshold(&self) -> bool {
        self.threshold == self.own_threshold
    }

    pub fn scorer(&self) -> Option<&Arc<Scorer>> {
        if let ScoreSource::Model(scorer) = &self.source { Some(scorer) } else { None }
    }

    /// Why these scores are no probabilities, if they are none.
    pub fn caveat(&self) -> Option<&'static str> {
        match self.source {
            _ if self.is_by_behaviour() => {
                Some("ranked by unusual behaviour: this is not a fraud probability")
            }
            ScoreSource::Subscores => Some("ranked by subscores: this is not a fraud probability"),
            ScoreSource::Patterns => Some("ranked by patterns: this is not a fraud probability"),
            _ => self
                .only_ranks
                .then_some("ranked from a handful of labels: a score is a rank, not a fraud probability"),
        }
    }

    /// What to call one of the values.
    pub fn noun(&self) -> &'static str {
        if self.only_ranks { "rank" } else { "score" }
    }

    /// The threshold that flags at most `budget` of the rows without a label or a verdict.
    pub fn threshold_for_budget(&self, opened: &Opened, verdict_index: &VerdictIndex, budget: usize) -> f32 {
        let is_settled =
            |node: Node| opened.data.has_final_label(node) || verdict_index.verdict(node) != Verdict::None;
        threshold_for_budget(&self.values, &self.roles, is_settled, budget)
    }

    /// The finished run whose scores these are.
    pub fn run(&self) -> Option<&Run> {
        if let ModelSource::Run(run) = &self.scorer()?.source { Some(run) } else { None }
    }

    pub fn run_id(&self) -> Option<u32> {
        self.run().map(|run| run.id)
    }

    #[inline]
    pub fn score(&self, node: Node) -> f32 {
        self.values[node.index()]
    }

    /// Takes the policy's threshold, unless another is on trial, and its cost. `data` is what was scored.
    pub fn follow(&mut self, policy: &PolicyInForce, data: &Dataset) {
        let kept = policy.stored.threshold.filter(|kept| Some(kept.run) == self.run_id());
        let own_threshold = kept.map_or(self.model_threshold, |kept| kept.score);
        if self.has_own_threshold() {
            self.threshold = own_threshold;
        }
        self.own_threshold = own_threshold;
        let ledger = data.transfer_ledger().filter(|_| self.are_probabilities());
        self.money = policy.review_cost().and_then(|cost| Some((cost, ledger?.clone())));
        self.block_from = policy.overrides.block_from.unwrap_or(f32::INFINITY);
    }

    /// Whether they are a calibrated model's.
    pub fn are_probabilities(&self) -> bool {
        self.has_model() && self.scorer().is_some() && !self.only_ranks
    }

    /// Its score times the money that it moved, if that is known in the common currency.
    pub fn expected_loss(&self, ledger: &Ledger, node: Node) -> Option<f64> {
        let worth = ledger.movement(TransferId::of_node(node))?.worth()?;
        Some(worth * f64::from(self.score(node)))
    }

    /// Money decides where it can, unless a threshold is on trial.
    #[inline]
    pub fn is_flagged(&self, node: Node) -> bool {
        let money = self.money.as_ref().filter(|_| self.has_own_threshold());
        let by_money = money.and_then(|(cost, ledger)| Some(self.expected_loss(ledger, node)? > *cost));
        by_money.unwrap_or_else(|| self.score(node) >= self.threshold) || self.score(node) >= self.block_from
    }

    /// Ascending.
    pub fn flagged(&self) -> Vec<Node> {
        let least = if self.money.is_some() { 0.0 } else { self.threshold.min(self.block_from) };
        let scores = Node::range(self.values.len()).zip(&*self.values);
        let high = scores.filter(|(_, score)| **score >= least).map(|(node, _)| node);
        high.filter(|&node| self.is_flagged(node)).collect()
    }

    pub fn role(&self, node: Node) -> SplitRole {
        SplitRole::of(&self.roles, node)
    }

    /// Scores from elsewhere have learned from none of the rows.
    pub fn is_held_out(&self, node: Node) -> bool {
        self.roles.is_empty() || self.role(node).is_held_out()
    }

    /// Whether a run has set any rows of this data aside.
    pub fn has_held_out_rows(&self) -> bool {
        self.roles.iter().rev().any(|role| role.is_held_out())
    }

    /// A score as a share of the scale, which is 0 to 1 unless outside scores pass that.
    pub fn level(&self, score: f32) -> f32 {
        let low = self.quantiles.first().map_or(0.0, |low| low.min(0.0));
        let high = self.quantiles.last().map_or(1.0, |high| high.max(1.0));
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

    fn scorer_to_question(&self) -> Result<&Scorer> {
        match &self.source {
            ScoreSource::Model(scorer) => Ok(scorer),
            ScoreSource::Outside(_) => {
                bail!("these scores come from an outside model, which txlens cannot explain")
            }
            ScoreSource::Subscores | ScoreSource::Patterns | ScoreSource::Awaited => {
                bail!("there is no model to explain yet; train one first")
            }
        }
    }

    pub(super) fn inputs(&self, opened: &Opened, history: &[VerdictEntry]) -> Result<&Inputs> {
        let scorer = self.scorer_to_question()?;
        self.inputs.get_or(|| scorer.inputs(opened, history, &self.roles, &Progress::hidden()))
    }

    /// Builds the model's running state for the data that these scores belong to, unless it has one.
    pub fn prepare_to_follow(
        &self,
        opened: &Opened,
        history: &[VerdictEntry],
        progress: &Progress,
    ) -> Result<()> {
        let scorer = self.scorer_to_question()?;
        if !scorer.has_running_state() && scorer.model()?.spec.is_causal() {
            let (inputs, _) = scorer.advance(opened, history, &self.roles, progress)?;
            self.inputs.get_or(|| Ok(inputs))?;
        }
        Ok(())
    }

    /// Keeps the model's running state for the next opening, if it has moved far since it was last kept.
    pub fn save_checkpoint(&self, opened: &Opened, history: &[VerdictEntry]) -> Result<()> {
        self.scorer()
            .map_or(Ok(()), |scorer| scorer.save_checkpoint(opened, history, &self.roles, &self.values))
    }

    /// The fit behind this node's score, loaded at first use. `rows` is what the nodes are called.
    pub(super) fn reasoner(
        &self,
        inputs: &Inputs,
        node: Node,
        compute: Compute,
        rows: &str,
    ) -> Result<&Reasoner> {
        let scorer = self.scorer_to_question()?;
        let is_held_out = scorer.refit.has_learned(self.role(node));
        self.reasoners[usize::from(is_held_out)].get_or(|| {
            let model = if is_held_out { scorer.first_fit() } else { scorer.model() };
            Reasoner::new(model?.clone(), inputs, compute, rows)
        })
    }
}
