//! Why a row was raised or scored as it was, and what it would score without some of its links.
//!
//! The [`Reasoner`] gives each of a model's features its effect. A `Narrator` makes a `Statement` of each: its words, what is
//! usual among the `Peers`, and the fact behind it. The `of_` files do that for each kind of feature, and `earlier` finds the rows
//! that a figure rests on. `summary` merges the statements of one fact into a [`Ground`], and `of_signals` adds those of lists,
//! rules and patterns. `as_raised` gives what was stored with an alert instead.

mod as_raised;
mod earlier;
mod history;
mod of_amounts;
mod of_columns;
mod of_graph;
mod of_history;
mod of_labels;
mod of_marks;
mod of_pairs;
mod of_signals;
mod peers;
mod reasoner;
mod requests;
mod statement;
mod summary;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::Investigation;
use crate::graph::Node;
use crate::text::number;
pub use crate::workspace::grounds::Ground;
use crate::workspace::grounds::Input;

pub use as_raised::{AsRaised, RuleInForce};
pub use reasoner::{Ablation, Reasoner};

#[derive(Default)]
pub struct Explanation {
    pub node: Node,
    /// What people read: those of lists, rules and patterns, and then the score's main ones.
    pub summary: Vec<Ground>,
    /// One for each feature. They and the neighbours have the strongest first.
    pub reasons: Vec<Reason>,
    pub neighbours: Vec<(Node, f32)>,
    /// The row's own features, and those of its neighbourhood that had an effect.
    pub inputs: Vec<Input>,
    /// Of the last attention layer, for the node itself and each sender; empty for a model without one.
    pub attention: BTreeMap<Node, f32>,
    /// Why the score has no reasons, where only something else has.
    pub unexplained: Option<String>,
}

/// One feature's part in a score.
#[derive(Clone, Debug, Serialize)]
pub struct Reason {
    /// The value in words.
    pub sentence: String,
    pub name: String,
    pub value: f32,
    /// In log-odds; positive is towards fraud.
    pub effect: f32,
    /// Whether it is one of the node's own features, rather than something about its neighbours.
    pub own: bool,
    pub honest_median: f32,
    /// The shares of honest nodes with a lower and with a higher value.
    pub honest_below: f32,
    pub honest_above: f32,
}

impl Ground {
    /// Its effect, or else its source.
    pub fn weight(&self) -> String {
        self.effect.map_or_else(|| self.source.name().to_owned(), |effect| format!("{effect:+.2}"))
    }

    pub fn is_for_fraud(&self) -> bool {
        self.effect.is_none_or(|effect| effect > 0.0)
    }
}

impl Reason {
    /// `fee_rate = 54.1`.
    pub fn statement(&self) -> String {
        if self.value.is_nan() {
            format!("no {}", self.name)
        } else {
            format!("{} = {}", self.name, number(self.value.into()))
        }
    }

    /// `above 97% of honest`.
    pub fn comparison(&self) -> String {
        let percent = |share: f32| (100.0 * share).floor().min(99.0);
        match (self.honest_below, self.honest_above) {
            _ if self.value.is_nan() => String::new(),
            (below, above) if below >= 0.5 && below > above => format!("above {}% of honest", percent(below)),
            (_, above) if above >= 0.5 => format!("below {}% of honest", percent(above)),
            _ => "usual for honest".to_owned(),
        }
    }
}

impl Explanation {
    /// It is an error if neither the score nor anything else can be explained.
    pub(super) fn new(investigation: &Investigation, node: Node, of_score: Result<Self>) -> Result<Self> {
        let of_signals = of_signals::grounds(investigation, node);
        let mut explanation = match of_score {
            Ok(explanation) => explanation,
            Err(error) if of_signals.is_empty() => return Err(error),
            Err(error) => {
                let unexplained = investigation.scoring().has_model().then(|| format!("{error:#}"));
                Self { node, unexplained, ..Self::default() }
            }
        };
        explanation.summary.splice(..0, of_signals);
        Ok(explanation)
    }

    /// The sentences that speak for an alert.
    pub fn sentences(&self) -> Vec<String> {
        let for_fraud = self.summary.iter().filter(|ground| ground.is_for_fraud());
        for_fraud.map(|ground| ground.sentence.clone()).collect()
    }

    /// The size of the summary's strongest effect, by which bars are drawn.
    pub fn strongest(&self) -> f32 {
        self.summary.iter().filter_map(|ground| ground.effect).map(f32::abs).fold(f32::MIN_POSITIVE, f32::max)
    }

    /// `attention 12%`, for a sender of a model that has it.
    pub fn attention_on(&self, sender: Node) -> Option<String> {
        self.attention.get(&sender).map(|share| format!("attention {:.0}%", 100.0 * share))
    }
}
