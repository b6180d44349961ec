//! Grows trees one step at a time, so that training can be watched, stopped and resumed.

use anyhow::{Result, ensure};
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::binning::{BinnedColumn, bin_columns};
use super::builder::TreeBuilder;
use super::design::TreeEnsemble;
use super::histogram::{Derivatives, GROUP, LeafConstraints};
use super::node::{TreeNode, stored_trees};
use super::settings::TreeSettings;
use super::tiles::{LANES, Lanes, Router, Tiles, add_leaves};
use crate::features::Feature;
use crate::features::neighbours::{self, ColumnKind, GraphFeatures};
use crate::graph::Node;
use crate::model::{
    self, Learner, Member, MemberKind, TrainingPlan, TrainingSet, Weights, log_loss, probability,
};
use crate::text::count;

/// Every so-manyth row is learned a second time without the labels near it, as on data that has none.
const BLINDED_EVERY: usize = 5;
/// The share of fraud below which leaves may be lighter.
const RARE_FRAUD: f32 = 0.03;
/// A cell as a float, twice while it is rearranged, and as a bin.
const BYTES_PER_CELL: usize = 2 * 4 + 1;
/// Rows that one thread takes at a time.
const CHUNK_ROWS: usize = 64 * LANES;
/// The training loss is only shown, so it is taken from about so many rows.
const ROWS_FOR_LOSS: usize = 2000;

/// Rows of the table, with the sum of the trees' leaves so far.
struct ScoredTable {
    tiles: Tiles,
    sums: Vec<Lanes>,
}

impl ScoredTable {
    fn new(table: Vec<f32>, width: usize) -> Self {
        let tiles = Tiles::new(&table, width);
        Self { sums: vec![Lanes::ZEROS; tiles.rows.div_ceil(LANES)], tiles }
    }

    fn add(&mut self, trees: &[Router]) {
        let tiles = self.tiles.cells.par_chunks(CHUNK_ROWS / LANES * self.tiles.width);
        self.sums
            .par_chunks_mut(CHUNK_ROWS / LANES)
            .zip(tiles)
            .for_each(|(sums, tiles)| add_leaves(trees, tiles, sums));
    }

    fn sums(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.sums)[..self.tiles.rows]
    }
}

pub struct TreeLearner<'a> {
    kind: MemberKind,
    settings: &'static TreeSettings,
    set: TrainingSet<'a>,
    design: TreeEnsemble,
    trees: Vec<Vec<TreeNode>>,
    train: ScoredTable,
    val: ScoredTable,
    fraud: Vec<bool>,
    columns: Vec<BinnedColumn>,
    /// For each of the table's columns. More known fraud never lowers a score, which keeps trees from learning a chance dip in it.
    is_monotone: Vec<bool>,
    notice: Option<String>,
}

impl<'a> TreeLearner<'a> {
    pub fn new(kind: MemberKind, set: TrainingSet<'a>, resume: Option<&Weights>) -> Result<Self> {
        let settings = TreeSettings::of(kind, &set);
        let kinds: Vec<ColumnKind> =
            neighbours::columns(set.inputs).into_iter().map(|(_, kind)| kind).collect();
        let width = kinds.len();
        let (nodes, notice) = affordable_rows(kind, &set, width);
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

        let train = ScoredTable::new(table, width);
        let columns = bin_columns(&train.tiles, settings.bins);
        ensure!(
            !columns.is_empty(),
            "all training rows have the same features and neighbours, so there is nothing to learn"
        );
        let measures_fraud = |column: usize| match set.inputs.spec.features.get(column) {
            Some(Feature::Transfer(feature)) => feature.measures_fraud(),
            _ => false,
        };
        let is_monotone = (0..width).map(measures_fraud).collect();

        let weight_of = |class: bool| {
            fraud.iter().filter(|&&own| own == class).count() as f32 * set.class_weight(class, 0.5)
        };
        let base = kind.is_boosting().then(|| (weight_of(true) / weight_of(false)).ln());
        let val = ScoredTable::new(features.rows(set.val), width);
        let design = TreeEnsemble { base, width };
        let mut learner = Self {
            kind,
            settings,
            set,
            design,
            trees: Vec::new(),
            train,
            val,
            fraud,
            columns,
            is_monotone,
            notice,
        };
        if let Some(weights) = resume {
            learner.add_trees(stored_trees(weights)?.into_iter().map(<[TreeNode]>::to_vec).collect());
        }
        Ok(learner)
    }

    pub(super) fn trees_and_validation(&self) -> (&[Vec<TreeNode>], &Tiles) {
        (&self.trees, &self.val.tiles)
    }

    fn add_trees(&mut self, trees: Vec<Vec<TreeNode>>) {
        let routers: Vec<Router> = trees.iter().map(|tree| Router::new(tree)).collect();
        rayon::join(|| self.train.add(&routers), || self.val.add(&routers));
        self.trees.extend(trees);
    }

    fn logit(&self, sum: f32) -> f32 {
        self.design.logit(sum, self.trees.len())
    }

    /// A row starts with a hessian about as small as the share of fraud. Where that is tiny, a leaf would otherwise
    /// need hundreds of rows, and a column that marks only a few could never be split on.
    fn least_leaf_hessian(&self) -> f32 {
        let scale = self.design.base.map_or(1.0, |base| (probability(base) / RARE_FRAUD).min(1.0));
        self.settings.least_leaf_hessian * scale
    }

