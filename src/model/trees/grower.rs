//! Grows trees one step at a time, so that training can be watched, stopped and resumed.

use anyhow::{Result, ensure};
use forust_ml::binning::{BinnedData, bin_matrix};
use forust_ml::gradientbooster::GrowPolicy;
use forust_ml::sampler::SampleMethod;
use forust_ml::splitter::MissingImputerSplitter;
use forust_ml::tree::Tree;
use rand::RngExt;
use rand::seq::index;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::{Design, FORK_FIELDS, Fork, accumulate, compact, stored_trees};
use crate::graph::Node;
use crate::memory;
use crate::model::graph_features::{self, GraphFeatures, Origin};
use crate::model::{self, Learner, Lesson, Member, Plan, Stage, StopRule, Weights, log_loss, probability};
use crate::text::count;

/// Every so-manyth row is learned a second time without the labels near it, as on data that has none.
const BLINDED_EVERY: usize = 5;
/// A cell as a float, as a double while it is binned, and as a bin.
const BYTES_PER_CELL: usize = 4 + 8 + 2;

struct Settings {
    steps: usize,
    trees_per_step: usize,
    rule: StopRule,
    bins: u16,
    depth: usize,
    row_share: f64,
    column_share: f64,
    rate: f32,
    l2: f32,
    least_leaf_weight: f32,
}

const BOOSTING: Settings = Settings {
    steps: 1500,
    trees_per_step: 1,
    rule: StopRule::BestLoss { patience: 120 },
    bins: 128,
    depth: 4,
    row_share: 0.6,
    column_share: 0.3,
    rate: 0.02,
    l2: 2.0,
    least_leaf_weight: 0.5,
};

const FOREST: Settings = Settings {
    steps: 75,
    trees_per_step: 4,
    rule: StopRule::Last,
    bins: 48,
    depth: 14,
    row_share: 0.4,
    column_share: 0.5,
    rate: 1.0,
    l2: 0.0,
    least_leaf_weight: 2.5,
};

/// Rows of the table, with the sum of the trees' leaves so far.
struct Rows {
    table: Vec<f32>,
    sums: Vec<f32>,
}

pub struct Grower<'a> {
    stage: Stage,
    settings: &'static Settings,
    lesson: Lesson<'a>,
    design: Design,
    trees: Vec<Vec<Fork>>,
    train: Rows,
    val: Rows,
    fraud: Vec<bool>,
    /// The columns that vary, and their bins.
    columns: Vec<usize>,
    binned: BinnedData<f64>,
    notice: Option<String>,
}

impl<'a> Grower<'a> {
    pub fn new(stage: Stage, lesson: Lesson<'a>, resume: Option<&Weights>) -> Result<Self> {
        let settings = if stage == Stage::Forest { &FOREST } else { &BOOSTING };
        let origins: Vec<Origin> =
            graph_features::columns(lesson.inputs).into_iter().map(|(_, origin)| origin).collect();
        let width = origins.len();
        let (nodes, notice) = affordable_rows(stage, &lesson, width);
        let features = GraphFeatures::new(lesson.inputs, &[&nodes, lesson.val].concat());
        let mut table = features.rows(&nodes);
        let mut fraud: Vec<bool> = nodes.iter().map(|&node| lesson.is_fraud(node)).collect();
        if origins.contains(&Origin::Labels) {
            table.reserve_exact(nodes.len().div_ceil(BLINDED_EVERY) * width);
            for row in (0..nodes.len()).step_by(BLINDED_EVERY) {
                let start = table.len();
                table.extend_from_within(row * width..(row + 1) * width);
                table[start..]
                    .iter_mut()
                    .zip(&origins)
                    .filter(|(_, origin)| **origin == Origin::Labels)
                    .for_each(|(value, _)| *value = f32::NAN);
                fraud.push(fraud[row]);
            }
        }

        let column = |index: usize| table.iter().copied().skip(index).step_by(width);
        let varies = |&index: &usize| {
            column(index).any(|value| value != table[index] && !(value.is_nan() && table[index].is_nan()))
        };
        let columns: Vec<usize> = (0..width).into_par_iter().filter(varies).collect();
        ensure!(
            !columns.is_empty(),
            "all training rows have the same features and neighbours, so there is nothing to learn"
        );
        let mut by_column = vec![0.0; columns.len() * fraud.len()];
        by_column.par_chunks_mut(fraud.len()).zip(&columns).for_each(|(values, &index)| {
            values.iter_mut().zip(column(index)).for_each(|(value, cell)| *value = cell.into());
        });
        let matrix = forust_ml::Matrix::new(&by_column, fraud.len(), columns.len());
        let binned = bin_matrix(&matrix, &vec![1.0; fraud.len()], settings.bins, f64::NAN, true)?;

        let weight_of = |class: bool| {
            fraud.iter().filter(|&&own| own == class).count() as f32 * lesson.class_weight(class, 0.5)
        };
        let base = (stage == Stage::Boosting).then(|| (weight_of(true) / weight_of(false)).ln());
        let train = Rows { table, sums: vec![0.0; fraud.len()] };
        let val = Rows { table: features.rows(lesson.val), sums: vec![0.0; lesson.val.len()] };
        let design = Design { base, width };
        let mut grower = Self {
            stage,
            settings,
            lesson,
            design,
            trees: Vec::new(),
            train,
            val,
            fraud,
            columns,
            binned,
            notice,
        };
        if let Some(weights) = resume {
            grower.plant(stored_trees(weights)?.into_iter().map(<[Fork]>::to_vec).collect());
        }
        Ok(grower)
    }

