use anyhow::{Context, Result};

use super::shared::scores::tell_where_money_cannot_decide;
use super::shared::{DataArgs, ScoreArgs, ThresholdArgs, output};
use crate::data::{Label, Note};
use crate::investigate::policy::PolicyInForce;
use crate::investigate::{Scoring, VerdictIndex};
use crate::session::{self, NO_RUN};
use crate::text::inert_cell;

/// Print every node's score as CSV: id,score,flagged
#[derive(clap::Args)]
pub struct ScoreCommand {
    #[command(flatten)]
    threshold: ThresholdArgs,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl ScoreCommand {
    pub fn run(self) -> Result<()> {
        let compute = self.scores.device.compute()?;
        let progress = output::progress();
        let opened = self.data.open_for(&self.scores.request(), &progress)?;
        let opened = session::with_columns_of_model(opened, &self.scores.request(), &progress)?;
        let verdict_index = VerdictIndex::new(&opened)?;
        let found =
            session::scoring_for(&opened, &verdict_index, &self.scores.request(), compute, &progress)?;
        let found = match found {
            None if opened.data.count(Label::FRAUD) == 0 => {
                let ranking = Scoring::of_behaviour(&opened, compute, &progress)?;
                let notice =
                    |caveat| Note::notice("model", format!("there is no model yet, so rows are {caveat}"));
                ranking.map(|ranking| (ranking.clone(), Vec::from_iter(ranking.caveat().map(notice))))
            }
            found => found,
        };
        let (mut scoring, notes) =
            found.with_context(|| format!("{NO_RUN}, and --from FILE applies an exported model"))?;
        let policy = PolicyInForce::read(&opened, self.scores.policy.overrides())?;
        scoring.follow(&policy, &opened.data);
        tell_where_money_cannot_decide(&scoring, &policy, &opened.data);
        scoring.threshold = self.threshold.for_scoring(&scoring, &opened, &verdict_index);
        progress.clear();
        output::notices(&notes);
        let mut csv = csv::Writer::from_writer(output::stdout());
        csv.write_record(["id", "score", "flagged"])?;
        for node in opened.data.nodes() {
            let score = Some(scoring.score(node)).filter(|score| !score.is_nan());
            csv.serialize((inert_cell(opened.data.id(node)), score, u8::from(scoring.is_flagged(node))))?;
        }
        Ok(csv.flush()?)
    }
}