    /// A forest's trees each fit the labels by least squares. Boosting fits what is left of the log loss.
    fn derivatives(&self) -> Vec<Derivatives> {
        let class_weights = [false, true].map(|fraud| self.set.class_weight(fraud, 0.5));
        let of_row = |(&fraud, &sum): (&bool, &f32)| {
            let chance = self.design.base.map(|base| probability(base + sum));
            let curvature = chance.map_or(1.0, |chance| (chance * (1.0 - chance)).max(1e-6));
            let weight = class_weights[usize::from(fraud)];
            Derivatives {
                gradient: weight * (chance.unwrap_or(0.0) - f32::from(fraud)),
                hessian: weight * curvature,
            }
        };
        self.fraud.par_iter().zip(self.train.sums()).with_min_len(CHUNK_ROWS).map(of_row).collect()
    }

    /// Rows that are already fitted well say little. Boosting draws each in proportion to its gradient, and weighs it up
    /// to make good for the others (minimal variance sampling, Ibragimov and Gusev 2019).
    fn sample(&self, all: &[Derivatives], seed: u64) -> (Vec<u32>, Vec<Derivatives>) {
        let TreeSettings { row_share, sampled_rows, .. } = *self.settings;
        let sure_from = sampled_rows.filter(|&wanted| wanted < all.len()).map(|wanted| {
            let of_chunk = |rows: &[Derivatives]| rows.iter().map(|row| row.gradient.abs()).sum::<f32>();
            Vec::from_par_iter(all.par_chunks(CHUNK_ROWS).map(of_chunk)).iter().sum::<f32>() / wanted as f32
        });
        let of_chunk = |(chunk, rows): (usize, &[Derivatives])| {
            let mut random = Pcg64Mcg::seed_from_u64(seed ^ chunk as u64);
            let draw = |(row, own): (u32, &Derivatives)| {
                let chance = sure_from.map_or(1.0, |sure_from| (own.gradient.abs() / sure_from).min(1.0));
                let is_drawn = random.random::<f32>() < row_share * chance;
                is_drawn.then(|| {
                    (row, Derivatives { gradient: own.gradient / chance, hessian: own.hessian / chance })
                })
            };
            Vec::from_iter(((chunk * CHUNK_ROWS) as u32..).zip(rows).filter_map(draw))
        };
        Vec::from_par_iter(all.par_chunks(CHUNK_ROWS).enumerate().map(of_chunk)).into_iter().flatten().unzip()
    }

    fn grow(&self, all: &[Derivatives], random: &mut Pcg64Mcg) -> Vec<TreeNode> {
        let settings = self.settings;
        let (mut rows, mut derivatives) = self.sample(all, random.random());
        if rows.is_empty() {
            rows.push(0);
            derivatives.push(all[0]);
        }
        let wanted =
            ((self.columns.len() as f64 * settings.column_share) as usize).clamp(12, settings.most_columns);
        let mut places =
            index::sample(random, self.columns.len(), wanted.next_multiple_of(GROUP).min(self.columns.len()))
                .into_vec();
        // Columns with few bins share groups, which then have few bins to scan.
        places.sort_by_key(|&place| self.columns[place].cuts.len());
        let columns: Vec<&BinnedColumn> = places.into_iter().map(|place| &self.columns[place]).collect();
        let rate = self.set.recipe.learning_rate.filter(|_| self.kind.is_boosting());
        let limits = LeafConstraints {
            l2: settings.l2,
            least_hessian: self.least_leaf_hessian(),
            lowest: f32::MIN,
            highest: f32::MAX,
        };
        let builder = TreeBuilder::new(
            &columns,
            &rows,
            &self.is_monotone,
            rate.map_or(settings.rate, |rate| rate as f32),
        );
        builder.grow(derivatives, limits, settings.depth)
    }
}

/// The training nodes, less a random part of the honest ones where the table would not fit.
fn affordable_rows(kind: MemberKind, set: &TrainingSet, width: usize) -> (Vec<Node>, Option<String>) {
    let most = (set.compute.memory_for_trees() / (width * BYTES_PER_CELL) * 2 / 3).max(1000);
    let notice =
        format!("to fit into memory, only {} training rows are used for the {}", count(most), kind.name());
    (set.sample(kind, most), (set.train.len() > most).then_some(notice))
}

impl Learner for TreeLearner<'_> {
    fn plan(&self) -> TrainingPlan {
        TrainingPlan { steps: self.settings.steps, rule: self.settings.rule, notice: self.notice.clone() }
    }

    fn step(&mut self, _: usize) -> Result<f64> {
        // From inside the pool, the many small parallel loops need not wake it each time.
        rayon::scope(|_| {
            let derivatives = self.derivatives();
            let numbers = self.trees.len()..self.trees.len() + self.settings.trees_per_step;
            let grow = |number| self.grow(&derivatives, &mut self.set.random(self.kind, number));
            self.add_trees(numbers.into_par_iter().map(grow).collect());
        });
        let rows =
            self.train.sums().iter().zip(&self.fraud).step_by(self.fraud.len().div_ceil(ROWS_FOR_LOSS));
        let (logits, fraud): (Vec<f32>, Vec<bool>) =
            rows.map(|(&sum, &fraud)| (self.logit(sum), fraud)).unzip();
        Ok(log_loss(&logits, &fraud))
    }

    fn validate(&mut self) -> Result<Vec<f32>> {
        Ok(self.val.sums().iter().map(|&sum| self.logit(sum)).collect())
    }

    fn snapshot(&self) -> Result<Member> {
        let tensor =
            |tree: &Vec<TreeNode>| (vec![tree.len(), TreeNode::FIELDS], bytemuck::cast_slice(tree).to_vec());
        let weights = self
            .trees
            .iter()
            .enumerate()
            .map(|(number, tree)| (format!("tree.{number:06}"), tensor(tree)))
            .collect();
        Ok(Member::new(self.kind, model::MemberDesign::Trees(self.design.clone()), weights))
    }
}
