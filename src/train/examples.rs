//! The data as a fit may see it. This is where later periods and test labels are kept out.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;

use super::split::Split;
use crate::data::{Dataset, Label, TransferId};
use crate::features::{FeatureSpec, Inputs, at_label_dates, view_of_transfers};
use crate::graph::Node;
use crate::progress::Progress;

/// Inputs for some of the data's rows, which may have other numbers there.
pub struct Examples {
    pub inputs: Arc<Inputs>,
    /// The data's row for each of the first nodes of `inputs`, ascending; `None` where the numbers are the same.
    rows: Option<Vec<Node>>,
}

impl Examples {
    /// `rows` ascend. `whole` gives the inputs of all the data as it is now, which serve wherever nothing later
    /// than these rows can reach them.
    pub fn new(
        data: &Dataset,
        spec: &FeatureSpec,
        split: &Split,
        rows: &[Node],
        whole: impl FnOnce() -> Result<Arc<Inputs>>,
        progress: &Progress,
    ) -> Result<Self> {
        let part = |part: &Dataset, rows: Vec<Node>| {
            Ok(Self { inputs: Arc::new(Inputs::new(part, spec, progress)?), rows: Some(rows) })
        };
        if let Some((dates, ledger)) = split.dates.as_ref().zip(data.account_ledger()) {
            return part(&at_label_dates(data, ledger, rows, dates, progress), rows.to_vec());
        }
        if spec.reads_histories() && spec.look_ahead().is_none() {
            return Ok(Self { inputs: whole()?, rows: None });
        }
        let past = split.up_to_latest(rows);
        match data.transfer_ledger() {
            _ if past.len() == data.node_count() => Ok(Self { inputs: whole()?, rows: None }),
            Some(ledger) => {
                let transfers: Vec<TransferId> = past.iter().map(|&node| TransferId::of_node(node)).collect();
                part(&view_of_transfers(data, ledger, &transfers), past)
            }
            None => part(&data.subset(&past), past),
        }
    }

    /// The same, with these rows at hand where features are streamed.
    pub fn holding(mut self, rows: &[Node], progress: &Progress) -> Self {
        if let Cow::Owned(inputs) = self.inputs.holding(rows, progress) {
            self.inputs = Arc::new(inputs);
        }
        self
    }

    /// The nodes that stand for these rows of the data. Rows that are not here are left out.
    pub fn nodes(&self, rows: &[Node]) -> Vec<Node> {
        let Some(own) = &self.rows else { return rows.to_vec() };
        rows.iter().filter_map(|row| own.binary_search(row).ok()).map(Node::new).collect()
    }

    /// One label for each node, from one for each of the data's rows.
    pub fn labels(&self, by_row: &[Label]) -> Vec<Label> {
        let Some(rows) = &self.rows else { return by_row.to_vec() };
        let mut labels: Vec<Label> = rows.iter().map(|&row| by_row[row.index()]).collect();
        labels.resize(self.inputs.data.node_count(), Label::UNKNOWN);
        labels
    }

    /// The inputs with only the labels of these parts in sight on neighbours. Where labels have a time, that
    /// alone says what is in sight.
    pub fn knowing(&self, split: &Split, parts: &[&[Node]]) -> Arc<Inputs> {
        if split.dates.is_some() || !self.inputs.spec.neighbour_labels {
            return self.inputs.clone();
        }
        Arc::new(self.inputs.knowing(self.labels(&split.known(parts))))
    }
}
