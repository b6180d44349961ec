//! A data set as one model sees it: its columns in the model's order, and the labels that it may look at.

use std::sync::OnceLock;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{ModelKind, Recipe, SubscoreSet, structure};
use crate::data::{Dataset, Label, Matrix, Strings, Transfers};
use crate::graph::subscores::{Subscore, Subscores};
use crate::graph::{Graph, Node};
use crate::progress::Progress;

/// What a model needs of a data set, by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schema {
    pub features: Vec<String>,
    pub subscores: SubscoreSet,
    pub relations: Vec<String>,
    pub edge_attributes: Vec<String>,
    pub undirected: bool,
    /// Of the amounts in its features, if the data named one.
    pub currency: Option<String>,
    /// Whether it looks at the labels of neighbours.
    pub neighbour_labels: bool,
}

impl Schema {
    pub fn new(data: &Dataset, features: Vec<String>, recipe: &Recipe, neighbour_labels: bool) -> Self {
        let by_relation =
            matches!(recipe.model, ModelKind::Hybrid | ModelKind::ErGnn | ModelKind::Trees | ModelKind::Auto);
        Self {
            features,
            subscores: recipe.subscores,
            relations: data
                .relations
                .iter()
                .filter(|_| by_relation)
                .map(|relation| relation.name.clone())
                .collect(),
            edge_attributes: if recipe.model == ModelKind::Hybrid {
                data.edge_attributes.names.clone()
            } else {
                Vec::new()
            },
            undirected: data.graph.is_undirected(),
            currency: data.currency.clone(),
            neighbour_labels: neighbour_labels && matches!(recipe.model, ModelKind::Trees | ModelKind::Auto),
        }
    }
}

pub struct Inputs {
    pub data: Dataset,
    pub schema: Schema,
    /// The schema's features, then its subscores.
    pub own: Matrix,
    pub known: Vec<Label>,
    pub(super) relations: Vec<Graph>,
    pub(super) edge_attributes: Matrix,
    structure: OnceLock<Matrix>,
}

enum Column<'a> {
    Feature(usize),
    /// A category's value that is too rare in this data to have a feature of its own.
    Equals(&'a Strings, &'a str),
    /// The same for a ledger's column, as a share of each account's transfers.
    Share(&'a Transfers, &'a Strings, &'a str),
}

impl Inputs {
    /// Refuses data that lacks what the schema names.
    pub fn new(data: &Dataset, schema: &Schema, known: Vec<Label>, progress: &Progress) -> Result<Self> {
        let mut lacking = Vec::new();
        let columns = find_all(&schema.features, "column", &mut lacking, |name| locate(data, name));
        let attributes = find_all(&schema.edge_attributes, "edge column", &mut lacking, |name| {
            data.edge_attributes.position(name)
        });
        let relations = find_all(&schema.relations, "relation", &mut lacking, |name| {
            data.relations
                .iter()
                .find(|relation| relation.name == name)
                .map(|relation| relation.graph.clone())
        });
        if !lacking.is_empty() {
            bail!("the model does not fit {}, which lacks {}", data.name, lacking.join("; "));
        } else if schema.undirected != data.graph.is_undirected() {
            let (kind, flag) =
                if schema.undirected { ("undirected", "--undirected") } else { ("directed", "--directed") };
            bail!("the model was trained on {kind} edges; open {} with {flag}", data.name);
        } else if let (Some(then), Some(now)) = (&schema.currency, &data.currency)
            && then != now
        {
            bail!(
                "the model was trained on amounts in {then}, and those of {} are in {now}; --rates '{then}=1,{now}=RATE' converts them",
                data.name
            );
        }

        let own = if schema.features == data.features.names {
            data.features.clone()
        } else {
            let value = |row: usize, column: &Column| match *column {
                Column::Feature(index) => data.features.row(row)[index],
                Column::Equals(texts, value) => f32::from(texts.get(row) == value),
                Column::Share(transfers, texts, value) => {
                    let own = transfers.by_account.of(row as Node);
                    own.iter().filter(|&&transfer| texts.get(transfer as usize) == value).count() as f32
                        / own.len() as f32
                }
            };
            let rows = (0..data.node_count())
                .into_par_iter()
                .flat_map_iter(|row| columns.iter().map(move |column| value(row, column)));
            Matrix { names: schema.features.clone(), values: rows.collect::<Vec<_>>().into() }
        };
        Ok(Self {
            own: with_subscores(own, &data.graph, schema.subscores, progress),
            data: data.clone(),
            schema: schema.clone(),
            known,
            relations,
            edge_attributes: data.edge_attributes.select_columns(&attributes),
            structure: OnceLock::new(),
        })
    }

    /// The same, with other labels in sight.
    pub fn knowing(self, known: Vec<Label>) -> Self {
        Self { known, structure: OnceLock::new(), ..self }
    }

    /// Degrees, triangles and the labels nearby, for every node. The first call must not come from a pool thread.
    pub(super) fn structure(&self) -> &Matrix {
        self.structure.get_or_init(|| structure::compute(self))
    }

    pub(super) fn row(&self, node: Node) -> &[f32] {
        self.own.row(node as usize)
    }
}

fn locate<'a>(data: &'a Dataset, name: &'a str) -> Option<Column<'a>> {
    data.features.position(name).map(Column::Feature).or_else(|| {
        let (category, value) = name.split_once('=')?;
        let share = || {
            let transfers = data.transfers.as_ref()?;
            let detail = transfers
                .details
                .iter()
                .find(|detail| Some(detail.name.as_str()) == category.strip_prefix("share_"))?;
            Some(Column::Share(transfers, &detail.values, value))
        };
        data.category_of(name).map(|text| Column::Equals(&text.values, value)).or_else(share)
    })
}

fn find_all<'a, T>(
    names: &'a [String],
    noun: &str,
    lacking: &mut Vec<String>,
    find: impl Fn(&'a str) -> Option<T>,
) -> Vec<T> {
    let absent: Vec<&str> = names.iter().map(String::as_str).filter(|name| find(name).is_none()).collect();
    if !absent.is_empty() {
        let more = if absent.len() > 12 { ", …" } else { "" };
        lacking.push(format!(
            "{}: {}{more}",
            crate::text::counted(absent.len(), noun),
            absent[..absent.len().min(12)].join(", ")
        ));
    }
    names.iter().filter_map(|name| find(name)).collect()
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
