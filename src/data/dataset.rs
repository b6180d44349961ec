//! What every reader yields.

use anyhow::{Result, anyhow};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Matrix, Strings, TextColumn, Timeline, Transfers};
use crate::array::Array;
use crate::graph::{Graph, Node};

/// One byte, so that the cache can map a column of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Label(u8);

impl Label {
    pub const UNKNOWN: Self = Self(0);
    pub const HONEST: Self = Self(1);
    pub const FRAUD: Self = Self(2);

    pub fn is_known(self) -> bool {
        self != Self::UNKNOWN
    }

    pub fn is_fraud(self) -> bool {
        self == Self::FRAUD
    }

    /// 0 for unknown, 1 for honest, 2 for fraud.
    pub fn index(self) -> usize {
        usize::from(self.0.min(2))
    }

    /// A shape, so that a class can be told without colour.
    pub fn glyph(self) -> &'static str {
        ["○", "■", "▲"][self.index()]
    }

    pub fn name(self) -> &'static str {
        ["unknown", "honest", "fraud"][self.index()]
    }
}

/// The part of a split that a labelled node is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Train,
    Val,
    Test,
}

/// What a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entity {
    /// A Bitcoin transaction in Elliptic's layout.
    Transaction,
    Account,
    /// One row of a ledger.
    Transfer,
    Node,
}

impl Entity {
    pub fn noun(self) -> &'static str {
        ["transaction", "account", "transfer", "node"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relation {
    pub name: String,
    pub graph: Graph,
}

/// One line of the account of what was taken as what, such as `sender`: `column "from" of transfers.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub subject: String,
    pub text: String,
    /// Something was merged, left out or assumed, so every command mentions it when the data is read.
    pub notice: bool,
}

impl Note {
    pub fn fact(subject: &str, text: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), text: text.into(), notice: false }
    }

    pub fn notice(subject: &str, text: impl Into<String>) -> Self {
        Self { notice: true, ..Self::fact(subject, text) }
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}: {}", self.subject, self.text)
    }
}

/// Cheap to clone: its arrays are shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dataset {
    pub name: String,
    pub synthetic: bool,
    pub entity: Entity,
    pub ids: Strings,
    pub labels: Array<Label>,
    /// What models learn from. A category is one column `name=value` for each of its commoner values,
    /// and also stands whole in `texts`.
    pub features: Matrix,
    /// How many of the first features txlens computed itself, so that they cannot have seen a label.
    pub computed_features: usize,
    pub texts: Vec<TextColumn>,
    pub timeline: Option<Timeline>,
    /// The edges of all relations together.
    pub graph: Graph,
    /// Empty unless there are several.
    pub relations: Vec<Relation>,
    /// One row for each of `graph.outgoing().pairs()`; no columns where edges have no attributes.
    pub edge_attributes: Matrix,
    /// Only where the nodes are a ledger's accounts.
    pub transfers: Option<Transfers>,
    /// That of a ledger's totals and features, if it names any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
    pub notes: Vec<Note>,
}

impl Dataset {
    /// Nodes with no labels, features or edges yet.
    pub fn new(entity: Entity, ids: Strings) -> Self {
        Self {
            name: String::new(),
            synthetic: false,
            entity,
            labels: vec![Label::UNKNOWN; ids.len()].into(),
            features: Matrix::default(),
            computed_features: 0,
            texts: Vec::new(),
            timeline: None,
            graph: Graph::new(ids.len(), &[], false),
            relations: Vec::new(),
            edge_attributes: Matrix::default(),
            transfers: None,
            currency: None,
            notes: Vec::new(),
            ids,
        }
    }

    pub fn node_count(&self) -> usize {
        self.ids.len()
    }

    /// The name, with a warning if the data is made up.
    pub fn title(&self) -> String {
        format!("{}{}", self.name, if self.synthetic { " (synthetic)" } else { "" })
    }

    /// One relation's graph, or that of all together.
    pub fn graph_of(&self, relation: Option<usize>) -> &Graph {
        relation.map_or(&self.graph, |relation| &self.relations[relation].graph)
    }

