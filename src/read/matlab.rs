//! Fraud graphs in MATLAB files: `features`, `label` and `net_*` or `homo`; or `Attributes`, `Label` and `Network`.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, Float32Array, RecordBatch};
use rayon::prelude::*;

use super::links::{self, EdgeList};
use super::matfile::{self, Variable};
use super::notes::Notes;
use super::propose::Proposer;
use super::source::Source;
use crate::data::{Dataset, Label, Matrix, RowKind, Topic};
use crate::graph::Node;
use crate::memory;
use crate::text::{count, counted};

/// The published Amazon.mat, whose first users are unlabelled but stored as honest.
const AMAZON_USERS: usize = 11_944;
const AMAZON_UNLABELLED: usize = 3_305;

pub fn read(source: &Source, proposer: &mut Proposer, notes: &mut Notes) -> Result<Dataset> {
    proposer.access.progress.stage(format!("Reading {}", source.file_name()), 1);
    let bytes = source.bytes()?;
    matfile::parse(&bytes)
        .and_then(|variables| assemble(&variables, source, proposer, notes))
        .with_context(|| source.path.display().to_string())
}

fn assemble(
    variables: &[Variable],
    file: &Source,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Dataset> {
    let named = |names: &[&str]| {
        variables.iter().find(|variable| names.contains(&variable.name.to_lowercase().as_str()))
    };
    let mut networks: Vec<&Variable> =
        variables.iter().filter(|variable| variable.name.starts_with("net_")).collect();
    if networks.is_empty() {
        let found = || variables.iter().map(|variable| variable.name.as_str()).collect::<Vec<_>>().join(", ");
        let network = named(&["homo", "network", "a", "adj"]);
        networks.push(network.with_context(|| {
            format!("there is no `net_*`, `homo` or `Network` among its matrices ({})", found())
        })?);
    }
    let nodes = networks[0].rows;
    for network in &networks {
        ensure!(
            (network.rows, network.columns) == (nodes, nodes),
            "`{}` is not {nodes} by {nodes}",
            network.name
        );
    }
    notes.fact(Topic::Layout, "MATLAB file; ids are row numbers from 0");
    let mut data = Dataset::new(RowKind::Node, (0..nodes).map(|row| row.to_string()).collect());

    if let Some(features) = named(&["features", "attributes", "x"]) {
        data.features = read_features(features, nodes)?;
        notes.fact("features", format!("`{}`, {}", features.name, counted(features.columns, "column")));
    }
    if let Some(variable) = named(&["label", "labels", "gnd"]) {
        let mut labels = read_labels(variable, nodes, file, proposer, notes)?;
        let is_amazon = nodes == AMAZON_USERS && networks.iter().any(|network| network.name == "net_upu");
        if is_amazon && !labels[..AMAZON_UNLABELLED].contains(&Label::FRAUD) {
            labels[..AMAZON_UNLABELLED].fill(Label::UNKNOWN);
            notes.notice(
                Topic::Label,
                format!("the first {} users of Amazon.mat count as unlabelled", count(AMAZON_UNLABELLED)),
            );
        }
        data.labels = labels.into();
    }

    let symmetric = networks.iter().all(|network| is_symmetric(network));
    let edge_list = |network: &&Variable| EdgeList {
        name: network.name.trim_start_matches("net_").to_owned(),
        pairs: network
            .entries
            .iter()
            .map(|entry| (Node(entry.0), Node(entry.1)))
            .filter(|(from, to)| !symmetric || from <= to)
            .collect(),
        attributes: Vec::new(),
    };
    let names: Vec<String> = networks.iter().map(|network| format!("`{}`", network.name)).collect();
    notes.fact(
        "edges",
        format!(
            "{}, {}",
            names.join(", "),
            if symmetric { "symmetric, so undirected" } else { "from row to column" }
        ),
    );
    let lists: Vec<EdgeList> = networks.iter().map(edge_list).collect();
    links::connect(
        &mut data,
        &lists,
        symmetric || proposer.mapping.undirected,
        proposer.access.progress,
        notes,
    )?;
    Ok(data)
}

fn is_symmetric(network: &Variable) -> bool {
    let sorted = |flip: bool| {
        let mut pairs: Vec<_> = network
            .entries
            .iter()
            .map(|&(row, column, _)| if flip { (column, row) } else { (row, column) })
            .collect();
        pairs.par_sort_unstable();
        pairs
    };
    sorted(false) == sorted(true)
}

fn read_features(features: &Variable, nodes: usize) -> Result<Matrix> {
    let Variable { name, rows, columns, entries } = features;
    ensure!(*rows == nodes, "`{name}` has {rows} rows, but the graph has {nodes} nodes");
    let bytes = rows.saturating_mul(*columns).saturating_mul(4);
    ensure!(
        *columns <= 100_000 && bytes < memory::available() / 2,
        "`{name}` is too large: {rows} by {columns}"
    );
    let mut values = vec![0.0; rows * columns];
    for &(row, column, value) in entries {
        values[row as usize * columns + column as usize] = if value.is_finite() { value } else { f32::NAN };
    }
    Ok(Matrix { names: (0..*columns).map(|column| format!("f{column}")).collect(), values: values.into() })
}

fn read_labels(
    variable: &Variable,
    nodes: usize,
    file: &Source,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Vec<Label>> {
    let Variable { name, rows, columns, entries } = variable;
    ensure!(
        [(1, nodes), (nodes, 1)].contains(&(*rows, *columns)),
        "`{name}` is {rows} by {columns}, but the graph has {nodes} nodes"
    );
    let mut values = vec![0.0; nodes];
    entries.iter().for_each(|&(row, column, value)| values[(row + column) as usize] = value);
    // As a table of one column, its values are settled and remembered as those of any other labels are.
    let column: ArrayRef = Arc::new(Float32Array::from(values));
    let rows = RecordBatch::try_from_iter([("label", column)])?;
    let mut source = Source::of_rows(&format!("{}, `{name}`", file.path.display()), vec![rows], true);
    source.table = "matlab".to_owned();
    let table = proposer.table(&[source], notes)?;
    let mapped = proposer.map_labels_alone(table)?;
    Ok(proposer.converter(&mapped).labels(notes)?.unwrap_or_else(|| vec![Label::UNKNOWN; nodes]))
}
