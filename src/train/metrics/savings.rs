//! What alerts save where each review has a cost.

use serde::Serialize;

use crate::data::Label;
use crate::text::{count, money, percent};
use crate::workspace::backtest::AlertFigures;
use crate::workspace::run_files::{HeldOutPart, RunOutcome};

/// A row as [`AlertFigures`] counts it.
#[derive(Clone, Copy)]
pub struct CountedRow {
    pub is_flagged: bool,
    /// Its label is not settled yet, so it counts as an alert and as nothing else.
    pub is_young: bool,
    pub label: Label,
    pub amount: f64,
}

impl AlertFigures {
    pub fn of(rows: impl IntoIterator<Item = CountedRow>, has_amounts: bool, cost: Option<f64>) -> Self {
        let mut figures = Self::default();
        let (mut frauds_missed, mut caught, mut missed) = (0, 0.0, 0.0);
        for CountedRow { is_flagged, is_young, label, amount } in rows {
            figures.alerts += usize::from(is_flagged);
            if is_young {
                figures.young_alerts += usize::from(is_flagged);
                continue;
            }
            figures.labelled_alerts += usize::from(is_flagged && label.is_known());
            if label.is_fraud() && is_flagged {
                figures.frauds_caught += 1;
                caught += amount;
            } else if label.is_fraud() {
                frauds_missed += 1;
                missed += amount;
            }
        }
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let reviews = (figures.alerts - figures.young_alerts) as f64;
        Self {
            frauds_missed: Some(frauds_missed),
            precision: share(figures.frauds_caught as f64, figures.labelled_alerts as f64),
            amount_caught: has_amounts.then_some(caught),
            amount_missed: has_amounts.then_some(missed),
            money_caught: share(caught, caught + missed),
            net_saving: cost.filter(|_| has_amounts).map(|cost| caught - cost * reviews),
            ..figures
        }
    }
}

/// The two ways to flag a held-out part's labelled rows.
#[derive(Clone, Debug, Serialize)]
pub struct Savings {
    pub review_cost: f64,
    pub by_expected_loss: AlertFigures,
    pub by_threshold: AlertFigures,
}

impl Savings {
    /// The error is a sentence on why the threshold decides instead.
    pub fn of(
        outcome: &RunOutcome,
        part: &HeldOutPart,
        cost: f64,
        threshold: f32,
    ) -> Result<Self, &'static str> {
        // Accounts have amounts too, but only transfers have a label delay.
        if part.amounts.is_empty() || outcome.label_delay.is_none() {
            return Err(
                "These rows are not transfers with amounts, so the threshold decides, whatever a review costs.",
            );
        } else if outcome.only_ranks {
            return Err(
                "These scores are not probabilities, so the threshold decides, whatever a review costs.",
            );
        }
        let figures = |is_flagged: &dyn Fn(f32, f64) -> bool| {
            let row = |((&score, &amount), &fraud): ((&f32, &f64), &u8)| CountedRow {
                is_flagged: is_flagged(score, amount),
                is_young: false,
                label: if fraud == 1 { Label::FRAUD } else { Label::HONEST },
                amount,
            };
            AlertFigures::of(
                part.scores.iter().zip(&*part.amounts).zip(&*part.fraud).map(row),
                true,
                Some(cost),
            )
        };
        // As in use, the threshold decides for a row that moved no money of a known worth.
        let by_money = |score: f32, amount: f64| {
            if amount > 0.0 { expected_loss(score, amount) > cost } else { score >= threshold }
        };
        Ok(Self {
            review_cost: cost,
            by_expected_loss: figures(&by_money),
            by_threshold: figures(&|score, _| score >= threshold),
        })
    }

    /// For each way: its name, alerts, precision, share of the money caught, and net saving.
    pub fn rows(&self, currency: &str) -> [Vec<String>; 2] {
        [("expected loss", &self.by_expected_loss), ("the threshold", &self.by_threshold)].map(
            |(name, figures)| {
                let net_saving = money(figures.net_saving.unwrap_or_default(), currency);
                vec![
                    name.to_owned(),
                    count(figures.alerts),
                    percent(figures.precision),
                    percent(figures.money_caught),
                    net_saving,
                ]
            },
        )
    }
}

fn expected_loss(score: f32, amount: f64) -> f64 {
    f64::from(score) * amount
}

/// The frauds' money in the first 0, 1, 2… rows, when they are ranked by expected loss and when by score.
pub fn money_by_rank(part: &HeldOutPart) -> [Vec<f64>; 2] {
    let ranks: [fn(f32, f64) -> f64; 2] = [expected_loss, |score, _| score.into()];
    ranks.map(|rank| {
        let rows = part.scores.iter().zip(&*part.amounts).zip(&*part.fraud);
        let mut rows = Vec::from_iter(
            rows.map(|((&score, &amount), &fraud)| (rank(score, amount), amount * f64::from(fraud))),
        );
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let sums = rows.into_iter().scan(0.0, |sum, (_, fraud_money)| {
            *sum += fraud_money;
            Some(*sum)
        });
        std::iter::once(0.0).chain(sums).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn young_rows_count_only_as_alerts_and_unlabelled_alerts_only_cost() {
        let row = |is_flagged, is_young, label, amount| CountedRow { is_flagged, is_young, label, amount };
        let rows = [
            row(true, false, Label::FRAUD, 100.0),
            row(true, false, Label::HONEST, 50.0),
            row(true, false, Label::UNKNOWN, 50.0),
            row(false, false, Label::FRAUD, 300.0),
            row(true, true, Label::HONEST, 70.0),
            row(true, true, Label::FRAUD, 900.0),
        ];
        let figures = AlertFigures::of(rows, true, Some(10.0));
        assert_eq!((figures.alerts, figures.young_alerts, figures.precision), (5, 2, Some(0.5)));
        assert_eq!((figures.money_caught, figures.net_saving), (Some(0.25), Some(70.0)));
    }

    #[test]
    fn a_large_amount_goes_before_a_high_score() {
        let part = HeldOutPart {
            scores: vec![0.9, 0.5, 0.1].into(),
            fraud: vec![1, 0, 1].into(),
            amounts: vec![10.0, 4.0, 600.0].into(),
            ..HeldOutPart::default()
        };
        assert_eq!(money_by_rank(&part), [[0.0, 600.0, 610.0, 610.0], [0.0, 10.0, 10.0, 610.0]]);
    }
}
