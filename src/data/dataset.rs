//! The graph of the rows that are scored.

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::timeline::PeriodRule;
use super::{
    AccountId, Attributes, ColumnSource, Label, Labels, Ledger, Matrix, Note, Strings, TextColumn, TimeSpan,
    Timeline, TransferId, common_prefix,
};
use crate::array::Array;
use crate::graph::{Graph, Node};

/// The part of a split that a labelled node is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitPart {
    Train,
    Val,
    Test,
}

/// What a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowKind {
    /// A Bitcoin transaction in Elliptic's layout.
    Transaction,
    Account,
    /// One row of a ledger.
    Transfer,
    Node,
    /// One row of a table that has no parties.
    Row,
}

impl RowKind {
    pub fn noun(self) -> &'static str {
        ["transaction", "account", "transfer", "node", "row"][self as usize]
    }
}

/// What is scored, with the ledger behind it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Scored {
    Transfers(Ledger),
    Accounts(Ledger),
    /// Bitcoin transactions, with the payments between addresses that they made.
    Transactions(Ledger),
    /// The rows of a table with times and without parties, in order of time. All of the ledger's transfers are of one nameless account.
    Rows(Ledger),
    /// The nodes of a graph or the rows of a table, behind which there is no ledger.
    Nodes(RowKind),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relation {
    pub name: String,
    pub graph: Graph,
}

/// Cheap to clone: its arrays are shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dataset {
    pub name: String,
    pub synthetic: bool,
    pub scored: Scored,
    pub ids: Strings,
    pub labels: Labels,
    /// How long after a transfer its label is known, unless the labels have dates. Only a ledger has one.
    pub label_delay: Option<TimeSpan>,
    /// The end of its ledger's `period`.
    pub present: Option<f64>,
    /// The columns that say when labels became known. They are shown, but no model may learn from them.
    pub label_time_columns: Vec<String>,
    /// The columns that the record has often seen change in rows that it had already.
    pub changing_columns: Vec<String>,
    /// What models learn from. A category is one column `name=value` for each of its commoner values,
    /// and also stands whole in `texts`.
    pub features: Matrix,
    /// Where each of the features comes from; empty if all came with the data.
    pub feature_sources: Vec<ColumnSource>,
    pub texts: Vec<TextColumn>,
    pub timeline: Option<Timeline>,
    /// The edges of all relations together.
    pub graph: Graph,
    /// Empty unless there are several.
    pub relations: Vec<Relation>,
    /// One row for each of `graph.outgoing().pairs()`; no columns where edges have no attributes.
    pub edge_attributes: Matrix,
    /// The edge attribute that is an amount of money.
    pub amount_attribute: Option<usize>,
    pub notes: Vec<Note>,
}

impl Dataset {
    /// Nodes with no labels, features or edges yet.
    pub fn new(kind: RowKind, ids: Strings) -> Self {
        Self {
            name: String::new(),
            synthetic: false,
            scored: Scored::Nodes(kind),
            labels: Labels::unknown(ids.len()),
            label_delay: None,
            present: None,
            label_time_columns: Vec::new(),
            changing_columns: Vec::new(),
            features: Matrix::default(),
            feature_sources: Vec::new(),
            texts: Vec::new(),
            timeline: None,
            graph: Graph::without_edges(ids.len(), false),
            relations: Vec::new(),
            edge_attributes: Matrix::default(),
            amount_attribute: None,
            notes: Vec::new(),
            ids,
        }
    }

    /// The ledger's transfers or its accounts.
    pub fn of_ledger(ledger: Ledger, kind: RowKind, labels: Labels) -> Self {
        let ids = if kind == RowKind::Transfer { &ledger.ids } else { &ledger.accounts };
        let nodes = Self::new(kind, ids.clone());
        let present = ledger.period().map(|(_, latest)| latest);
        let scored =
            if kind == RowKind::Transfer { Scored::Transfers(ledger) } else { Scored::Accounts(ledger) };
        Self { labels, present, scored, ..nodes }
    }

    /// This data's name and settings with another ledger, and no features, edges or notes yet.
    pub fn with_ledger(&self, ledger: Ledger, labels: Labels) -> Self {
        Self {
            name: self.name.clone(),
            synthetic: self.synthetic,
            label_delay: self.label_delay,
            label_time_columns: self.label_time_columns.clone(),
            changing_columns: self.changing_columns.clone(),
            ..Self::of_ledger(ledger, self.row_kind(), labels)
        }
    }

