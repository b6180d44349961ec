//! Everything that an investigation looks at. Clones are cheap, so background work takes its own.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::rings::Rings;
use super::why::Reasoner;
use super::{ScoreRequest, Scoring};
use crate::data::{Dataset, Label, Note};
use crate::graph::Node;
use crate::graph::subscores::Subscores;
use crate::model::Compute;
use crate::progress::Progress;
use crate::workspace::Opened;
use crate::workspace::verdicts::{self, Entry, Verdict};

#[derive(Clone)]
pub struct Desk {
    pub opened: Arc<Opened>,
    pub subscores: Subscores,
    pub compute: Compute,
    scoring: Scoring,
    pub casebook: Arc<Casebook>,
    rings: Arc<OnceLock<Rings>>,
}

/// The verdicts, matched to the data's rows.
#[derive(Default)]
pub struct Casebook {
    pub history: Vec<Entry>,
    current: HashMap<Node, Entry>,
}

impl Casebook {
    pub fn new(data: &Dataset, history: Vec<Entry>) -> Self {
        let by_id: HashMap<&str, &Entry> =
            verdicts::current(&history).into_iter().map(|entry| (entry.id.as_str(), entry)).collect();
        let nodes = if by_id.is_empty() { 0..0 } else { data.nodes() };
        let found: Vec<(Node, Entry)> = nodes
            .into_par_iter()
            .filter_map(|node| Some((node, (*by_id.get(data.id(node))?).clone())))
            .collect();
        drop(by_id);
        Self { current: found.into_iter().collect(), history }
    }

    pub fn entry(&self, node: Node) -> Option<&Entry> {
        self.current.get(&node)
    }

    pub fn verdict(&self, node: Node) -> Verdict {
        self.entry(node).map_or(Verdict::None, |entry| entry.verdict)
    }

    pub fn count(&self) -> usize {
        self.current.values().filter(|entry| entry.verdict != Verdict::None).count()
    }
}

impl Desk {
    /// Also gives the notices about the scores.
    pub fn open(
        opened: Opened,
        request: &ScoreRequest,
        compute: Compute,
        progress: &Progress,
    ) -> Result<(Self, Vec<Note>)> {
        let subscores = opened.subscores(progress)?;
        let (found, notes) = match Scoring::requested(&opened, request, compute, progress) {
            Ok(found) => found.map_or((None, Vec::new()), |(scoring, notes)| (Some(scoring), notes)),
            // A run that is damaged, or no longer fits the data, must not lock the user out of their verdicts.
            Err(error) if *request == ScoreRequest::Latest => {
                (None, vec![Note::notice("model", format!("{error:#}"))])
            }
            Err(error) => return Err(error),
        };
        let scoring = found.unwrap_or_else(|| Scoring::of_oddness(&subscores));
        let casebook = Arc::new(Casebook::new(&opened.data, opened.workspace.verdict_history()?));
        Ok((
            Self { opened: Arc::new(opened), subscores, compute, scoring, casebook, rings: Arc::default() },
            notes,
        ))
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
        self.casebook.history.iter().filter(move |entry| entry.id == self.data().id(node))
    }

    /// Found at first use, which may take a moment.
    pub fn rings(&self) -> &Rings {
        self.rings.get_or_init(|| Rings::find(&self.data().graph, &self.scoring))
    }

    pub fn rings_if_ready(&self) -> Option<&Rings> {
        self.rings.get()
    }

    pub fn reasoner(&self) -> Result<&Reasoner> {
        self.scoring.reasoner(&self.opened, self.compute)
    }
}
