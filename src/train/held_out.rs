//! Scores the validation and test rows for a run's figures.

use anyhow::Result;

use super::fit::Fitter;
use super::split::Split;
use crate::array::Array;
use crate::data::TransferId;
use crate::features::LabelTiming;
use crate::graph::Node;
use crate::model::Model;
use crate::workspace::run_files::{HeldOut, HeldOutPart};

impl Fitter<'_> {
    /// `model` has not learned from `part`, which ascends. Its rows are seen as they were at their time.
    pub fn score_part(&self, model: &Model, split: &Split, part: &[Node]) -> Result<HeldOutPart> {
        if part.is_empty() {
            return Ok(HeldOutPart::default());
        }
        let examples = self.unheld_examples(split, part)?;
        let inputs = examples.knowing(split, &[&split.train, &split.val]);
        self.sample_by(split, part, |rows| {
            model.score(&inputs, &examples.nodes(rows), self.compute, self.log.progress())
        })
    }

    fn sample_by(
        &self,
        split: &Split,
        part: &[Node],
        score: impl Fn(&[Node]) -> Result<Vec<f32>>,
    ) -> Result<HeldOutPart> {
        let (Some(&first), Some(&last)) = (part.first(), part.last()) else {
            return Ok(HeldOutPart::default());
        };
        let data = self.data;
        let mut days = Array::default();
        let mut unlabelled = Vec::new();
        if let (Some(ledger), LabelTiming::Delayed { day, .. }, true) =
            (data.timed_rows(), self.spec.label_timing, split.is_by_time())
        {
            days = part
                .iter()
                .map(|&node| (ledger.moment(TransferId::of_node(node)) / day).floor() as i64)
                .collect();
            unlabelled.extend(
                (first.index()..last.index())
                    .map(Node::new)
                    .filter(|&node| !data.labels.own(node).is_known()),
            );
        }
        let periods =
            split.timeline.iter().flat_map(|timeline| part.iter().map(|&node| timeline.steps[node.index()]));
        let at_stake =
            |&node: &Node| data.ledger_with_amounts().map(|_| data.money_at_stake(node).unwrap_or(0.0));
        Ok(HeldOutPart {
            scores: score(part)?.into(),
            fraud: part.iter().map(|&node| u8::from(split.is_fraud(node))).collect(),
            periods: periods.collect(),
            amounts: part.iter().map_while(at_stake).collect(),
            days,
            unlabelled: score(&unlabelled)?.into(),
        })
    }

    pub fn held_out(&self, model: &Model, split: &Split, digest: u64) -> Result<HeldOut> {
        self.log.working("Scoring the held-out rows")?;
        let [val, test] = [&split.val, &split.test].map(|part| self.score_part(model, split, part));
        Ok(HeldOut { val: val?, test: test?, ..without_rows(model, split, digest) })
    }

    /// The same from the scores of all rows, among which the held-out ones have theirs from `model`.
    pub fn held_out_among(
        &self,
        scores: &[f32],
        model: &Model,
        split: &Split,
        digest: u64,
    ) -> Result<HeldOut> {
        let look_up = |rows: &[Node]| Ok(rows.iter().map(|row| scores[row.index()]).collect());
        let [val, test] = [&split.val, &split.test].map(|part| self.sample_by(split, part, look_up));
        Ok(HeldOut { val: val?, test: test?, ..without_rows(model, split, digest) })
    }
}

pub fn without_rows(model: &Model, split: &Split, digest: u64) -> HeldOut {
    HeldOut {
        val: HeldOutPart::default(),
        test: HeldOutPart::default(),
        threshold: model.threshold,
        periods: split.timeline.as_ref().map(|timeline| timeline.names.clone()).unwrap_or_default(),
        digest,
    }
}
