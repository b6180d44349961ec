//! Seeded, synthetic data: a Bitcoin-like graph here, and card payments in `ledger`.
//!
//! Thieves gather funds, move them down peel chains and into mixers. Honest users make the same shapes:
//! exchanges fan out, payrolls peel, and the privacy-minded mix. Illicit transactions differ only by
//! [`PLANTED`], and weakly in each, so a model has to pool evidence along the flow.

mod files;
mod folder;
mod ledger;
mod ledger_file;
mod scenes;

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use super::open::Contents;
use super::options::ReadOptions;
use crate::data::{Clock, Dataset, Label, Matrix, Note, RowKind, Timeline, Topic};
use crate::graph::{Graph, Node};
use crate::progress::Progress;

pub use self::files::write;
pub use self::ledger::Payments;
pub use self::ledger_file::{LedgerFormat, write_ledger};

pub const DEFAULT_NODES: usize = 12_000;
pub const MOST_NODES: usize = 20_000_000;
/// The features in which illicit transactions differ: they pay to hurry, and they avoid used addresses.
pub const PLANTED: [&str; 3] = ["fee_rate", "coin_age_hours", "address_reuse"];
const FEATURES: [&str; 12] = [
    "amount_btc",
    "inputs",
    "outputs",
    PLANTED[0],
    PLANTED[1],
    PLANTED[2],
    "largest_output_share",
    "equal_output_share",
    "size_bytes",
    "hour_of_day",
    "segwit_share",
    "change_position",
];
const STEPS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum PlantedShape {
    Payment,
    Batch,
    Sweep,
    Peel,
    Mix,
}

struct DemoTransaction {
    shape: PlantedShape,
    illicit: bool,
    amount: f64,
    step: usize,
    /// How its owner leans in each planted feature; owners vary, whether honest or not.
    habits: [f64; 3],
}

struct DemoChain {
    random: Pcg64Mcg,
    transactions: Vec<DemoTransaction>,
    edges: Vec<(Node, Node)>,
    step: usize,
    habits: [f64; 3],
    /// This step's exchange wallets, where most money ends up.
    exchanges: Vec<Node>,
}

impl DemoChain {
    fn normal(&mut self) -> f64 {
        self.random.sample(StandardNormal)
    }

    fn add(&mut self, shape: PlantedShape, illicit: bool, amount: f64, parents: &[Node]) -> Node {
        let node = Node::new(self.transactions.len());
        self.transactions.push(DemoTransaction {
            shape,
            illicit,
            amount,
            step: self.step,
            habits: self.habits,
        });
        self.edges.extend(parents.iter().map(|&parent| (parent, node)));
        node
    }

    fn new_owner(&mut self) {
        self.habits = std::array::from_fn(|_| 0.3 * self.normal());
    }

    fn amount_of(&self, node: Node) -> f64 {
        self.transactions[node.index()].amount
    }

    /// A few everyday payments in a row, which may end at an exchange.
    fn payments(&mut self, parent: Option<Node>, illicit: bool) -> Node {
        let amount = (1.3 * self.normal() - 2.0).exp();
        let mut last = self.add(PlantedShape::Payment, illicit, amount, parent.as_slice());
        while self.random.random_bool(0.4) {
            let rest = self.amount_of(last) * self.random.random_range(0.2..0.9);
            let next = self.add(PlantedShape::Payment, illicit, rest, &[last]);
            if self.random.random_bool(0.1) {
                self.add(PlantedShape::Payment, illicit, rest / 2.0, &[last, next]);
            }
            last = next;
        }
        last
    }

    fn deposit(&mut self, node: Node) {
        let exchange = self.exchanges[self.random.random_range(0..self.exchanges.len())];
        self.edges.push((node, exchange));
    }

    fn exchange(&mut self) {
        let amount = (self.normal() + 4.0).exp();
        let batch = self.add(PlantedShape::Batch, false, amount, &[]);
        for _ in 0..self.random.random_range(8..60) {
            self.new_owner();
            self.payments(Some(batch), false);
        }
    }

    /// Gathers funds, peels them off step by step, and may end in a mixer.
    fn peel_chain(&mut self, illicit: bool) {
        let sources: Vec<Node> =
            (0..self.random.random_range(1..6)).map(|_| self.payments(None, false)).collect();
        let mut amount = sources.iter().map(|&source| self.amount_of(source)).sum::<f64>() + 1.0;
        let mut last = self.add(PlantedShape::Sweep, illicit, amount, &sources);
        for _ in 0..self.random.random_range(3..12) {
            amount *= self.random.random_range(0.8..0.97);
            last = self.add(PlantedShape::Peel, illicit, amount, &[last]);
            if self.random.random_bool(0.45) {
                let peeled = self.payments(Some(last), illicit);
                if self.random.random_bool(0.5) {
                    self.deposit(peeled);
                }
            }
        }
        if self.random.random_bool(if illicit { 0.6 } else { 0.3 }) {
            let mut joined: Vec<Node> =
                (0..self.random.random_range(2..6)).map(|_| self.payments(None, false)).collect();
            joined.push(last);
            let mix = self.add(PlantedShape::Mix, illicit, amount * joined.len() as f64, &joined);
            for output in 0..joined.len() {
                self.payments(Some(mix), illicit && output < 2);
            }
        }
    }

