//! A finished run and its figures, for people and as JSON.

use anyhow::Result;
use serde::Serialize;

use super::output::{self, row};
use crate::model::{ModelKind, Recipe, SubscoreSet};
use crate::text::{clock, count, figure};
use crate::train::metrics::{Quality, quality};
use crate::workspace::Run;
use crate::workspace::record::Outcome;

#[derive(Serialize)]
pub struct Summary {
    pub run: String,
    pub model: ModelKind,
    pub subscores: SubscoreSet,
    pub seed: u64,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub val: Option<Quality>,
    pub test: Option<Quality>,
}

impl Summary {
    pub fn of(run: &Run) -> Result<Self> {
        let (Recipe { model, subscores, seed, .. }, outcome, held_out) =
            (run.start.job.recipe.clone(), run.outcome()?, run.held_out()?);
        let [val, test] = [&held_out.val, &held_out.test]
            .map(|sample| quality(sample, &held_out.periods, held_out.threshold));
        Ok(Self { run: run.id.to_string(), model, subscores, seed, outcome, val, test })
    }

    pub fn describe(&self, name: &str) -> String {
        let Outcome { device, epochs, seconds, split, threshold, .. } = &self.outcome;
        let mut rows = vec![row![
            "",
            "rows",
            "fraud",
            "AUPRC",
            "AUROC",
            "precision",
            "recall",
            "F1",
            "honest F1",
            "accuracy"
        ]];
        for (part, quality) in [("val", &self.val), ("test", &self.test)] {
            rows.extend(quality.as_ref().map(
                |Quality { rows, frauds, auprc, auroc, fraud, honest, accuracy, .. }| {
                    let figures = [*auprc, *auroc]
                        .into_iter()
                        .chain([fraud.precision, fraud.recall, fraud.f1, honest.f1, *accuracy].map(Some));
                    row![part, count(*rows), count(*frauds)].into_iter().chain(figures.map(figure)).collect()
                },
            ));
        }
        let heading = format!("run {}: {name} on {device}, {epochs} epochs in {}", self.run, clock(*seconds));
        format!("{heading}\nsplit {split}; flagged from {threshold:.3} up\n\n{}", output::table(&rows))
    }
}
