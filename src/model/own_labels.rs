//! How an exported model, which holds no ids, knows the data that it was trained on and keeps test labels hidden.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::data::{Dataset, Label, Labels};
use crate::graph::Node;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OwnLabels {
    /// `digest` is of the labelled rows' ids, and `places` are those of the test rows among them.
    WithoutTest { digest: u64, places: Vec<u32> },
    /// Each row's label as it was in training: `.`, `h` or `f`. Only models of format 1 have this.
    Frozen(String),
}

fn labelled(data: &Dataset) -> Vec<Node> {
    data.nodes().filter(|&node| data.labels.own(node).is_known()).collect()
}

fn digest_of(data: &Dataset, nodes: &[Node]) -> u64 {
    nodes.iter().fold(0, |seed, &node| XxHash3_64::oneshot_with_seed(seed, data.id(node).as_bytes()))
}

impl OwnLabels {
    /// `test` ascends.
    pub fn without_test(data: &Dataset, test: &[Node]) -> Self {
        let labelled = labelled(data);
        let places =
            test.iter().filter_map(|node| labelled.binary_search(node).ok()).map(|place| place as u32);
        Self::WithoutTest { digest: digest_of(data, &labelled), places: places.collect() }
    }

    /// The labels to score with, if this is the model's own data.
    pub fn on(&self, data: &Dataset) -> Option<Labels> {
        match self {
            Self::WithoutTest { digest, places } => {
                let labelled = labelled(data);
                let is_test = |node: Node| {
                    labelled
                        .binary_search(&node)
                        .is_ok_and(|place| places.binary_search(&(place as u32)).is_ok())
                };
                (digest_of(data, &labelled) == *digest).then(|| data.labels.hiding(is_test))
            }
            Self::Frozen(letters) => {
                let label = |letter| match letter {
                    b'h' => Label::HONEST,
                    b'f' => Label::FRAUD,
                    _ => Label::UNKNOWN,
                };
                let frozen: Labels = letters.bytes().map(label).collect();
                // Verdicts overrule a few labels, so the frauds need only mostly be in the same places.
                let now = || {
                    frozen
                        .iter()
                        .zip(data.labels.iter())
                        .filter(|(then, _)| then.is_fraud())
                        .map(|(_, now)| *now)
                };
                let agreeing = now().filter(|label| label.is_fraud()).count();
                let differing = now().filter(|&label| label == Label::HONEST).count();
                (frozen.len() == data.node_count() && agreeing > differing).then_some(frozen)
            }
        }
    }
}
