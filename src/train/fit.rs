//! From a split to a calibrated model, and from that to one that has also learned from the held-out rows.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use twox_hash::XxHash3_64;

use super::examples::Examples;
use super::log::Reporter;
use super::metrics::Ranking;
use super::rows::{Sampler, TrainingRows};
use super::split::Split;
use super::steps::{MemberTask, Validation, train_members};
use super::threshold::{self, LEAST_FRAUDS_FOR_PROBABILITIES};
use super::{blend, unlike};
use crate::data::Dataset;
use crate::features::{FeatureSpec, Inputs, Profile};
use crate::graph::Node;
use crate::memory;
use crate::model::{Calibration, Compute, Member, MemberKind, Model, TrainingSet, UNLABELLED_FOLDS, fold_of};
use crate::read::Mapping;
use crate::workspace::run_files::{Flagging, Job};

const MOST_GROWTH: f64 = 4.0;

/// What all fits of one run share.
pub struct Fitter<'a> {
    /// With the verdicts among its labels.
    pub data: &'a Dataset,
    pub spec: FeatureSpec,
    pub job: &'a Job,
    pub compute: Compute,
    pub log: &'a dyn Reporter,
    /// Of the data and its labels, which must be the same to go on from a checkpoint.
    pub digest: u64,
    /// The inputs of all the data, made at first use.
    pub whole: OnceLock<Arc<Inputs>>,
}