    pub fn nodes(&self) -> std::ops::Range<Node> {
        0..self.node_count() as Node
    }

    pub fn id(&self, node: Node) -> &str {
        self.ids.get(node as usize)
    }

    pub fn label(&self, node: Node) -> Label {
        self.labels[node as usize]
    }

    pub fn count(&self, label: Label) -> usize {
        self.labels.iter().filter(|&&own| own == label).count()
    }

    /// The data's own word for a class.
    pub fn label_name(&self, label: Label) -> &'static str {
        match self.entity {
            Entity::Transaction => ["unknown", "licit", "illicit"][label.index()],
            _ => label.name(),
        }
    }

    /// The node with exactly this id, or else the only one that differs from it in letter case alone.
    pub fn find(&self, id: &str) -> Result<Node> {
        let id = &*super::canonical_id(id.trim());
        let alike: Vec<Node> =
            self.nodes().into_par_iter().filter(|&n| self.id(n).eq_ignore_ascii_case(id)).collect();
        let exact = alike.iter().find(|&&node| self.id(node) == id);
        let found = exact.or(alike.first().filter(|_| alike.len() == 1));
        found
            .copied()
            .ok_or_else(|| anyhow!("{} has no {} with the id {id:?}", self.name, self.entity.noun()))
    }

    /// What a model may see of `nodes`, which ascend: all but the ledger's rows.
    pub fn subset(&self, nodes: &[Node]) -> Self {
        let rows = nodes.iter().map(|&node| node as usize);
        let graph = self.graph.induced(nodes);
        let induce = |relation: &Relation| Relation {
            name: relation.name.clone(),
            graph: relation.graph.induced(nodes),
        };
        let select = |column: &TextColumn| TextColumn {
            name: column.name.clone(),
            values: column.values.select(nodes),
        };
        Self {
            ids: self.ids.select(nodes),
            labels: rows.clone().map(|row| self.labels[row]).collect(),
            features: self.features.select_rows(rows.clone()),
            texts: self.texts.iter().map(select).collect(),
            timeline: self.timeline.as_ref().map(|timeline| Timeline {
                steps: rows.map(|row| timeline.steps[row]).collect(),
                names: timeline.names.clone(),
            }),
            relations: self.relations.iter().map(induce).collect(),
            edge_attributes: self.attributes_of(&graph, |node| nodes[node as usize]),
            transfers: None,
            graph,
            ..self.clone()
        }
    }

    /// The same data with only the edges that `keep` accepts. A ledger's accounts also lose those transfers
    /// from their features; other features stay as they are.
    pub fn retain_edges(&self, keep: impl Fn(Node, Node) -> bool) -> Self {
        let graph = self.graph.retain_edges(&keep);
        let retain = |relation: &Relation| Relation {
            name: relation.name.clone(),
            graph: relation.graph.retain_edges(&keep),
        };
        let relations = self.relations.iter().map(retain).collect();
        let mut data = Self {
            relations,
            edge_attributes: self.attributes_of(&graph, |node| node),
            graph,
            ..self.clone()
        };
        super::ledger::refresh_features(&mut data, keep);
        data
    }

    /// Looks up the money that went along an edge, where that is known.
    pub fn amounts(&self) -> impl Fn(Node, Node) -> Option<f64> {
        let is_amount =
            |name: &String| super::roles::offers(std::slice::from_ref(name), super::Setting::Amount);
        let column = self.edge_attributes.names.iter().position(is_amount);
        move |from, to| {
            let column = column?;
            let amount = self.edge_attributes.row(self.graph.outgoing().position(from, to)?)[column];
            (!amount.is_nan()).then_some(amount.into())
        }
    }

    /// The edge attributes for a part of our graph whose nodes `original` maps to ours.
    fn attributes_of(&self, part: &Graph, original: impl Fn(Node) -> Node) -> Matrix {
        if self.edge_attributes.width() == 0 {
            return Matrix::default();
        }
        let position = |(from, to)| self.graph.outgoing().position(original(from), original(to));
        let rows: Vec<usize> = part.outgoing().pairs().filter_map(position).collect();
        self.edge_attributes.select_rows(rows.into_iter())
    }
}