    fn plant(&mut self, trees: Vec<Vec<Fork>>) {
        for rows in [&mut self.train, &mut self.val] {
            accumulate(&trees.iter().map(Vec::as_slice).collect::<Vec<_>>(), &rows.table, &mut rows.sums);
        }
        self.trees.extend(trees);
    }

    fn logits(&self, rows: &Rows) -> Vec<f32> {
        rows.sums.iter().map(|&sum| self.design.logit(sum, self.trees.len())).collect()
    }

    fn grow(&self, gradients: &[f32], curvatures: &[f32], random: &mut Pcg64Mcg) -> Vec<Fork> {
        let settings = self.settings;
        let mut rows: Vec<usize> =
            (0..self.fraud.len()).filter(|_| random.random_bool(settings.row_share)).collect();
        if rows.is_empty() {
            rows.push(0);
        }
        let wanted =
            ((self.columns.len() as f64 * settings.column_share) as usize).max(12).min(self.columns.len());
        let mut columns = index::sample(random, self.columns.len(), wanted).into_vec();
        columns.sort_unstable();
        let rate = self.lesson.recipe.learning_rate.filter(|_| self.stage == Stage::Boosting);
        let splitter = MissingImputerSplitter {
            l1: 0.0,
            l2: settings.l2,
            max_delta_step: 0.0,
            // Keeps a forest from splitting pure nodes on rounding errors.
            gamma: 1e-3,
            min_leaf_weight: settings.least_leaf_weight,
            learning_rate: rate.map_or(settings.rate, |rate| rate as f32),
            allow_missing_splits: true,
            constraints_map: Default::default(),
        };
        let bins = forust_ml::Matrix::new(&self.binned.binned_data, self.fraud.len(), self.columns.len());
        let (mut tree, parallel) = (Tree::new(), settings.trees_per_step == 1);
        let (cuts, sampling, policy) = (&self.binned.cuts, &SampleMethod::Random, &GrowPolicy::DepthWise);
        tree.fit(
            &bins,
            rows,
            &columns,
            cuts,
            gradients,
            curvatures,
            &splitter,
            usize::MAX,
            settings.depth,
            parallel,
            sampling,
            policy,
        );
        compact(&tree, &self.columns)
    }
}

/// The training nodes, less a random part of the honest ones where the table would not fit.
fn affordable_rows(stage: Stage, lesson: &Lesson, width: usize) -> (Vec<Node>, Option<String>) {
    let most =
        (lesson.compute.memory().min(memory::available() / 2) / (width * BYTES_PER_CELL) * 2 / 3).max(1000);
    let notice =
        format!("to fit into memory, the {} learn from {} of the training rows", stage.name(), count(most));
    (lesson.sample(stage, most), (lesson.train.len() > most).then_some(notice))
}

impl Learner for Grower<'_> {
    fn plan(&self) -> Plan {
        Plan { steps: self.settings.steps, rule: self.settings.rule, notice: self.notice.clone() }
    }

    fn step(&mut self, _: usize) -> Result<f64> {
        let weights = [false, true].map(|fraud| self.lesson.class_weight(fraud, 0.5));
        let derivatives = |(&fraud, &sum): (&bool, &f32)| {
            // A forest's trees each fit the labels by least squares; boosting fits what is left of the log loss.
            let chance = self.design.base.map(|base| probability(base + sum));
            let curvature = chance.map_or(1.0, |chance| (chance * (1.0 - chance)).max(1e-6));
            let weight = weights[usize::from(fraud)];
            (weight * (chance.unwrap_or(0.0) - f32::from(fraud)), weight * curvature)
        };
        let (gradients, curvatures): (Vec<f32>, Vec<f32>) =
            self.fraud.iter().zip(&self.train.sums).map(derivatives).unzip();
        let numbers = self.trees.len()..self.trees.len() + self.settings.trees_per_step;
        let grow = |number| self.grow(&gradients, &curvatures, &mut self.lesson.random(self.stage, number));
        // From inside the pool, forust's many small parallel loops need not wake it each time.
        let trees = rayon::scope(|_| numbers.into_par_iter().map(grow).collect());
        self.plant(trees);
        Ok(log_loss(&self.logits(&self.train), &self.fraud))
    }

    fn validate(&mut self) -> Result<Vec<f32>> {
        Ok(self.logits(&self.val))
    }

    fn snapshot(&self) -> Result<Member> {
        let tensor = |tree: &Vec<Fork>| (vec![tree.len(), FORK_FIELDS], bytemuck::cast_slice(tree).to_vec());
        let weights = self
            .trees
            .iter()
            .enumerate()
            .map(|(number, tree)| (format!("tree.{number:06}"), tensor(tree)))
            .collect();
        Ok(Member { stage: self.stage, design: model::Design::Trees(self.design.clone()), weights })
    }
}