    pub fn set_attributes(&mut self, attributes: Attributes) {
        self.feature_sources = attributes.numbers.iter().map(|column| column.source.clone()).collect();
        let columns = attributes.numbers.into_iter().map(|column| (column.name, column.values));
        self.features = Matrix::from_columns(columns.collect());
        self.texts = attributes.texts;
    }

    pub fn feature_source(&self, column: usize) -> &ColumnSource {
        self.feature_sources.get(column).unwrap_or(&ColumnSource::Given)
    }

    /// Looks up one feature by row. A ledger's own column is read where it lies, so that the others need not be computed.
    pub fn feature_column(&self, column: usize) -> impl Fn(usize) -> f32 + Sync + '_ {
        let own = self
            .transfer_ledger()
            .filter(|_| *self.feature_source(column) != ColumnSource::Computed)
            .and_then(|ledger| {
                ledger.attributes.numbers.iter().find(|own| own.name == self.features.names[column])
            });
        move |row| own.map_or_else(|| self.features.row(row)[column], |own| own.values[row])
    }

    pub fn keep_features(&mut self, columns: &[usize]) {
        self.feature_sources = columns.iter().map(|&column| self.feature_source(column).clone()).collect();
        let names = columns.iter().map(|&column| self.features.names[column].clone()).collect();
        let all = self.features.clone();
        let columns = columns.to_vec();
        self.features =
            Matrix { names, values: Array::deferred(move || all.select_columns(&columns).values) };
    }

    pub fn text(&self, name: &str) -> Option<&Strings> {
        self.texts.iter().find(|text| text.name == name).map(|text| &text.values)
    }

    pub fn row_kind(&self) -> RowKind {
        match self.scored {
            Scored::Transfers(_) => RowKind::Transfer,
            Scored::Accounts(_) => RowKind::Account,
            Scored::Transactions(_) => RowKind::Transaction,
            Scored::Rows(_) => RowKind::Row,
            Scored::Nodes(kind) => kind,
        }
    }

    /// The ledger that this is a view of.
    pub fn ledger(&self) -> Option<&Ledger> {
        match &self.scored {
            Scored::Transfers(ledger) | Scored::Accounts(ledger) => Some(ledger),
            Scored::Transactions(_) | Scored::Rows(_) | Scored::Nodes(_) => None,
        }
    }

    /// The record of who paid whom, whatever the nodes are.
    pub fn any_ledger(&self) -> Option<&Ledger> {
        match &self.scored {
            Scored::Transfers(ledger) | Scored::Accounts(ledger) | Scored::Transactions(ledger) => {
                Some(ledger)
            }
            Scored::Rows(_) | Scored::Nodes(_) => None,
        }
    }

    /// The ledger, if the nodes are its accounts.
    pub fn account_ledger(&self) -> Option<&Ledger> {
        if let Scored::Accounts(ledger) = &self.scored { Some(ledger) } else { None }
    }

    /// The ledger, if the nodes are its transfers.
    pub fn transfer_ledger(&self) -> Option<&Ledger> {
        if let Scored::Transfers(ledger) = &self.scored { Some(ledger) } else { None }
    }

    /// The nodes as a ledger, if each can have a history: if they are transfers, or the rows of a table with times.
    pub fn timed_rows(&self) -> Option<&Ledger> {
        if let Scored::Transfers(ledger) | Scored::Rows(ledger) = &self.scored { Some(ledger) } else { None }
    }

    /// Whether rows are transfers whose ticks are too many to be a period each.
    pub fn groups_ticks(&self) -> bool {
        let has_ticks = self.transfer_ledger().is_some_and(|ledger| ledger.times.is_some());
        has_ticks
            && self.timeline.as_ref().is_some_and(|timeline| matches!(timeline.rule, PeriodRule::Ticks(_)))
    }

    /// False only for the transfers of a large ledger.
    pub fn has_links(&self) -> bool {
        !self.transfer_ledger().is_some_and(Ledger::is_large)
    }

    /// That of a ledger's totals and features, if it names any.
    pub fn currency(&self) -> Option<&String> {
        self.ledger()?.currency.as_ref()
    }

    /// When a label without a date of its own is known: some time after its transfer, and otherwise from the start.
    pub fn undated_label_time(&self, node: Node) -> f64 {
        let delay = self.label_delay.map_or(0.0, |delay| delay.length);
        self.timed_rows().map_or(f64::MIN, |ledger| ledger.moment(TransferId::of_node(node)) + delay)
    }

    /// The ledger, if the nodes are a view of one that has amounts.
    pub fn ledger_with_amounts(&self) -> Option<&Ledger> {
        self.ledger().filter(|ledger| ledger.amounts.is_some())
    }

    /// What a transfer moved, or the more of what an account received and paid, in the common currency.
    /// `None` if money moved, and none of it has a known worth in that currency.
    pub fn money_at_stake(&self, node: Node) -> Option<f64> {
        let ledger = self.ledger_with_amounts()?;
        if self.row_kind() == RowKind::Transfer {
            return ledger.movement(TransferId::of_node(node)).map_or(Some(0.0), |movement| movement.worth());
        }
        let mut movements = ledger.movements_at_stake(AccountId::of_node(node)).peekable();
        if movements.peek().is_none() {
            return Some(0.0);
        }
        movements.filter_map(|movement| movement.worth()).reduce(|sum, more| sum + more)
    }

    /// How many of the first rows are transfers that the other data has too, in the same places and unchanged
    /// but for their labels.
    pub fn rows_in_common(&self, other: &Self) -> usize {
        let Some((own, others)) = self.transfer_ledger().zip(other.transfer_ledger()) else { return 0 };
        let has_same_columns = self.features.names == other.features.names;
        if has_same_columns && own.record == others.record {
            common_prefix(&own.digests, &others.digests)
        } else {
            0
        }
    }

    /// Whether a row has a label that can be known. An honest one that may be a default cannot, before the label delay.
    #[inline]
    pub fn has_final_label(&self, node: Node) -> bool {
        let is_young = || self.present.is_some_and(|present| self.undated_label_time(node) > present);
        self.labels.is_stated(node) && !(is_young() && self.labels.may_be_default(node))
    }

    /// Makes the links and columns that are otherwise made when they are first read.
    pub fn prepare_view(&self) {
        self.graph.edge_count();
        self.relations.iter().for_each(|relation| _ = relation.graph.edge_count());
        let _ = self.features.values.len();
    }

    /// What was left out or assumed when the data was read.
    pub fn notices(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| note.notice)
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

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + Clone + use<> {
        Node::range(self.node_count())
    }

    pub fn par_nodes(&self) -> impl IndexedParallelIterator<Item = Node> + use<> {
        Node::par_range(self.node_count())
    }

    pub fn id(&self, node: Node) -> &str {
        self.ids.get(node.index())
    }

    pub fn label(&self, node: Node) -> Label {
        self.labels[node.index()]
    }

    pub fn count(&self, label: Label) -> usize {
        self.labels.iter().filter(|&&own| own == label).count()
    }

    /// The data's own word for a class.
    pub fn label_name(&self, label: Label) -> &'static str {
        match self.row_kind() {
            RowKind::Transaction => ["unknown", "licit", "illicit"][label.index()],
            _ => label.name(),
        }
    }

    pub fn find(&self, id: &str) -> Result<Node> {
        let have_kinds = self.account_ledger().is_some_and(|ledger| ledger.accounts_have_kinds);
        super::find_id(&self.ids, have_kinds, id).map(Node::new).map_err(|alike| {
            anyhow!("{} has no {} with the id {id:?}{alike}", self.name, self.row_kind().noun())
        })
    }

    /// What a model may see of `nodes`, which ascend: all but the ledger's rows.
    pub fn subset(&self, nodes: &[Node]) -> Self {
        let rows = nodes.iter().map(|&node| node.index());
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
            labels: self.labels.select(nodes),
            features: self.features.select_rows(rows.clone()),
            texts: self.texts.iter().map(select).collect(),
            timeline: self.timeline.as_ref().map(|timeline| Timeline {
                steps: rows.map(|row| timeline.steps[row]).collect(),
                ..timeline.clone()
            }),
            relations: self.relations.iter().map(induce).collect(),
            edge_attributes: self.attributes_of(&graph, |node| nodes[node.index()]),
            scored: Scored::Nodes(self.row_kind()),
            graph,
            ..self.clone()
        }
    }

    /// The same data with only the edges that `keep` accepts. Its features stay as they are.
    pub fn retain_edges(&self, keep: impl Fn(Node, Node) -> bool) -> Self {
        let graph = self.graph.retain_edges(&keep);
        let retain = |relation: &Relation| Relation {
            name: relation.name.clone(),
            graph: relation.graph.retain_edges(&keep),
        };
        let relations = self.relations.iter().map(retain).collect();
        Self { relations, edge_attributes: self.attributes_of(&graph, |node| node), graph, ..self.clone() }
    }

    /// Looks up the money that went along an edge, where that is known.
    pub fn amounts(&self) -> impl Fn(Node, Node) -> Option<f64> {
        let column = self.amount_attribute;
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
