//! Which rows are looked at, and the class of each.

use rand::SeedableRng;
use rand::seq::index;
use rayon::prelude::*;

use crate::data::{Dataset, Label};
use crate::graph::Node;
use crate::investigate::{Column, Investigation};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rows {
    /// Those of validation and test.
    HeldOut,
    All,
}

impl Rows {
    pub fn name(self) -> &'static str {
        match self {
            Self::HeldOut => "held-out rows",
            Self::All => "all rows",
        }
    }

    /// The filter for those of these rows that meet all the conditions.
    pub(super) fn filter(self, conditions: &[String]) -> String {
        let filter = conditions.join(" and ");
        match self {
            Self::HeldOut => format!("{filter} and split in (val, test)"),
            Self::All => filter,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Labelled(Label),
    /// These two stand in where no row has a label.
    Flagged,
    Unflagged,
}

impl Class {
    pub fn name(self, data: &Dataset) -> &'static str {
        match self {
            Self::Labelled(label) => data.label_name(label),
            Self::Flagged => "flagged",
            Self::Unflagged => "others",
        }
    }

    /// Whether it is the class that is sought.
    pub fn is_positive(self) -> bool {
        matches!(self, Self::Labelled(Label::FRAUD) | Self::Flagged)
    }
}

pub(super) struct Group {
    pub class: Class,
    pub nodes: Vec<Node>,
}

impl Group {
    /// The classes that have any of these rows: fraud, honest and unknown, in that order.
    pub fn all(investigation: &Investigation, rows: Rows) -> Vec<Self> {
        let scoring = investigation.scoring();
        let labels = [Label::FRAUD, Label::HONEST, Label::UNKNOWN];
        let mut groups = labels.map(|label| Self { class: Class::Labelled(label), nodes: Vec::new() });
        for node in
            investigation.data().nodes().filter(|&node| rows == Rows::All || scoring.is_held_out(node))
        {
            let class = Class::Labelled(investigation.label_for_models(node));
            groups.iter_mut().filter(|group| group.class == class).for_each(|group| group.nodes.push(node));
        }
        let [fraud, honest, unknown] = &mut groups;
        if fraud.nodes.is_empty() && honest.nodes.is_empty() {
            let (flagged, others) = unknown.nodes.iter().partition(|&&node| scoring.is_flagged(node));
            *fraud = Self { class: Class::Flagged, nodes: flagged };
            *unknown = Self { class: Class::Unflagged, nodes: others };
        }
        groups.into_iter().filter(|group| !group.nodes.is_empty()).collect()
    }

    /// The class that is sought, and the honest one. Where none is known to be honest, the unlabelled ones stand in.
    pub fn opposed(groups: &[Self]) -> Option<[&Self; 2]> {
        match groups {
            [positive, negative, ..] if positive.class.is_positive() => Some([positive, negative]),
            _ => None,
        }
    }

    /// The column must have been prepared.
    pub fn values(&self, investigation: &Investigation, column: Column) -> Vec<f32> {
        self.nodes.par_iter().map(|&node| column.number(investigation, node)).collect()
    }

    /// At most so many, in random order.
    pub fn sample(&self, most: usize, seed: u64) -> Vec<Node> {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let places = index::sample(&mut random, self.nodes.len(), most.min(self.nodes.len()));
        places.into_iter().map(|place| self.nodes[place]).collect()
    }
}
