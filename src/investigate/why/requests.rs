//! What commands and the explorer ask about one row's score.

use anyhow::Result;

use super::{Ablation, Explanation, Reasoner};
use crate::features::Inputs;
use crate::graph::Node;
use crate::investigate::Investigation;

impl Investigation {
    /// The reasons of all that raises it. Those of its score are by the fit that gave it.
    #[tracing::instrument(name = "explain", skip_all)]
    pub fn explain(&self, node: Node) -> Result<Explanation> {
        let of_score = self.inputs().and_then(|inputs| {
            let reasoner = self.reasoner(inputs, node)?;
            let on_cluster =
                self.scoring().scorer().map(|scorer| scorer.features_on_cluster(self.data(), node));
            match on_cluster.transpose()?.flatten() {
                Some(features) => reasoner.explain(self, &inputs.with_row(node, features)?, node),
                None => reasoner.explain(self, inputs, node),
            }
        });
        Explanation::new(self, node, of_score)
    }

    /// Makes what the explanations of this row and of all later ones share.
    pub fn prepare_reasons(&self, node: Node) -> Result<()> {
        self.reasoner(self.inputs()?, node).map(drop)
    }

    fn reasoner(&self, inputs: &Inputs, node: Node) -> Result<&Reasoner> {
        let is_transfer = self.data().transfer_ledger().is_some();
        let rows = if is_transfer { self.vocabulary().transfer } else { self.data().row_kind().noun() };
        self.scoring().reasoner(inputs, node, self.compute, rows)
    }

    /// Like [`Self::explain`], but empty where there is no model and nothing raises the row.
    pub fn explain_if_possible(&self, node: Node) -> Result<Explanation> {
        match self.explain(node) {
            Err(_) if self.scoring().scorer().is_none() => Ok(Explanation::default()),
            found => found,
        }
    }

    /// The sentences that speak for an alert, for a script.
    pub fn reasons_for(&self, node: Node) -> Result<Vec<String>> {
        Ok(self.explain_if_possible(node)?.sentences())
    }

    /// Runs the model again. With nothing hidden, this is the stored score.
    #[tracing::instrument(name = "what_if", skip_all)]
    pub fn score_without(&self, node: Node, hidden: &[Ablation]) -> Result<f32> {
        anyhow::ensure!(
            self.opened.origin.cluster_results().is_none(),
            "this folder has only a part of the ledger, so a row cannot be scored again"
        );
        let inputs = self.inputs()?;
        self.reasoner(inputs, node)?.score_without(inputs, node, hidden)
    }
}
