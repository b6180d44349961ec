//! What a model wants to know of each row. It is stored with the model, so that it means the same on any data.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::LinkRule;
use super::history::{HistoryFeature, TransferFeature};
use super::patterns::PatternFeature;
use super::signs::Sign;
use crate::data::{Entity, EntityLabel, LabelEvent, Labels, Ledger, TimeSpan, TransferId};
use crate::graph::Node;

/// Only so many of a node's first features are aggregated over its neighbours, which bounds the table's width.
pub const MOST_AGGREGATED: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// One of the data's columns of numbers, or one of an account's statistics.
    Column(String),
    /// Whether a column of text holds this value.
    Category { column: String, value: String },
    /// The share of an account's transfers on which one of the ledger's columns holds this value.
    Share { column: String, value: String },
    /// Whether two columns of text that draw on the same values differ, as two countries can.
    Differ([String; 2]),
    /// Something about a transfer and the rows before it.
    Transfer(TransferFeature),
    /// A pattern that was complete by then.
    Pattern(PatternFeature),
}

impl Feature {
    /// What the data must have for it: the columns that it is made from, or else itself.
    pub fn source_names(&self) -> Vec<String> {
        match self {
            Self::Category { column, .. } | Self::Share { column, .. } => vec![column.clone()],
            Self::Differ(columns) => columns.to_vec(),
            Self::Transfer(feature) if feature.columns().next().is_some() => {
                feature.columns().map(str::to_owned).collect()
            }
            _ => vec![self.name()],
        }
    }

    /// The history that it reads, if any.
    pub fn history(&self) -> Option<&HistoryFeature> {
        if let Self::Transfer(feature) = self { feature.history() } else { None }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Column(name) => name.clone(),
            Self::Category { column, value } => format!("{column}={value}"),
            Self::Share { column, value } => format!("share_{column}={value}"),
            Self::Differ([first, second]) => format!("{first}_differs_from_{second}"),
            Self::Transfer(feature) => feature.name(),
            Self::Pattern(feature) => feature.name().to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum SubscoreSet {
    /// The data's own features
    #[default]
    None,
    /// Adds clique and contrast
    Clique,
    /// Adds bfs_size × (clique + 1) and distance
    Branch,
}

/// When a model takes a label to be known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LabelTiming {
    /// The rows have no order, as in a plain graph, or they are accounts, which are scored as they are now.
    Timeless,
    /// From its own date, or else this long after its transfer. `day` is the unit of the windows.
    Delayed { delay: TimeSpan, day: f64 },
    /// From the start, although the rows are a ledger's. Only models of format 1 have this.
    Undelayed,
}

/// Which of a node's neighbours a model sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Neighbourhood {
    All,
    /// Only the earlier transfers that a transfer is linked to. Trees do not look at them.
    Earlier,
}

/// How accounts' features, their graph and all pattern features read a ledger's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowMeaning {
    /// A negative amount is subtracted from what its sender sent, and is in no pattern. Bitcoin's transactions are in
    /// the order of their stated times. Models of txlens 0.3 and earlier have this.
    #[default]
    AsWritten,
    /// A negative amount is a payment from its receiver to its sender, and transactions are in the order of the chain.
    AsMoved,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeatureSpec {
    pub features: Vec<Feature>,
    /// The kinds of entity beside the two parties whose histories are among the features.
    #[serde(default)]
    pub entities: Vec<Entity>,
    /// Those through which a network hears a transfer's earlier neighbours, each as a relation.
    #[serde(default)]
    pub linked_entities: Vec<Entity>,
    /// What a model with few labels or none goes by, in order of their facts.
    #[serde(default)]
    pub signs: Vec<Sign>,
    pub subscores: SubscoreSet,
    /// How the rows are linked, if they are transfers.
    pub links: Option<LinkRule>,
    pub neighbourhood: Neighbourhood,
    /// How many of the first features trees aggregate over neighbours.
    pub aggregated: usize,
    /// Whether the labels of neighbours are features.
    pub neighbour_labels: bool,
    /// Whether those fall into their folds by their ids, and not by their order. A ledger's accounts have none that lasts.
    #[serde(default)]
    pub folds_by_id: bool,
    /// Whether a transfer's score needs only the histories of its own parties and categories, and no links. Its features
    /// can then be streamed, or computed on a cluster.
    #[serde(default)]
    pub is_local: bool,
    pub label_timing: LabelTiming,
    pub relations: Vec<String>,
    pub edge_attributes: Vec<String>,
    pub undirected: bool,
    /// Of the amounts in its features, if the data named one.
    pub currency: Option<String>,
    #[serde(default)]
    pub rows: RowMeaning,
}

