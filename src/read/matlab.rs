//! Fraud graphs in MATLAB files: `features`, `label` and `net_*` or `homo`; or `Attributes`, `Label` and `Network`.

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::links::{self, EdgeList};
use super::matfile::{self, Variable};
use super::reader::Reader;
use super::source::Source;
use super::{Choice, Question, Setting};
use crate::data::{Dataset, Entity, Label, Matrix, Topic};
use crate::graph::Node;
use crate::memory;
use crate::text::{count, counted};

/// The published Amazon.mat, whose first users are unlabelled but stored as honest.
const AMAZON_USERS: usize = 11_944;
const AMAZON_UNLABELLED: usize = 3_305;

pub fn read(source: &Source, reader: &mut Reader) -> Result<Dataset> {
    reader.progress.stage(format!("Reading {}", source.file_name()), 1);
    let bytes = source.bytes()?;
    matfile::parse(&bytes)
        .and_then(|variables| assemble(&variables, reader))
        .with_context(|| source.path.display().to_string())
}

fn assemble(variables: &[Variable], reader: &mut Reader) -> Result<Dataset> {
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
    reader.note(Topic::Layout, "MATLAB file; ids are row numbers from 0");
    let mut data = Dataset::new(Entity::Node, (0..nodes).map(|row| row.to_string()).collect());

    if let Some(features) = named(&["features", "attributes", "x"]) {
        data.features = read_features(features, nodes)?;
        reader.note("features", format!("`{}`, {}", features.name, counted(features.columns, "column")));
    }
    if let Some(variable) = named(&["label", "labels", "gnd"]) {
        let mut labels = read_labels(variable, nodes, reader)?;
        let is_amazon = nodes == AMAZON_USERS && networks.iter().any(|network| network.name == "net_upu");
        if is_amazon && !labels[..AMAZON_UNLABELLED].contains(&Label::FRAUD) {
            labels[..AMAZON_UNLABELLED].fill(Label::UNKNOWN);
            reader.notice(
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
    reader.note(
        "edges",
        format!(
            "{}, {}",
            names.join(", "),
            if symmetric { "symmetric, so undirected" } else { "from row to column" }
        ),
    );
    let lists: Vec<EdgeList> = networks.iter().map(edge_list).collect();
    links::connect(&mut data, &lists, symmetric || reader.options.undirected, reader)?;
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

fn read_labels(variable: &Variable, nodes: usize, reader: &mut Reader) -> Result<Vec<Label>> {
    let Variable { name, rows, columns, entries } = variable;
    ensure!(
        [(1, nodes), (nodes, 1)].contains(&(*rows, *columns)),
        "`{name}` is {rows} by {columns}, but the graph has {nodes} nodes"
    );
    let mut values = vec![0.0; nodes];
    entries.iter().for_each(|&(row, column, value)| values[(row + column) as usize] = value);
    let mut distinct: Vec<f32> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    distinct.sort_unstable_by(f32::total_cmp);
    let classes: Vec<&[f32]> = distinct.chunk_by(|a, b| a == b).collect();

    let value_for = |setting: Setting, usual: Option<f32>| {
        let answer = reader.options.answer(setting).and_then(|answer| answer.parse::<f32>().ok());
        answer.or(usual).ok_or_else(|| Question {
            cause: format!("cannot tell which value of `{name}` means {}", setting.name()),
            setting,
            choices: classes
                .iter()
                .map(|class| Choice::new(class[0].to_string(), counted(class.len(), "row")))
                .collect(),
        })
    };
    let usual_fraud = f32::from(reader.options.answer(Setting::Honest) != Some("1"));
    let fraud = value_for(
        Setting::Fraud,
        classes.iter().all(|class| [0.0, 1.0].contains(&class[0])).then_some(usual_fraud),
    )?;
    let others: Vec<f32> = classes.iter().map(|class| class[0]).filter(|&value| value != fraud).collect();
    let honest =
        value_for(Setting::Honest, (others.len() <= 1).then(|| others.first().copied().unwrap_or(0.0)))?;
    if fraud == honest {
        bail!("--fraud and --honest name the same value");
    }
    reader.note(Topic::Label, format!("`{name}`: {fraud} is fraud, {honest} is honest"));
    let label = |value: f32| {
        if value == fraud {
            Label::FRAUD
        } else if value == honest {
            Label::HONEST
        } else {
            Label::UNKNOWN
        }
    };
    Ok(values.into_iter().map(label).collect())
}
