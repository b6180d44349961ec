//! Grows trees one step at a time, so that training can be watched, stopped and resumed.

use anyhow::{Result, ensure};
use forust_ml::binning::TiledBins;
use forust_ml::constraints::{Constraint, ConstraintMap};
use forust_ml::gradientbooster::GrowPolicy;
use forust_ml::sampler::SampleMethod;
use forust_ml::splitter::MissingImputerSplitter;
use forust_ml::tree::Tree;
use rand::RngExt;
use rand::seq::index;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::binning::BinnedTable;
use super::settings::Settings;
use super::{Design, FORK_FIELDS, Fork, accumulate, compact, descend, stored_trees};
use crate::features::Feature;
use crate::features::neighbours::{self, ColumnKind, GraphFeatures};
use crate::graph::Node;
use crate::memory;
use crate::model::{self, Learner, Member, Plan, Stage, TrainingSet, Weights, log_loss, probability};
use crate::text::count;

/// Every so-manyth row is learned a second time without the labels near it, as on data that has none.
const BLINDED_EVERY: usize = 5;
/// The share of fraud below which leaves may be lighter.
const RARE_FRAUD: f32 = 0.03;
/// A cell as a float, and up to three times as a bin.
const BYTES_PER_CELL: usize = 4 + 3 * 2;

/// Rows of the table, with the sum of the trees' leaves so far.
struct Rows {
    table: Vec<f32>,
    sums: Vec<f32>,
}

pub struct Grower<'a> {
    stage: Stage,
    settings: &'static Settings,
    set: TrainingSet<'a>,
    design: Design,
    trees: Vec<Vec<Fork>>,
    train: Rows,
    val: Rows,
    fraud: Vec<bool>,
    binned: BinnedTable,
    tiles: TiledBins,
    notice: Option<String>,
}

