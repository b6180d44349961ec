//! The node that all views are about, how the user came to it, and what is known of it.

use super::jobs::{Derived, Jobs};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::around::{Branch, GraphFilter, GraphReader, Growth, Neighbourhood, Thing};
use crate::investigate::trace::Trace;
use crate::investigate::why::{Ablation, AsRaised, Explanation};
use crate::session::Renumbering;

/// Counts of changes, which derived values have in their keys.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Revision {
    pub model: u32,
    /// Of the model, the threshold, the verdicts or the rows.
    pub any: u32,
}

#[derive(Default)]
pub struct Selection {
    subject: Node,
    back: Vec<Node>,
    forward: Vec<Node>,
    /// What the model is not to see, for the subject's what-if score.
    hidden: Vec<Ablation>,
    /// By the node, the model's revision, the bits of the score, what raises it, and the revision of the lists and rules.
    explanation: Derived<(Node, u32, u32, String, i64), Explanation>,
    /// By the node, and the revisions of the model and of the rules.
    as_raised: Derived<(Node, u32, i64), Vec<AsRaised>>,
    trace: Derived<(Node, Revision), Trace>,
    /// The entities around a transfer.
    around: Derived<(Node, Revision), Neighbourhood>,
    what_if: Derived<(Node, u32, Vec<Ablation>), f32>,
}

/// Work on a copy of the investigation.
pub fn with<T, W: FnOnce(&Investigation) -> T + Send>(
    investigation: &Investigation,
    work: W,
) -> impl FnOnce() -> T + Send + use<T, W> {
    let investigation = investigation.clone();
    move || work(&investigation)
}

impl Selection {
    pub fn subject(&self) -> Node {
        self.subject
    }

    pub fn select(&mut self, node: Node) {
        if std::mem::replace(&mut self.subject, node) != node {
            self.hidden.clear();
        }
    }

    /// Selects a node in such a way that [`Self::travel`] returns.
    pub fn visit(&mut self, node: Node) {
        if node != self.subject {
            self.back.push(self.subject);
            self.forward.clear();
        }
        self.select(node);
    }

    /// `None` at the end of the way.
    pub fn travel(&mut self, backwards: bool) -> Option<Node> {
        let (from, to) =
            if backwards { (&mut self.back, &mut self.forward) } else { (&mut self.forward, &mut self.back) };
        let node = from.pop()?;
        to.push(self.subject);
        self.select(node);
        Some(node)
    }

    pub fn hidden(&self) -> &[Ablation] {
        &self.hidden
    }

    /// Hiding a second time shows it again.
    pub fn toggle_hidden(&mut self, hidden: Ablation) {
        match self.hidden.iter().position(|&own| own == hidden) {
            Some(index) => _ = self.hidden.remove(index),
            None => self.hidden.push(hidden),
        }
    }

    pub fn show_all(&mut self) {
        self.hidden.clear();
    }

    pub fn hides(&self, from: Node, to: Node) -> bool {
        self.hidden.iter().any(|hidden| hidden.covers(from, to))
    }

    pub fn explanation(&self) -> Option<&anyhow::Result<Explanation>> {
        self.explanation.result_if(|(node, ..)| *node == self.subject)
    }

    /// `None` until it has been read.
    pub fn as_raised(&self, alert: i64) -> Option<&AsRaised> {
        self.as_raised.latest_if(|(node, ..)| *node == self.subject)?.iter().find(|own| own.alert == alert)
    }

    /// It may be from before the latest verdict or row, which keeps it from flickering.
    pub fn trace(&self) -> Option<&Trace> {
        self.trace.latest_if(|(node, _)| *node == self.subject)
    }

    /// Empty unless the subject is a transfer, and they have been found.
    pub fn around(&self) -> &[Branch] {
        self.around.latest_if(|(node, _)| *node == self.subject).map_or(&[], |around| &around.branches)
    }

    fn find_around(&mut self, investigation: &Investigation, revision: Revision, jobs: &Jobs) {
        let centre = Thing::of_node(investigation.data(), self.subject);
        let growth = Growth { levels: 3, hops: 3, rows: 30, total: 90, ..Growth::default() };
        self.around.want((self.subject, revision), jobs, || {
            with(investigation, move |investigation| {
                Ok(GraphReader::new(investigation, &GraphFilter::default()).neighbourhood(centre, &growth))
            })
        });
    }

    pub fn what_if(&self) -> Option<&anyhow::Result<f32>> {
        self.what_if.result()
    }

    pub fn update(&mut self, investigation: &Investigation, revision: Revision, jobs: &Jobs) {
        let node = self.subject;
        let score = investigation.scoring().score(node).to_bits();
        self.trace.want((node, revision), jobs, || {
            with(investigation, move |investigation| Ok(Trace::of_money(investigation, node)))
        });
        let causes = investigation.raised_by(node).text().to_owned();
        self.explanation.want(
            (node, revision.model, score, causes, investigation.signals.revision),
            jobs,
            || with(investigation, move |investigation| investigation.explain(node)),
        );
        if !investigation.alerts.of(node).is_empty() {
            self.as_raised.want((node, revision.model, investigation.signals.revision), jobs, || {
                with(investigation, move |investigation| investigation.as_raised(node))
            });
        }
        if investigation.data().transfer_ledger().is_some() {
            self.find_around(investigation, revision, jobs);
        }
        if !self.hidden.is_empty() {
            self.what_if.want((node, revision.model, self.hidden.clone()), jobs, || {
                let hidden = self.hidden.clone();
                with(investigation, move |investigation| investigation.score_without(node, &hidden))
            });
        }
    }

    /// False if the subject is gone from the data.
    pub fn renumber(&mut self, renumbering: &Renumbering) -> bool {
        if renumbering.keeps_numbers() {
            return true;
        }
        let all = |nodes: &[Node]| nodes.iter().filter_map(|&node| renumbering.node(node)).collect();
        let subject = renumbering.node(self.subject);
        *self = Self {
            subject: subject.unwrap_or_default(),
            back: all(&self.back),
            forward: all(&self.forward),
            ..Self::default()
        };
        subject.is_some()
    }
}
