//! Learns from the rows that are too young for their labels to be complete.
//!
//! Only a part of their fraud has been reported. Taking the same part of their other rows as honest makes fraud as common
//! among them as it is among the old rows, so that a model does not learn that what is recent is safe, or is fraud.

use super::split::is_learnable;
use crate::data::{Dataset, Label, Timeline, TransferId};
use crate::graph::Node;
use crate::statistics::lottery;

/// Where the old rows have fewer labels than this share, a row without a report is not known to be honest.
const LEAST_LABELLED: f64 = 0.5;
/// A period with so many times the usual share of fraud lacks its honest rows.
const MOST_EXCESS: f64 = 2.0;

/// Gives the young rows that are drawn their `labels`, which so far only the old rows have. Returns those taken as honest.
pub fn draw(data: &Dataset, timeline: &Timeline, labels: &mut [Label], seed: u64) -> Vec<Node> {
    let Some(ledger) = data.timed_rows() else { return Vec::new() };
    let first_young = labels.iter().rposition(|label| label.is_known()).map_or(labels.len(), |last| last + 1);
    let is_fraud = |node: &&Node| data.labels.own(**node).is_fraud();
    let can_be_reported = |node: &Node| {
        is_learnable(data, *node) && (!ledger.has_failed(TransferId::of_node(*node)) || is_fraud(&node))
    };
    let old = &labels[..first_young];
    let labelled = old.iter().filter(|label| label.is_known()).count() as f64;
    let usual_share = old.iter().filter(|label| label.is_fraud()).count() as f64 / labelled;
    if labelled < LEAST_LABELLED * old.len() as f64 {
        return Vec::new();
    }

    let young = Vec::from_iter((first_young..labels.len()).map(Node::new).filter(can_be_reported));
    let mut honest = Vec::new();
    for rows in young.chunk_by(|&a, &b| timeline.period_of(a) == timeline.period_of(b)) {
        let reported = rows.iter().filter(is_fraud).count() as f64 / rows.len() as f64 / usual_share;
        for node in rows.iter().filter(|_| reported <= MOST_EXCESS) {
            if is_fraud(&node) {
                labels[node.index()] = Label::FRAUD;
            } else if lottery(data.id(*node), seed.wrapping_mul(4)) < reported {
                labels[node.index()] = Label::HONEST;
                honest.push(*node);
            }
        }
    }
    honest
}