impl<'a> Grower<'a> {
    pub fn new(stage: Stage, set: TrainingSet<'a>, resume: Option<&Weights>) -> Result<Self> {
        let settings = Settings::of(stage, &set);
        let kinds: Vec<ColumnKind> =
            neighbours::columns(set.inputs).into_iter().map(|(_, kind)| kind).collect();
        let width = kinds.len();
        let (nodes, notice) = affordable_rows(stage, &set, width);
        let features = GraphFeatures::new(set.inputs, &[&nodes, set.val].concat());
        let mut table = features.rows(&nodes);
        let mut fraud: Vec<bool> = nodes.iter().map(|&node| set.is_fraud(node)).collect();
        if kinds.contains(&ColumnKind::Labels) {
            table.reserve_exact(nodes.len().div_ceil(BLINDED_EVERY) * width);
            for row in (0..nodes.len()).step_by(BLINDED_EVERY) {
                let start = table.len();
                table.extend_from_within(row * width..(row + 1) * width);
                table[start..]
                    .iter_mut()
                    .zip(&kinds)
                    .filter(|(_, kind)| **kind == ColumnKind::Labels)
                    .for_each(|(value, _)| *value = f32::NAN);
                fraud.push(fraud[row]);
            }
        }

        let binned = BinnedTable::new(&table, width, settings.bins);
        ensure!(
            !binned.columns.is_empty(),
            "all training rows have the same features and neighbours, so there is nothing to learn"
        );
        let tiles = TiledBins::new(
            &forust_ml::Matrix::new(&binned.bins, fraud.len(), binned.columns.len()),
            &binned.cuts,
            true,
        );

        let weight_of = |class: bool| {
            fraud.iter().filter(|&&own| own == class).count() as f32 * set.class_weight(class, 0.5)
        };
        let base = (stage == Stage::Boosting).then(|| (weight_of(true) / weight_of(false)).ln());
        let train = Rows { table, sums: vec![0.0; fraud.len()] };
        let val = Rows { table: features.rows(set.val), sums: vec![0.0; set.val.len()] };
        let design = Design { base, width };
        let mut grower = Self {
            stage,
            settings,
            set,
            design,
            trees: Vec::new(),
            train,
            val,
            fraud,
            binned,
            tiles,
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

    /// A row starts with a weight about as small as the share of fraud. Where that is tiny, a leaf would otherwise
    /// need hundreds of rows, and a column that marks only a few could never be split on.
    fn least_leaf_weight(&self) -> f32 {
        let scale = self.design.base.map_or(1.0, |base| (probability(base) / RARE_FRAUD).min(1.0));
        self.settings.least_leaf_weight * scale
    }

    /// More known fraud never lowers a score, which keeps trees from learning a chance dip in it.
    fn constraints(&self) -> ConstraintMap {
        let features = &self.set.inputs.spec.features;
        let measures_fraud = |column: usize| matches!(features.get(column), Some(Feature::Transfer(feature)) if feature.measures_fraud());
        let rising = self.binned.columns.iter().enumerate().filter(|(_, column)| measures_fraud(**column));
        rising.map(|(place, _)| (place, Constraint::Positive)).collect()
    }

    fn grow(&self, gradients: &[f32], curvatures: &[f32], random: &mut Pcg64Mcg) -> Vec<Fork> {
        let settings = self.settings;
        let mut rows: Vec<usize> =
            (0..self.fraud.len()).filter(|_| random.random_bool(settings.row_share)).collect();
        if rows.is_empty() {
            rows.push(0);
        }
        let wanted = ((self.binned.columns.len() as f64 * settings.column_share) as usize)
            .max(12)
            .min(self.binned.columns.len());
        let mut columns = index::sample(random, self.binned.columns.len(), wanted).into_vec();
        columns.sort_unstable();
        let rate = self.set.recipe.learning_rate.filter(|_| self.stage == Stage::Boosting);
        let splitter = MissingImputerSplitter {
            l1: 0.0,
            l2: settings.l2,
            max_delta_step: 0.0,
            // Keeps a forest from splitting pure nodes on rounding errors.
            gamma: 1e-3,
            min_leaf_weight: self.least_leaf_weight(),
            learning_rate: rate.map_or(settings.rate, |rate| rate as f32),
            allow_missing_splits: true,
            constraints_map: self.constraints(),
        };
        let bins = forust_ml::Matrix::new(&self.binned.bins, self.fraud.len(), self.binned.columns.len());
        let (mut tree, parallel) = (Tree::new(), settings.trees_per_step == 1);
        let (cuts, sampling, policy) = (&self.binned.cuts, &SampleMethod::Random, &GrowPolicy::DepthWise);
        tree.fit_with_tiles(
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
            Some(&self.tiles),
        );
        let mut tree = compact(&tree, &self.binned.columns);
        self.route_unmet_blanks(&mut tree, &columns);
        tree
    }

    /// forust sends a blank to the right wherever it has met none. It goes where the usual value goes instead.
    fn route_unmet_blanks(&self, tree: &mut [Fork], columns: &[usize]) {
        for &column in columns {
            let (feature, blanks) = (self.binned.columns[column] as f32, &self.binned.blanks[column]);
            let Some(rows) = blanks.rows.as_ref().filter(|_| tree.iter().any(|fork| fork.feature == feature))
            else {
                continue;
            };
            let mut is_met = vec![false; tree.len()];
            for &row in rows {
                descend(tree, &self.train.table[row * self.design.width..], |place| is_met[place] = true);
            }
            for (fork, _) in
                tree.iter_mut().zip(is_met).filter(|(fork, is_met)| fork.feature == feature && !is_met)
            {
                fork.children[2] = fork.children[usize::from(blanks.usual >= fork.threshold)];
            }
        }
    }
}

/// The training nodes, less a random part of the honest ones where the table would not fit.
fn affordable_rows(stage: Stage, set: &TrainingSet, width: usize) -> (Vec<Node>, Option<String>) {
    let most =
        (set.compute.memory().min(memory::available() / 2) / (width * BYTES_PER_CELL) * 2 / 3).max(1000);
    let notice =
        format!("to fit into memory, the {} learn from {} of the training rows", stage.name(), count(most));
    (set.sample(stage, most), (set.train.len() > most).then_some(notice))
}

impl Learner for Grower<'_> {
    fn plan(&self) -> Plan {
        Plan { steps: self.settings.steps, rule: self.settings.rule, notice: self.notice.clone() }
    }

    fn step(&mut self, _: usize) -> Result<f64> {
        let weights = [false, true].map(|fraud| self.set.class_weight(fraud, 0.5));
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
        let grow = |number| self.grow(&gradients, &curvatures, &mut self.set.random(self.stage, number));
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
        Ok(Member::new(self.stage, model::Design::Trees(self.design.clone()), weights))
    }
}