impl FeatureSpec {
    pub fn names(&self) -> std::sync::Arc<[String]> {
        self.features.iter().map(Feature::name).collect()
    }

    /// The names of the data's columns that its features may be made from.
    pub fn columns(&self) -> Vec<String> {
        let column = |name: String| name.strip_prefix("mean_").map_or(name.clone(), str::to_owned);
        self.features.iter().flat_map(Feature::source_names).map(column).collect()
    }

    /// The kinds of entity whose rows hold all the others that its features read. The parties are among them, if it reads theirs.
    pub fn widest_entities(&self) -> Vec<Entity> {
        let keys = BTreeSet::from_iter(
            self.features.iter().filter_map(Feature::history).map(|feature| &feature.key),
        );
        let is_widest = |key: &&&Entity| keys.iter().all(|other| other == *key || !key.is_within(other));
        keys.iter().filter(is_widest).map(|&key| key.clone()).collect()
    }

    /// A model brings its own delay, but never knows a label sooner than the user says that it comes.
    pub fn delay_labels_by(&mut self, named: Option<TimeSpan>) {
        if let (LabelTiming::Delayed { delay, .. }, Some(named)) = (&mut self.label_timing, named) {
            delay.length = delay.length.max(named.length);
        }
    }

    /// When the model learns of the labels of these transfers, which ascend.
    pub fn label_events(&self, ledger: &Ledger, labels: &Labels, nodes: &[Node]) -> Vec<LabelEvent> {
        let LabelTiming::Delayed { delay, .. } = self.label_timing else { return Vec::new() };
        labels.events_of(nodes, |node| ledger.moment(TransferId::of_node(node)) + delay.length)
    }

    /// The verdicts on entities that the model learns of.
    pub fn entity_labels<'a>(&self, labels: &'a Labels) -> &'a [EntityLabel] {
        if matches!(self.label_timing, LabelTiming::Delayed { .. }) { &labels.of_entities } else { &[] }
    }

    /// Whether a verdict on an entity of this kind enters any of its features.
    pub fn counts_verdicts_on(&self, kind: &Entity) -> bool {
        let mut judged = self.features.iter().filter_map(|feature| feature.history()?.judged_kind());
        matches!(self.label_timing, LabelTiming::Delayed { .. })
            && judged.any(|own| own == *kind || (own.is_party() && kind.is_party()))
    }

    /// Whether its rows are transfers, or a table's rows that have histories as transfers do.
    pub fn reads_histories(&self) -> bool {
        self.links.is_some() || self.neighbourhood == Neighbourhood::Earlier
    }

    /// Whether its rows are transfers, each of which is scored from itself and what came before.
    pub fn is_causal(&self) -> bool {
        self.links.is_some() && self.look_ahead().is_none() && !self.neighbour_labels
    }

    /// Why a ledger's row may be scored from what was not known at its time, if it may.
    pub fn look_ahead(&self) -> Option<&'static str> {
        if self.label_timing == LabelTiming::Undelayed {
            Some("it was trained by txlens 0.2 or earlier, which used later transfers and undelayed labels")
        } else if self.links.is_none() {
            None
        } else if self.neighbourhood == Neighbourhood::All {
            Some("--undirected lets a transfer see later ones")
        } else {
            (self.subscores != SubscoreSet::None)
                .then_some("--subscores are computed from later transfers too")
        }
    }
}