impl Fitter<'_> {
    pub fn whole(&self) -> Result<Arc<Inputs>> {
        if let Some(inputs) = self.whole.get() {
            return Ok(inputs.clone());
        }
        let inputs = Inputs::new(self.data, &self.spec, self.log.progress())?;
        Ok(self.whole.get_or_init(|| Arc::new(inputs)).clone())
    }

    /// Where features are streamed, gathers in one pass all rows that the fits are likely to ask for.
    #[tracing::instrument(name = "gather_rows", skip_all)]
    pub fn gather_rows(
        &self,
        measured: &Split,
        split: &Split,
        learned: impl FnOnce() -> Vec<Node>,
    ) -> Result<()> {
        if !Inputs::are_streamed(self.data, &self.spec) {
            return Ok(());
        }
        self.log.working("Sampling the rows to learn from")?;
        let sampler = Sampler::new(self.data, measured, &self.job.recipe, false);
        let mut rows = sampler.second_fit(split, &learned()).train;
        rows.extend(sampler.first_fit(measured).all());
        rows.extend(Profile::sample(Profile::rows(self.data)));
        rows.sort_unstable();
        rows.dedup();
        // Rows are drawn by their ids, which nothing else in a fit reads.
        self.data.ids.release();
        let inputs = Inputs::new(self.data, &self.spec, self.log.progress())?;
        self.whole.get_or_init(|| Arc::new(inputs.holding(&rows, self.log.progress()).into_owned()));
        memory::give_back();
        Ok(())
    }

    /// `rows` ascend.
    pub fn examples(&self, split: &Split, rows: &[Node]) -> Result<Examples> {
        Ok(self.unheld_examples(split, rows)?.holding(rows, self.log.progress()))
    }

    /// For rows that are only scored, which can be too many to hold.
    pub fn unheld_examples(&self, split: &Split, rows: &[Node]) -> Result<Examples> {
        Examples::new(self.data, &self.spec, split, rows, || self.whole(), self.log.progress())
    }

    /// Learns from the training rows. Validation says when to stop, and sets the probabilities and the threshold.
    /// `on_first_member` gets a model of that member alone, as soon as it is ready.
    #[tracing::instrument(name = "first_fit", skip_all)]
    pub fn fit(&self, split: &Split, on_first_member: Option<&dyn Fn(Model) -> Result<()>>) -> Result<Model> {
        self.log.working("Preparing the data")?;
        let recipe = &self.job.recipe;
        let has_few_labels = !self.spec.signs.is_empty();
        let with_unlabelled = has_few_labels
            || (unlike::corrects_label_bias(recipe.model) && self.labels_are_unlike_the_rest(split)?);
        if has_few_labels {
            self.log.notice("there are few labels, so the model keeps the ranking by unusual behaviour, and adds trees that tell the known fraud from all other rows".to_owned())?;
        } else if with_unlabelled {
            self.log.notice("the labelled rows are unlike the rest of the data, so the model also learns from unlabelled rows, treating them as probably honest; each is scored out of fold".to_owned())?;
        }
        let rows = Sampler::new(self.data, split, recipe, with_unlabelled).first_fit(split);
        let examples = self.examples(split, &rows.all())?;
        let mut tasks = Vec::new();
        let folds = folds(with_unlabelled);
        for kind in
            MemberKind::all_of(recipe.model, &self.spec, with_unlabelled, split.frauds_among(&rows.train))
        {
            tasks.extend(folds.iter().map(|&fold| self.task(&examples, &rows, kind, fold, None)));
        }
        let calibrated = |members: Vec<Member>| self.calibrated(members, &examples, split, &rows);
        let on_member = |members: &[Member]| match on_first_member {
            Some(take) if members.len() == folds.len() && !self.log.stop_requested() => {
                take(calibrated(members.to_vec())?)
            }
            _ => Ok(()),
        };
        let inputs = examples.knowing(split, &[&split.train]);
        calibrated(self.train(&examples, &inputs, split, &rows, &tasks, &on_member)?)
    }

    fn calibrated(
        &self,
        members: Vec<Member>,
        examples: &Examples,
        split: &Split,
        rows: &TrainingRows,
    ) -> Result<Model> {
        let recipe = &self.job.recipe;
        let with_unlabelled = members.iter().any(|member| member.fold.is_some());
        // Scoring may also look at the validation labels of a node's neighbours, as it would at any known ones.
        self.log.working("Calibrating")?;
        let inputs = examples.knowing(split, &[&split.train, &split.val]);
        let nodes = examples.nodes(&rows.calibration);
        let logits = |member: &Member| member.logits(&inputs, &nodes, self.compute, self.log.progress());
        let logits = members.iter().map(logits).collect::<Result<Vec<_>>>()?;
        let fraud: Vec<bool> = rows.calibration.iter().map(|&node| split.is_fraud(node)).collect();
        let folds = folds(with_unlabelled).len();
        let kept = blend::useful_members(&logits, folds, &fraud);
        for (member, _) in members.iter().zip(&kept).step_by(folds).filter(|(_, is_kept)| !**is_kept) {
            self.log
                .notice(format!("the {} adds nothing on validation, and is left out", member.kind.name()))?;
        }
        let (members, logits): (Vec<Member>, Vec<Vec<f32>>) = members
            .into_iter()
            .zip(logits)
            .zip(kept)
            .filter_map(|(own, is_kept)| is_kept.then_some(own))
            .unzip();
        let has_few_labels = !self.spec.signs.is_empty();
        let learned_frauds = split.frauds_among(&rows.train);
        let calibration = match has_few_labels {
            true => blend::with_few_labels(&logits, folds, &fraud, learned_frauds),
            false => Calibration::fit_folds(&logits, folds, &fraud),
        };
        let validation = Ranking::new(calibration.probabilities(&logits).into_iter().zip(fraud));
        let choice = match self.job.flagging {
            Flagging::BestF1 if has_few_labels => threshold::with_few_labels(&validation),
            flagging => threshold::from_validation(flagging, &validation, split, with_unlabelled),
        };
        choice.notice.map_or(Ok(()), |text| self.log.notice(text))?;
        let mut model = Model {
            recipe: recipe.clone(),
            spec: self.spec.clone(),
            members,
            calibration,
            threshold: choice.threshold,
            only_ranks: has_few_labels || validation.frauds < LEAST_FRAUDS_FOR_PROBABILITIES,
            own_labels: None,
            mapping: Mapping::default(),
            profile: None,
        };
        if threshold::may_be_raised(self.job) && !with_unlabelled {
            self.try_threshold_on_unlabelled(&mut model, split)?;
        }
        Ok(model)
    }

    /// Where most rows are unlabelled, scores a sample of them to see how many the threshold would flag.
    fn try_threshold_on_unlabelled(&self, model: &mut Model, split: &Split) -> Result<()> {
        if unlike::samples(self.data, split).is_none() {
            return Ok(());
        }
        let rows = Sampler::new(self.data, split, &self.job.recipe, true).first_fit(split).calibration;
        let examples = self.examples(split, &rows)?;
        let inputs = examples.knowing(split, &[&split.train, &split.val]);
        let scores = model.score(&inputs, &examples.nodes(&rows), self.compute, self.log.progress())?;
        let choice = threshold::raised_for_unlabelled(model.threshold, self.data, split, &rows, &scores);
        model.threshold = choice.threshold;
        choice.notice.map_or(Ok(()), |text| self.log.notice(text))
    }

    /// Trains the members of `first`, which was fitted to `measured`, for as many steps again on `labelled`.
    /// `None` if that was stopped.
    #[tracing::instrument(name = "second_fit", skip_all)]
    pub fn refit(
        &self,
        first: &Model,
        measured: &Split,
        split: &Split,
        labelled: &[Node],
    ) -> Result<Option<Model>> {
        self.log.working("Preparing the second fit")?;
        let with_unlabelled = first.members.iter().any(|member| member.fold.is_some());
        let rows =
            Sampler::new(self.data, measured, &self.job.recipe, with_unlabelled).second_fit(split, labelled);
        let examples = self.examples(split, &rows.all())?;
        // Young rows can bring several times the fraud that the first fit had, which bears more rounds.
        let growth = split.frauds_among(&rows.train) as f64 / measured.frauds_among(&measured.train) as f64;
        let steps = |member: &Member| match member.kind.is_boosting()
            && !split.young.is_empty()
            && self.job.recipe.epochs.is_none()
        {
            true => (member.steps as f64 * growth.clamp(1.0, MOST_GROWTH).sqrt()) as usize,
            false => member.steps,
        };
        let task =
            |member: &Member| self.task(&examples, &rows, member.kind, member.fold, Some(steps(member)));
        let tasks: Vec<MemberTask> = first.members.iter().map(task).collect();
        let members = self.train(
            &examples,
            &examples.knowing(split, &[&split.train, &split.val]),
            split,
            &rows,
            &tasks,
            &|_| Ok(()),
        )?;
        let is_whole = members.iter().map(|member| member.steps).eq(first.members.iter().map(steps));
        Ok(is_whole.then(|| Model { members, ..first.clone() }))
    }

    fn labels_are_unlike_the_rest(&self, split: &Split) -> Result<bool> {
        let Some(samples) = unlike::samples(self.data, split) else { return Ok(false) };
        let mut rows = samples.concat();
        rows.sort_unstable();
        let examples = self.examples(split, &rows)?;
        let samples = samples.map(|rows| examples.nodes(&rows));
        let labels = examples.labels(&split.known(&[&split.train]));
        Ok(unlike::are_unlike(&examples.knowing(split, &[]), &samples, &labels, self.compute))
    }

    fn task(
        &self,
        examples: &Examples,
        rows: &TrainingRows,
        kind: MemberKind,
        fold: Option<u8>,
        steps: Option<usize>,
    ) -> MemberTask {
        let unlabelled = rows.unlabelled.iter().filter(|&&node| Some(fold_of(self.data.id(node))) != fold);
        let train: Vec<Node> = rows.train.iter().chain(unlabelled).copied().collect();
        MemberTask { kind, fold, train: examples.nodes(&train), steps }
    }

    fn train(
        &self,
        examples: &Examples,
        inputs: &Inputs,
        split: &Split,
        rows: &TrainingRows,
        tasks: &[MemberTask],
        on_member: &dyn Fn(&[Member]) -> Result<()>,
    ) -> Result<Vec<Member>> {
        let targets = split.known(&[&rows.train]);
        let digest = XxHash3_64::oneshot_with_seed(
            self.digest ^ rows.stopping.len() as u64,
            bytemuck::cast_slice(&targets),
        );
        let set = TrainingSet {
            inputs,
            targets: &examples.labels(&targets),
            recipe: &self.job.recipe,
            train: &[],
            with_unlabelled: !rows.unlabelled.is_empty(),
            val: &examples.nodes(&rows.stopping),
            population: &if self.spec.is_local {
                Vec::new()
            } else {
                examples.nodes(&split.up_to_latest(&rows.train))
            },
            compute: self.compute,
        };
        let fraud = rows.stopping.iter().map(|&node| split.is_fraud(node)).collect();
        train_members(
            set,
            tasks,
            &Validation { fraud, honest_weight: rows.honest_weight },
            digest,
            self.log,
            on_member,
        )
    }
}

