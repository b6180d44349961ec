//! Everything that an investigation looks at. Clones are cheap, so background work takes its own.

use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::rings::Rings;
use super::why::Reasoner;
use super::{Casebook, Scoring};
use crate::data::{Dataset, Label};
use crate::graph::Node;
use crate::graph::subscores::Subscores;
use crate::model::Compute;
use crate::workspace::Opened;
use crate::workspace::verdicts::{Entry, Verdict};

#[derive(Clone)]
pub struct Desk {
    pub opened: Arc<Opened>,
    pub subscores: Subscores,
    pub compute: Compute,
    scoring: Scoring,
    pub casebook: Arc<Casebook>,
    rings: Arc<OnceLock<Rings>>,
}

impl Desk {
    pub fn new(opened: Opened, subscores: Subscores, scoring: Scoring, compute: Compute) -> Result<Self> {
        let casebook = Arc::new(Casebook::new(&opened)?);
        Ok(Self { opened: Arc::new(opened), subscores, compute, scoring, casebook, rings: Arc::default() })
    }

    pub fn data(&self) -> &Dataset {
        &self.opened.data
    }

    pub fn scoring(&self) -> &Scoring {
        &self.scoring
    }

    pub fn set_scoring(&mut self, scoring: Scoring) {
        (self.scoring, self.rings) = (scoring, Arc::default());
    }

    pub fn set_threshold(&mut self, threshold: f32) {
        (self.scoring.threshold, self.rings) = (threshold, Arc::default());
    }

    /// The label, unless a verdict overrules it.
    pub fn known(&self, node: Node) -> Label {
        Some(self.casebook.verdict(node).label())
            .filter(|label| label.is_known())
            .unwrap_or(self.data().label(node))
    }

    /// `fraud`, or `fraud (verdict)`.
    pub fn standing(&self, node: Node) -> String {
        match self.casebook.verdict(node) {
            Verdict::None => self.data().label_name(self.data().label(node)).to_owned(),
            verdict => format!("{} (verdict)", verdict.name()),
        }
    }

    pub fn history_of(&self, node: Node) -> impl DoubleEndedIterator<Item = &Entry> {
        self.casebook.history.iter().filter(move |entry| entry.node == Some(node))
    }

    /// Found at first use, which may take a moment.
    pub fn rings(&self) -> &Rings {
        self.rings.get_or_init(|| Rings::find(&self.data().graph, &self.scoring))
    }

    pub fn rings_if_ready(&self) -> Option<&Rings> {
        self.rings.get()
    }

    /// The model that gave this node its score.
    pub fn reasoner(&self, node: Node) -> Result<&Reasoner> {
        self.scoring.reasoner(&self.opened, node, self.compute)
    }
}
