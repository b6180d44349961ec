//! From a split to a calibrated model and its scores.
//!
//! This is where test data is kept out. The learners get the training labels alone, and under a split by
//! time a copy of the data that ends with the validation period.

use anyhow::{Result, ensure};
use twox_hash::XxHash3_64;

use super::leaks;
use super::metrics::{Ranking, threshold_for_top};
use super::run::Journal;
use super::split::{Split, up_to_latest};
use super::steps::{Trained, train_members};
use crate::data::{Dataset, Label};
use crate::graph::Node;
use crate::model::{Calibration, Compute, Inputs, Lesson, Model, Schema};
use crate::workspace::Opened;
use crate::workspace::record::{Flagging, HeldOut, Job, Sample};

/// More flags than this, on over a quarter of the unlabelled rows, earn a notice.
const FLOOD: usize = 1000;

pub struct Fitted {
    pub model: Model,
    pub scores: Vec<f32>,
    pub epochs: usize,
    pub left_out: Vec<String>,
}

pub fn fit(opened: &Opened, split: &Split, job: &Job, compute: Compute, journal: &Journal) -> Result<Fitted> {
    let past = up_to_latest(&opened.data, split.train.iter().chain(&split.val));
    let (data, progress) = (&opened.data.with_categories_of(&past, &opened.options), journal.progress());
    let leaks = leaks::find(data, split, &opened.options);
    leaks.iter().try_for_each(|leak| journal.notice(leak.notice.clone()))?;
    let features = leaks::sound_features(data, &leaks);
    ensure!(
        !features.is_empty(),
        "every feature gives the label away, so none is left; --keep COLUMN keeps one"
    );
    let schema = Schema::new(data, features, &job.recipe, labels_reach_validation(data, split));

    journal.working("Preparing the data")?;

    let renumber = |nodes: &[Node]| {
        nodes.iter().map(|node| past.partition_point(|earlier| earlier < node) as Node).collect::<Vec<_>>()
    };
    let narrow = |labels: Vec<Label>| past.iter().map(|&node| labels[node as usize]).collect::<Vec<_>>();
    let (train, val) = (renumber(&split.train), renumber(&split.val));
    let seen = if past.len() < data.node_count() { &data.subset(&past) } else { data };
    let inputs = Inputs::new(seen, &schema, narrow(split.known(&[&split.train])), progress)?;
    let population = up_to_latest(seen, &train);
    let lesson = Lesson {
        inputs: &inputs,
        recipe: &job.recipe,
        train: &train,
        val: &val,
        population: &population,
        compute,
    };
    let val_fraud: Vec<bool> = split.val.iter().map(|&node| split.is_fraud(node)).collect();
    // Scoring may also look at the validation labels of a node's neighbours, as it would at any known ones.
    let known = split.known(&[&split.train, &split.val]);
    let digest = XxHash3_64::oneshot_with_seed(opened.digest, bytemuck::cast_slice(&known));
    let Trained { members, epochs } = train_members(lesson, &val_fraud, digest, journal)?;

    journal.working("Scoring")?;
    let inputs = inputs.knowing(narrow(known.clone()));
    let logits = members
        .iter()
        .map(|member| member.logits(&inputs, &val, compute, progress))
        .collect::<Result<Vec<_>>>()?;
    let calibration = Calibration::fit(&logits, &val_fraud);
    let validation = Ranking::new(calibration.probabilities(&logits).into_iter().zip(val_fraud));
    let visible_labels = if schema.neighbour_labels { Model::spell_labels(&known) } else { String::new() };
    let inputs =
        if past.len() < data.node_count() { Inputs::new(data, &schema, known, progress)? } else { inputs };
    let mut model = Model {
        recipe: job.recipe.clone(),
        schema,
        members,
        calibration,
        threshold: 0.0,
        trained_on: opened.digest,
        visible_labels,
    };
    let scores = model.score(&inputs, &Vec::from_iter(data.nodes()), compute, progress)?;

    model.threshold = match job.flagging {
        Flagging::BestF1 => validation.best_f1().0,
        Flagging::Top(budget) => threshold_for_top(&scores, budget),
        Flagging::Precision(wanted) => {
            let (threshold, reached) = validation.for_precision(wanted);
            if reached < wanted {
                journal.notice(format!(
                    "no threshold has precision {wanted} on validation; the best, {reached:.2}, is taken"
                ))?;
            }
            threshold
        }
    };
    let unlabelled = || data.nodes().filter(|&node| !split.labels[node as usize].is_known());
    let flagged = unlabelled().filter(|&node| scores[node as usize] >= model.threshold).count();
    if flagged > FLOOD.max(unlabelled().count() / 4) && job.flagging == Flagging::BestF1 {
        let cause = "the labelled ones probably hold far more fraud than the rest";
        journal.notice(format!(
            "{} unlabelled rows are flagged, as {cause}; --top N sets a budget",
            crate::text::count(flagged)
        ))?;
    }
    Ok(Fitted { model, scores, epochs, left_out: leaks.into_iter().map(|leak| leak.column).collect() })
}

/// Whether validation nodes have labelled neighbours about as training nodes do. On Elliptic split by time they
/// have none, and a model that leaned on such labels would be lost without them.
fn labels_reach_validation(data: &Dataset, split: &Split) -> bool {
    let known = split.known(&[&split.train]);
    let reached = |nodes: &[Node]| {
        let has_one = |node: &&Node| {
            data.graph.either().of(**node).iter().any(|&other| known[other as usize].is_known())
        };
        nodes.iter().filter(has_one).count() as f64 / nodes.len() as f64
    };
    reached(&split.val) > 0.5 * reached(&split.train)
}

impl Fitted {
    pub fn held_out(&self, data: &Dataset, split: &Split) -> HeldOut {
        let sample = |nodes: &[Node]| Sample {
            scores: nodes.iter().map(|&node| self.scores[node as usize]).collect(),
            fraud: nodes.iter().map(|&node| u8::from(split.is_fraud(node))).collect(),
            periods: data
                .timeline
                .iter()
                .flat_map(|timeline| nodes.iter().map(|&node| timeline.steps[node as usize]))
                .collect(),
        };
        let periods = data.timeline.as_ref().map(|timeline| timeline.names.clone()).unwrap_or_default();
        HeldOut {
            val: sample(&split.val),
            test: sample(&split.test),
            threshold: self.model.threshold,
            periods,
        }
    }
}