/// Each kind of member is trained once for each of these, without the unlabelled rows of that fold.
fn folds(with_unlabelled: bool) -> Vec<Option<u8>> {
    if with_unlabelled { (0..UNLABELLED_FOLDS).map(Some).collect() } else { vec![None] }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::model::device::DeviceChoice;
    use crate::model::{ModelKind, Recipe};
    use crate::progress::Progress;
    use crate::read::{ReadOptions, demo};
    use crate::train::{Observer, spec_for_sample};
    use crate::workspace::run_files::{Event, SplitChoice};

    #[test]
    fn a_model_is_fitted_without_a_workspace() {
        let data = &demo::generate(8000, 0);
        let options = &ReadOptions::default();
        let split = Split::new(data, &SplitChoice::Random, 0, options).unwrap();
        let recipe = Recipe { model: ModelKind::Trees, epochs: Some(30), ..Recipe::default() };
        let last_step = Cell::new(0);
        let on_event = |event: &Event| {
            if let Event::Step(step) = event {
                last_step.set(step.step);
            }
        };
        let fitter = Fitter {
            data,
            spec: spec_for_sample(data, options, &mut Vec::new()).unwrap(),
            job: &Job { recipe, ..Job::default() },
            compute: Compute::new(DeviceChoice::Cpu, None).unwrap(),
            log: &Observer {
                progress: &Progress::hidden(),
                stop: &AtomicBool::new(false),
                on_event: &on_event,
            },
            digest: 0,
            whole: OnceLock::new(),
        };

        let model = fitter.fit(&split, None).unwrap();
        assert_eq!(last_step.get(), 30);
        let test = fitter.score_part(&model, &split, &split.test).unwrap();
        assert!(Ranking::of(&test).auroc().unwrap() > 0.6);
    }
}