    fn features(&mut self, node: Node, graph: &Graph) -> [f64; FEATURES.len()] {
        let DemoTransaction { shape, illicit, amount, habits, .. } = self.transactions[node.index()];
        let [fee, age, reuse] = habits.map(|habit| habit + self.normal() + if illicit { 1.05 } else { 0.0 });
        let inputs = (graph.incoming().of(node).len() + self.random.random_range(0..2)).max(1) as f64;
        let outputs = (graph.outgoing().of(node).len() + self.random.random_range(1..3)) as f64;
        let largest = match shape {
            PlantedShape::Peel | PlantedShape::Sweep => self.random.random_range(0.75..1.0),
            _ => self.random.random_range(1.0 / outputs..=1.0),
        };
        let equal = self.random.random_range(0.0..0.3) + if shape == PlantedShape::Mix { 0.7 } else { 0.0 };
        let size = 10.0 + 110.0 * inputs + 32.0 * outputs + self.random.random_range(0.0..40.0_f64).round();
        let hour = self.random.random_range(0..24).into();
        let segwit = self.random.random();
        let change = self.random.random_range(0.0..outputs).floor();
        let planted = [(3.0 + 0.5 * fee).exp(), (3.0 - 1.2 * age).exp(), 1.0 / (1.0 + reuse.exp())];
        [
            amount, inputs, outputs, planted[0], planted[1], planted[2], largest, equal, size, hour, segwit,
            change,
        ]
    }
}

/// The demo that opens when no data is named.
pub fn read(options: &ReadOptions, progress: &Progress) -> Result<Contents> {
    let mut data = generate(DEFAULT_NODES, 0);
    if options.mapping.undirected {
        data.graph = Graph::new(data.node_count(), &Vec::from_iter(data.graph.outgoing().pairs()), true);
    }
    super::open::of_dataset(data, options, progress)
}

pub fn generate(nodes: usize, seed: u64) -> Dataset {
    let random = Pcg64Mcg::seed_from_u64(seed);
    let mut chain = DemoChain {
        random,
        transactions: Vec::new(),
        edges: Vec::new(),
        step: 0,
        habits: [0.0; 3],
        exchanges: Vec::new(),
    };
    let steps = STEPS.min(nodes / 400).max(1);
    for step in 1..=steps {
        chain.step = step;
        chain.exchanges =
            (0..=nodes / steps / 250).map(|_| chain.add(PlantedShape::Sweep, false, 80.0, &[])).collect();
        for turn in (0..).map(|turn: usize| turn % 40) {
            chain.new_owner();
            match turn {
                _ if chain.transactions.len() >= nodes * step / steps => break,
                0 | 20 => chain.peel_chain(true),
                5 | 15 | 25 | 35 => chain.peel_chain(false),
                10 | 30 => chain.exchange(),
                _ => {
                    let last = chain.payments(None, false);
                    if chain.random.random_bool(0.6) {
                        chain.deposit(last);
                    }
                }
            }
        }
    }
    chain.edges.retain(|&(from, to)| from.max(to).index() < nodes);

    // A step that is prime to the range visits every id once, in an order that tells nothing.
    let ids = (0..nodes as u64).map(|row| (10_000_000 + (row + 1) * 48_271_337 % 89_999_999).to_string());
    let mut data = Dataset::new(RowKind::Transaction, ids.collect());
    data.graph = Graph::new(nodes, &chain.edges, false);
    let values =
        data.nodes().flat_map(|node| chain.features(node, &data.graph)).map(|value| value as f32).collect();
    data.features = Matrix { names: FEATURES.map(str::to_owned).into(), values };
    let label = |node: Node| match (chain.transactions[node.index()].illicit, chain.random.random_bool(0.3)) {
        (_, false) => Label::UNKNOWN,
        (true, _) => Label::FRAUD,
        (false, _) => Label::HONEST,
    };
    data.labels = data.nodes().map(label).collect();
    let steps: Vec<f64> =
        chain.transactions[..nodes].iter().map(|transaction| transaction.step as f64).collect();
    data.timeline = Timeline::new(Clock::Ticks, &steps);
    data.name = "demo".to_owned();
    data.synthetic = true;
    data.notes = vec![Note::fact(Topic::Layout, format!("synthetic, generated from seed {seed}"))];
    data
}
