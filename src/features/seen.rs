//! What a model has seen of a ledger, from which a later state of it shows the first row whose inputs differ.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::FeatureSpec;
use crate::array::Array;
use crate::data::{Dataset, EntityLabel, LabelEvent, Labels, Ledger, common_prefix};
use crate::graph::Node;

#[derive(Clone, Serialize, Deserialize)]
pub struct Seen {
    digests: Array<u64>,
    labels: Labels,
    /// Stored labels have no verdicts.
    verdicts: Vec<LabelEvent>,
    #[serde(default)]
    entity_labels: Vec<EntityLabel>,
}

pub struct Difference {
    /// So many of the first rows have the inputs that they had.
    pub unchanged: usize,
    /// The events of those among them whose labels differ: as they were, and as they are.
    pub label_events: [Vec<LabelEvent>; 2],
}

impl Seen {
    /// `None` unless the rows are transfers.
    pub fn of(data: &Dataset) -> Option<Self> {
        let digests = data.transfer_ledger()?.digests.clone();
        Some(Self {
            digests,
            labels: data.labels.clone(),
            verdicts: data.labels.verdicts().to_vec(),
            entity_labels: data.labels.of_entities.clone(),
        })
    }

    /// For a causal spec.
    pub fn difference(&self, ledger: &Ledger, labels: &Labels, spec: &FeatureSpec) -> Difference {
        let same = common_prefix(&self.digests, &ledger.digests);
        let then = match self.labels.verdicts() == self.verdicts {
            true => self.labels.clone(),
            false => self.labels.with_verdicts(self.verdicts.clone()),
        };
        let relabelled = labels.changed_since(&then, same);
        let label_events = [&then, labels].map(|labels| spec.label_events(ledger, labels, &relabelled));

        let identity = |event: &LabelEvent| (event.node, event.label.index(), event.time.to_bits());
        let [before, after] =
            label_events.each_ref().map(|events| HashSet::<_>::from_iter(events.iter().map(identity)));
        let first_reader = |&(node, _, time): &(Node, usize, u64)| {
            ledger.first_from(f64::from_bits(time)).max(node.index() + 1)
        };
        let unchanged = before.symmetric_difference(&after).map(first_reader).fold(same, usize::min);
        Difference {
            unchanged: unchanged.min(self.first_with_other_entity_label(ledger, labels)),
            label_events,
        }
    }

    /// The first transfer that may know of a verdict on an entity which has come or gone.
    fn first_with_other_entity_label(&self, ledger: &Ledger, labels: &Labels) -> usize {
        let (then, now) = (&self.entity_labels, &labels.of_entities);
        let shared = then.iter().zip(now).take_while(|(then, now)| then == now).count();
        let differing = then[shared..].iter().chain(&now[shared..]);
        differing.map(|label| ledger.first_from(label.time)).min().unwrap_or(usize::MAX)
    }
}
