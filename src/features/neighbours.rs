//! The wide table that trees learn from: a node's own features, its place in the graph, and the mean and
//! spread of its neighbours' features.

use rayon::prelude::*;

use super::structure_feature::StructureFeature;
use super::{Inputs, structure};
use crate::data::Matrix;
use crate::graph::{Adjacency, Node};

const CHUNK_ROWS: usize = 64;

/// Where a column of the table comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnKind {
    Own,
    Structure,
    Labels,
    /// Of one feature, over one of `structure::sides`.
    Mean {
        side: usize,
        feature: usize,
    },
    Spread {
        side: usize,
        feature: usize,
    },
    SecondHop {
        feature: usize,
    },
}

pub fn columns(inputs: &Inputs) -> Vec<(String, ColumnKind)> {
    let aggregated = || inputs.own.names.iter().take(inputs.spec.aggregated).enumerate();
    let placed = |feature: &StructureFeature| {
        (feature.name(), if feature.reads_labels() { ColumnKind::Labels } else { ColumnKind::Structure })
    };
    let mut columns: Vec<(String, ColumnKind)> =
        inputs.own.names.iter().map(|name| (name.clone(), ColumnKind::Own)).collect();
    columns.extend(inputs.structure().features.iter().map(placed));
    if inputs.spec.aggregated == 0 {
        return columns;
    }
    for (side, (who, _)) in structure::sides(&inputs.data.graph).into_iter().enumerate() {
        columns.extend(
            aggregated()
                .map(|(feature, name)| (format!("{who}s' mean {name}"), ColumnKind::Mean { side, feature })),
        );
        columns.extend(aggregated().map(|(feature, name)| {
            (format!("{who}s' spread of {name}"), ColumnKind::Spread { side, feature })
        }));
    }
    columns.extend(
        aggregated()
            .map(|(feature, name)| (format!("two hops' mean {name}"), ColumnKind::SecondHop { feature })),
    );
    columns
}

/// Makes the table's rows for a set of nodes. It looks only at what lies within two hops of them.
pub struct GraphFeatures<'a> {
    inputs: &'a Inputs,
    structure: &'a Matrix,
    sides: Vec<&'a Adjacency>,
    aggregated: usize,
    /// For each node beside one of ours, the mean over it and its own neighbours.
    first_hop: Vec<f32>,
    slots: Vec<u32>,
    pub width: usize,
}

impl<'a> GraphFeatures<'a> {
    pub fn new(inputs: &'a Inputs, nodes: &[Node]) -> Self {
        let aggregated = inputs.own.width().min(inputs.spec.aggregated);
        let structure = &inputs.structure().table;
        let width = columns(inputs).len();
        if aggregated == 0 {
            return Self {
                inputs,
                structure,
                sides: Vec::new(),
                aggregated,
                first_hop: Vec::new(),
                slots: Vec::new(),
                width,
            };
        }
        let either = inputs.data.graph.either();
        let mut slots = vec![u32::MAX; inputs.data.node_count()];
        let mut near = Vec::new();
        for other in nodes.iter().flat_map(|&node| either.of(node).iter().copied().chain([node])) {
            if slots[other.index()] == u32::MAX {
                slots[other.index()] = near.len() as u32;
                near.push(other);
            }
        }
        let mut first_hop = vec![0.0; near.len() * aggregated];
        first_hop.par_chunks_mut(aggregated).zip(&near).for_each_init(
            Moments::default,
            |moments, (means, &node)| {
                moments.gather(
                    aggregated,
                    either.of(node).iter().chain([&node]).map(|&other| inputs.row(other)),
                );
                moments.write_means(means);
            },
        );
        let sides = structure::sides(&inputs.data.graph).into_iter().map(|(_, side)| side).collect();
        Self { inputs, structure, sides, aggregated, first_hop, slots, width }
    }

    /// The rows of `nodes`, which must be among those given to `new`.
    pub fn rows(&self, nodes: &[Node]) -> Vec<f32> {
        let mut table = vec![0.0; nodes.len() * self.width];
        let chunks = table.par_chunks_mut(CHUNK_ROWS * self.width).zip(nodes.par_chunks(CHUNK_ROWS));
        chunks.for_each(|(rows, nodes)| self.write_rows(nodes, rows));
        table
    }

    /// The same on this thread, into the start of `table`.
    pub fn write_rows(&self, nodes: &[Node], table: &mut [f32]) {
        let mut moments = Moments::default();
        table.chunks_mut(self.width).zip(nodes).for_each(|(row, &node)| self.fill(node, row, &mut moments));
    }

    fn fill(&self, node: Node, row: &mut [f32], moments: &mut Moments) {
        let (own, rest) = row.split_at_mut(self.inputs.own.width());
        let (structure, rest) = rest.split_at_mut(self.structure.width());
        let (by_side, second_hop) = rest.split_at_mut(2 * self.sides.len() * self.aggregated);
        own.copy_from_slice(self.inputs.row(node));
        structure.copy_from_slice(self.structure.row(node.index()));
        if self.aggregated == 0 {
            return;
        }
        for (side, both) in self.sides.iter().zip(by_side.chunks_mut(2 * self.aggregated)) {
            let (means, spreads) = both.split_at_mut(self.aggregated);
            moments.gather(self.aggregated, side.of(node).iter().map(|&other| self.inputs.row(other)));
            moments.write_means(means);
            moments.write_spreads(spreads);
        }
        let first_hop =
            |&other: &Node| &self.first_hop[self.slots[other.index()] as usize * self.aggregated..];
        moments.gather(self.aggregated, self.sides[0].of(node).iter().chain([&node]).map(first_hop));
        moments.write_means(second_hop);
    }
}

/// Sums by column, with missing values left out. Doubles, since a variance is a difference of large sums.
#[derive(Default)]
struct Moments {
    counts: Vec<f64>,
    sums: Vec<f64>,
    squares: Vec<f64>,
}

impl Moments {
    fn gather<'a>(&mut self, width: usize, rows: impl Iterator<Item = &'a [f32]>) {
        for column in [&mut self.counts, &mut self.sums, &mut self.squares] {
            column.clear();
            column.resize(width, 0.0);
        }
        rows.for_each(|row| add_row(row, &mut self.counts, &mut self.sums, &mut self.squares));
    }

    fn write_means(&self, means: &mut [f32]) {
        means
            .iter_mut()
            .zip(self.sums.iter().zip(&self.counts))
            .for_each(|(mean, (sum, count))| *mean = (sum / count) as f32);
    }

    fn write_spreads(&self, spreads: &mut [f32]) {
        for (spread, ((sum, square), count)) in
            spreads.iter_mut().zip(self.sums.iter().zip(&self.squares).zip(&self.counts))
        {
            *spread = (square / count - (sum / count) * (sum / count)).abs().sqrt() as f32;
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn add_row(row: &[f32], counts: &mut [f64], sums: &mut [f64], squares: &mut [f64]) {
    for (((&value, count), sum), square) in row.iter().zip(counts).zip(sums).zip(squares) {
        let (present, value) = if value.is_nan() { (0.0, 0.0) } else { (1.0, f64::from(value)) };
        *count += present;
        *sum += value;
        *square += value * value;
    }
}
