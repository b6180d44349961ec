//! One feature's value in words, with what tells its near copies.

use super::earlier::Earlier;
use super::peers::{Peers, Usual};
use crate::features::neighbours::ColumnKind;
use crate::features::sentences::{Unit, Vocabulary};
use crate::features::{Feature, Inputs};
use crate::graph::Node;
use crate::investigate::Investigation;

/// The facts that statements of more than one file share.
pub const AGE: &str = "age";
pub const FRAUD: &str = "fraud";
/// How much an entity has been used lately: how often, by how many, and for what sums.
pub const PACE: &str = "pace";
pub const SHARING: &str = "sharing";
pub const VALUE: &str = "value";

/// What sort of thing a statement's subject is. That decides which statements can share a sentence.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Voice {
    #[default]
    Row,
    /// One of the data's own columns of numbers.
    Column,
    Neighbours,
    /// The sender or the customer, with all that it has paid.
    Payer,
    /// A card, a device or the like, with all its rows. What is said of it is true of any other with the same evidence.
    Entity,
    /// A party or an entity with some other set of rows.
    Party,
    /// The customer, and how well it knows another entity.
    Habit,
}

#[derive(Clone, Default)]
pub struct Statement {
    /// The entity or the column. Near-identical kinds have the same, such as an address and its subnet.
    pub about: String,
    pub fact: &'static str,
    /// Stands for the rows that it is drawn from. One fact of the same rows is the same, whatever it is about.
    pub evidence: Option<u64>,
    /// `this device`, and `was first seen 2 hours earlier`.
    pub subject: String,
    pub predicate: String,
    pub usual: Option<Usual>,
    pub voice: Voice,
    /// `412 customers`, where so many share what is mostly one person's, as they do a carrier's address.
    pub crowd: Option<String>,
    /// Whether a plainer statement of its fact should speak for it, unless it is far stronger.
    pub is_obscure: bool,
}

impl Statement {
    pub fn new(
        about: impl Into<String>,
        fact: &'static str,
        subject: impl Into<String>,
        predicate: impl Into<String>,
    ) -> Self {
        Self {
            about: about.into(),
            fact,
            subject: subject.into(),
            predicate: predicate.into(),
            ..Self::default()
        }
    }

    pub fn against(self, usual: Option<Usual>) -> Self {
        Self { usual, ..self }
    }

    pub fn voiced(self, voice: Voice) -> Self {
        Self { voice, ..self }
    }

    pub fn obscure(self) -> Self {
        Self { is_obscure: true, ..self }
    }

    pub fn clause(&self) -> String {
        format!("{} {}", self.subject, self.predicate)
    }
}

/// Puts one row's features into words.
pub struct Narrator<'a> {
    pub investigation: &'a Investigation,
    pub inputs: &'a Inputs,
    pub words: &'a Vocabulary,
    pub node: Node,
    /// The table that a model's trees see, and the node's row of it.
    pub columns: &'a [(String, ColumnKind)],
    pub row: &'a [f32],
    pub peers: &'a Peers,
    /// `None` where the rows have no history, or only a part of it is at hand.
    pub earlier: Option<Earlier<'a>>,
}

impl Narrator<'_> {
    pub fn statement(&self, column: usize) -> Statement {
        match self.columns[column].1 {
            ColumnKind::Own => self.of_own(column),
            ColumnKind::Structure | ColumnKind::Labels => self.of_structure(column),
            ColumnKind::Mean { side, feature } => self.of_neighbours(column, side, feature, false),
            ColumnKind::Spread { side, feature } => self.of_neighbours(column, side, feature, true),
            ColumnKind::SecondHop { feature } => self.of_second_hop(column, feature),
        }
    }

    pub fn value(&self, column: usize) -> f64 {
        self.row[column].into()
    }

    pub fn shown(&self, column: usize, unit: Unit) -> String {
        self.words.show(self.value(column), unit)
    }

    pub fn column_where(&self, is_wanted: impl Fn(&Feature) -> bool) -> Option<usize> {
        self.inputs.spec.features.iter().position(is_wanted)
    }

    pub fn column_named(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|(own, _)| own == name)
    }

    /// What the peers have in this column.
    pub fn usual(&self, column: usize, unit: Unit) -> Option<Usual> {
        self.peers.usual(column, self.row[column], unit, self.words)
    }

    /// Their median alone.
    pub fn typical(&self, column: usize, unit: Unit) -> Option<Usual> {
        self.peers.typical(column, self.row[column], |median| self.words.show(median, unit))
    }

    /// How many of the peers have the row's own value in this column, or lack one as it does.
    pub fn how_common(&self, column: usize) -> Option<Usual> {
        let own = self.row[column];
        self.peers.how_common(|row| row[column] == own || (row[column].is_nan() && own.is_nan()))
    }
}
