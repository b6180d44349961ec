//! A data set as one model sees it: its columns in the model's order, and the labels that it may look at.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::history::{ColumnFold, TransferFeature};
use super::links::Links;
use super::patterns::PatternFeature;
use super::{Feature, FeatureSpec, LabelTiming, LinkRule, Neighbourhood, SubscoreSet, structure};
use crate::array::Array;
use crate::data::{AccountId, Dataset, Entity, Label, LabelEvent, Ledger, Matrix, Strings, TransferId};
use crate::graph::subscores::{Subscore, Subscores};
use crate::graph::{Graph, Node};
use crate::progress::Progress;
use crate::text::counted;

pub struct Inputs {
    /// With the graph that the spec asks for.
    pub data: Dataset,
    pub spec: FeatureSpec,
    /// The spec's features, then its subscores.
    pub own: Matrix,
    /// The labels that may be seen on neighbours.
    pub known: Vec<Label>,
    pub relations: Vec<Graph>,
    pub edge_attributes: Matrix,
    structure: OnceLock<Matrix>,
}

/// Where a feature's values are found.
pub(super) enum Source<'a> {
    Column(usize),
    /// A category's value that is too rare in this data to have a column of its own.
    Equals(&'a Strings, &'a str),
    /// The same for a ledger's column, as a share of each account's transfers.
    Share(&'a Ledger, &'a Strings, &'a str),
    /// The fold writes it.
    History(&'a TransferFeature),
    Pattern(PatternFeature),
}

impl Inputs {
    /// The model sees the labels that `data` has. Refuses data that lacks what the spec names.
    pub fn new(data: &Dataset, spec: &FeatureSpec, progress: &Progress) -> Result<Self> {
        let own_features = |sources: &[Source]| {
            if spec.links.is_none() && spec.features.iter().map(Feature::name).eq(data.features.names.clone())
            {
                return data.features.values.clone();
            }
            let mut fold = fold_of(spec, sources);
            if let Some(ledger) = data.transfer_ledger() {
                progress.stage("Computing history features", data.node_count() as u64);
                fold.fold.expect_labels(
                    ledger,
                    &[],
                    &label_events(data, spec, &Vec::from_iter(data.nodes())),
                );
            }
            own_rows(data, sources, &mut fold, 0..data.node_count(), progress).into()
        };
        Self::with_own(data, spec, own_features, progress)
    }

    /// `own_features` gives the values of the spec's features for all rows.
    pub(super) fn with_own(
        data: &Dataset,
        spec: &FeatureSpec,
        own_features: impl FnOnce(&[Source]) -> Array<f32>,
        progress: &Progress,
    ) -> Result<Self> {
        check_kind(data, spec)?;
        let mut lacking = Vec::new();
        let sources =
            find_all(&spec.features, Feature::name, "column", &mut lacking, |feature| locate(data, feature));
        let attributes =
            find_all(&spec.edge_attributes, String::clone, "edge column", &mut lacking, |name| {
                data.edge_attributes.position(name)
            });
        let relations = find_all(&spec.relations, String::clone, "relation", &mut lacking, |name| {
            data.relations
                .iter()
                .find(|relation| relation.name == *name)
                .map(|relation| relation.graph.clone())
        });
        ensure!(
            lacking.is_empty(),
            "the model does not fit {}, which lacks {}",
            data.name,
            lacking.join("; ")
        );

        let mut graph = match (spec.links, data.transfer_ledger()) {
            (Some(rule @ LinkRule::ReceiptsElseParties), Some(ledger)) => {
                Links::new(ledger, rule).graph(data.node_count(), spec.undirected)
            }
            _ => data.graph.clone(),
        };
        let own = Matrix {
            names: spec.features.iter().map(Feature::name).collect(),
            values: own_features(&sources),
        };
        let own = with_subscores(own, &graph, spec.subscores, progress);
        if spec.neighbourhood == Neighbourhood::Earlier {
            graph = graph.senders_only();
        }
        Ok(Self {
            own,
            data: Dataset { graph, ..data.clone() },
            spec: spec.clone(),
            known: data.labels.to_vec(),
            relations,
            edge_attributes: data.edge_attributes.select_columns(&attributes),
            structure: OnceLock::new(),
        })
    }

    /// The same, with other labels in sight on neighbours.
    pub fn knowing(&self, known: Vec<Label>) -> Self {
        Self {
            data: self.data.clone(),
            spec: self.spec.clone(),
            own: self.own.clone(),
            known,
            relations: self.relations.clone(),
            edge_attributes: self.edge_attributes.clone(),
            structure: OnceLock::new(),
        }
    }

    /// Degrees, triangles and the labels nearby, for every node. The first call must not come from a pool thread.
    pub fn structure(&self) -> &Matrix {
        self.structure.get_or_init(|| structure::compute(self))
    }

    pub fn row(&self, node: Node) -> &[f32] {
        self.own.row(node.index())
    }
}

/// Refuses data whose rows, edges, clock or currency are of another kind than the model's.
fn check_kind(data: &Dataset, spec: &FeatureSpec) -> Result<()> {
    let name = &data.name;
    ensure!(
        spec.links.is_none() || data.entity == Entity::Transfer,
        "the model does not fit {name}: it scores transfers, and there the {}s are scored",
        data.entity.noun()
    );
    if spec.undirected != data.graph.is_undirected() {
        let (kind, flag) =
            if spec.undirected { ("undirected", "--undirected") } else { ("directed", "--directed") };
        bail!("the model was trained on {kind} edges; open {name} with {flag}");
    }
    if let (LabelTiming::Delayed { delay, .. }, Some(ledger)) = (spec.label_timing, &data.ledger) {
        let (then, now) = (delay.clock.noun(), ledger.clock().noun());
        ensure!(then == now, "the model was trained on times that are {then}, and those of {name} are {now}");
    }
    if let (Some(then), Some(now)) = (&spec.currency, data.currency()) {
        ensure!(
            then == now,
            "the model was trained on amounts in {then}, and those of {name} are in {now}; --rates '{then}=1,{now}=RATE' converts them"
        );
    }
    Ok(())
}

pub(super) fn fold_of(spec: &FeatureSpec, sources: &[Source]) -> ColumnFold {
    let folded = sources.iter().enumerate().filter_map(|(column, source)| match *source {
        Source::History(feature) => Some((column, feature)),
        _ => None,
    });
    ColumnFold::new(folded, spec.label_timing)
}

/// When the model learns of the labels of these transfers, which ascend.
pub(super) fn label_events(data: &Dataset, spec: &FeatureSpec, nodes: &[Node]) -> Vec<LabelEvent> {
    match (spec.label_timing, data.transfer_ledger()) {
        (LabelTiming::Delayed { delay, .. }, Some(ledger)) => {
            data.labels.events_of(nodes, |node| ledger.moment(TransferId::of_node(node)) + delay.length)
        }
        _ => Vec::new(),
    }
}

/// The features of the next rows that the fold has not seen.
pub(super) fn own_rows(
    data: &Dataset,
    sources: &[Source],
    fold: &mut ColumnFold,
    rows: Range<usize>,
    progress: &Progress,
) -> Vec<f32> {
    let mut values = vec![0.0; rows.len() * sources.len()];
    let copied: Vec<(usize, &Source)> = sources
        .iter()
        .enumerate()
        .filter(|(_, source)| !matches!(source, Source::History(_) | Source::Pattern(_)))
        .collect();
    values.par_chunks_mut(sources.len().max(1)).zip(rows.clone()).with_min_len(1024).for_each(
        |(cells, row)| {
            for &(column, source) in &copied {
                cells[column] = match *source {
                    Source::Column(index) => data.features.row(row)[index],
                    Source::Equals(texts, value) => f32::from(texts.get(row) == value),
                    Source::Share(ledger, texts, value) => {
                        let own = ledger.transfers_of(AccountId::new(row));
                        own.iter().filter(|transfer| texts.get(transfer.index()) == value).count() as f32
                            / own.len() as f32
                    }
                    Source::History(_) | Source::Pattern(_) => continue,
                };
            }
        },
    );
    let pattern = |(column, source): (usize, &Source)| {
        if let Source::Pattern(feature) = source { Some((column, *feature)) } else { None }
    };
    let (columns, patterns): (Vec<usize>, Vec<PatternFeature>) =
        sources.iter().enumerate().filter_map(pattern).unzip();
    for (column, own) in columns.into_iter().zip(PatternFeature::columns(&patterns, data, rows.clone())) {
        values
            .iter_mut()
            .skip(column)
            .step_by(sources.len())
            .zip(own)
            .for_each(|(cell, value)| *cell = value);
    }
    if let Some(ledger) = data.transfer_ledger() {
        fold.fill(ledger, &data.texts, rows, &mut values, progress);
    }
    values
}

fn locate<'a>(data: &'a Dataset, feature: &'a Feature) -> Option<Source<'a>> {
    let stored = || data.features.position(&feature.name()).map(Source::Column);
    match feature {
        Feature::Column(_) => stored(),
        Feature::Category { column, value } => {
            stored().or_else(|| Some(Source::Equals(data.text(column)?, value)))
        }
        Feature::Share { column, value } => stored().or_else(|| {
            let ledger = data.account_ledger()?;
            let detail = ledger.details.iter().find(|detail| detail.name == *column)?;
            Some(Source::Share(ledger, &detail.values, value))
        }),
        Feature::Pattern(feature) => data.ledger.as_ref().map(|_| Source::Pattern(*feature)),
        // A ledger in ticks may bring its own `hour_of_day`.
        Feature::Transfer(feature) => feature.fits(data).then_some(Source::History(feature)).or_else(stored),
    }
}

fn find_all<'a, Wanted, Found>(
    wanted: &'a [Wanted],
    name: impl Fn(&Wanted) -> String,
    noun: &str,
    lacking: &mut Vec<String>,
    find: impl Fn(&'a Wanted) -> Option<Found>,
) -> Vec<Found> {
    let absent: Vec<String> = wanted.iter().filter(|item| find(item).is_none()).map(name).collect();
    if !absent.is_empty() {
        let more = if absent.len() > 12 { ", …" } else { "" };
        lacking.push(format!(
            "{}: {}{more}",
            counted(absent.len(), noun),
            absent[..absent.len().min(12)].join(", ")
        ));
    }
    wanted.iter().filter_map(find).collect()
}

/// Computed on the model's own columns, so that `distance` and `contrast` see none that was left out.
fn with_subscores(own: Matrix, graph: &Graph, set: SubscoreSet, progress: &Progress) -> Matrix {
    let names = match set {
        SubscoreSet::None => return own,
        SubscoreSet::Clique => ["clique", "contrast"],
        SubscoreSet::Branch => ["bfs_size × (clique + 1)", "distance"],
    };
    let subscores = Subscores::compute(graph, &own.values, progress);
    let [clique, contrast, bfs_size, distance] = Subscore::ALL.map(|subscore| subscores.values(subscore));
    let mut values = Vec::with_capacity(graph.node_count() * (own.width() + 2));
    for row in 0..graph.node_count() {
        values.extend_from_slice(own.row(row));
        values.extend(match set {
            SubscoreSet::Clique => [clique[row], contrast[row]],
            _ => [bfs_size[row] * (clique[row] + 1.0), distance[row]],
        });
    }
    Matrix {
        names: own.names.iter().cloned().chain(names.map(str::to_owned)).collect(),
        values: values.into(),
    }
}
