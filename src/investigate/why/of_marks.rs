//! Statements about those of an entity's earlier transfers that have a mark, such as the declined ones.

use super::history::History;
use super::statement::{Narrator, Statement};
use crate::features::history::{Mark, RISK_WITHOUT_LABELS, Statistic};
use crate::features::sentences::{Unit, how_many, plural};

impl Narrator<'_> {
    /// A risk starts from a prior, so its figure is no share of anything. But only known fraud lifts it above that.
    fn of_company(&self, history: &History, verb: &str, noun: &str) -> Statement {
        let History { column, within, .. } = history;
        let knows_fraud = |row: &[f32]| f64::from(row[*column]) > 1.001 * RISK_WITHOUT_LABELS;
        let says = |whom: String| history.says("company", format!("had {verb} {whom}"));
        if knows_fraud(self.row) {
            let whom = format!("at least 1 {noun} with known fraud{within}");
            return says(whom).against(self.peers.how_common(knows_fraud));
        }
        // Where most have no such rows, the feature tells only that this one has.
        let activity =
            self.of_activity(history).filter(|_| self.peers.share(|row| row[*column].is_nan()) > 0.5);
        let usual = self.peers.how_common(|row| !knows_fraud(row));
        activity.unwrap_or_else(|| {
            says(format!("{}{within} who then had little or no known fraud", plural(noun))).against(usual)
        })
    }

    pub(super) fn of_mark(&self, history: &History, mark: Mark) -> Statement {
        let History { column, within, whose, .. } = history;
        let transfer = self.words.transfer;
        let value = self.value(*column);
        let (fact, adjective, remark) = match mark {
            Mark::LogAmount => return self.of_earlier_amounts(history),
            Mark::SenderRisk => return self.of_company(history, "been paid by", &self.words.sender),
            Mark::ReceiverRisk => return self.of_company(history, "paid", &self.words.receiver),
            Mark::Declined => ("declines", "declined ", ""),
            Mark::Unusual => ("large ones", "unusually large ", ""),
            Mark::ZeroAmount => ("zeros", "", " of zero"),
            Mark::Reply => ("replies", "", " in return for an earlier one"),
            Mark::NewSender => ("newcomers", "", " from a newcomer"),
            Mark::NewPair => ("newcomers", "", " between strangers"),
        };
        let marked = |count: f64| how_many(count, &format!("{adjective}{transfer}")) + remark;
        match history.feature.statistic {
            _ if value == 0.0 || value.is_nan() => {
                history.says(fact, history.had(&marked(0.0)) + within).against(self.how_common(*column))
            }
            Statistic::Total => history
                .says(fact, history.had(&marked(value)) + within)
                .against(self.usual(*column, Unit::Count)),
            Statistic::Mean => {
                let subject =
                    format!("{} of the {transfer}s {whose}{within}", self.shown(*column, Unit::Share));
                let statement =
                    Statement::new(&history.about, fact, subject, format!("were {adjective}ones{remark}"));
                statement.against(self.usual(*column, Unit::Share))
            }
            // A recent mean is no share of any rows.
            _ => history
                .says(fact, history.had(&format!("at least {}", marked(1.0))))
                .against(self.peers.how_common(|row| row[*column] > 0.0))
                .obscure(),
        }
    }
}
