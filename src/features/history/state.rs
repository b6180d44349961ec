//! What is remembered of one key's rows, and the statistics that are read from it.

use super::windows::{Distinct, Sums, WindowStarts};
use super::{Statistic, Window};
use crate::data::{Clock, Label, Ledger, TransferId};

/// In a recent mean, the weight of the latest row.
const LATEST_WEIGHT: f64 = 0.25;

/// The transfer that is being scored or added.
pub struct Row {
    pub time: f64,
    /// In the common currency; NaN where it is unknown.
    pub amount: f64,
    /// The same, but NaN too if the transfer failed.
    pub moved: f64,
    pub clock: Clock,
}

impl Row {
    #[inline]
    pub fn new(ledger: &Ledger, transfer: TransferId) -> Self {
        Self {
            time: ledger.moment(transfer),
            amount: ledger.worth(transfer).unwrap_or(f64::NAN),
            moved: ledger.moved(transfer).unwrap_or(f64::NAN),
            clock: ledger.clock(),
        }
    }
}

/// A change in what is known about one of the key's rows.
#[derive(Clone, Copy, PartialEq)]
pub struct LabelChange {
    pub transfer: TransferId,
    /// When it became known.
    pub time: f64,
    pub before: Label,
    pub after: Label,
}

#[derive(Clone)]
pub struct History {
    /// Rows, money, and squares of money.
    rows: Sums<3>,
    /// Labels and frauds, by the time at which they became known.
    labels: Sums<2>,
    /// The money of the known honest rows, and of the known frauds.
    labelled_money: [f64; 2],
    recent_mean: f64,
    /// One for each column or party whose distinct values are counted.
    pub distinct: Vec<Distinct>,
    first_time: f64,
    last_time: f64,
    last_moved: f64,
    last_label: Label,
    fraud_run: u32,
    /// The times of the transfers, not of their labels.
    fraud_run_start: f64,
    last_fraud: f64,
    last_honest: f64,
}

impl History {
    pub fn new(distinct_counts: usize) -> Self {
        Self {
            rows: Sums::default(),
            labels: Sums::default(),
            labelled_money: [0.0; 2],
            recent_mean: f64::NAN,
            distinct: vec![Distinct::default(); distinct_counts],
            first_time: f64::NAN,
            last_time: f64::NAN,
            last_moved: f64::NAN,
            last_label: Label::UNKNOWN,
            fraud_run: 0,
            fraud_run_start: f64::NAN,
            last_fraud: f64::NAN,
            last_honest: f64::NAN,
        }
    }

    pub fn slide(&mut self, starts: &WindowStarts) {
        self.rows.slide(starts);
        self.labels.slide(starts);
        self.distinct.iter_mut().for_each(|distinct| distinct.slide(starts));
    }

    /// `windowed` is false where no statistic has a window, so that rows need not be kept.
    pub fn add_row(&mut self, row: &Row, windowed: bool) {
        let moved = if row.moved.is_nan() { 0.0 } else { row.moved };
        self.rows.add(windowed.then_some(row.time), [1.0, moved, moved * moved]);
        let before = if self.recent_mean.is_nan() { moved } else { self.recent_mean };
        self.recent_mean = before + LATEST_WEIGHT * (moved - before);
        self.first_time = self.first_time.min(row.time);
        self.last_time = row.time;
        self.last_moved = row.moved;
    }

    /// `row` is the transfer that the label is about.
    pub fn add_label(&mut self, change: &LabelChange, row: &Row, windowed: bool) {
        let made = row.time;
        let difference =
            |holds: fn(Label) -> bool| f64::from(holds(change.after)) - f64::from(holds(change.before));
        self.labels
            .add(windowed.then_some(change.time), [difference(Label::is_known), difference(Label::is_fraud)]);
        if !row.amount.is_nan() {
            self.labelled_money[0] += row.amount * difference(|label| label == Label::HONEST);
            self.labelled_money[1] += row.amount * difference(Label::is_fraud);
        }
        self.last_label = change.after;
        if change.after.is_fraud() {
            self.fraud_run += 1;
            self.fraud_run_start = self.fraud_run_start.min(made);
            self.last_fraud = self.last_fraud.max(made);
            return;
        }
        self.fraud_run = 0;
        self.fraud_run_start = f64::NAN;
        if change.after.is_known() {
            self.last_honest = self.last_honest.max(made);
        }
        if change.before.is_fraud() && self.last_fraud == made {
            self.last_fraud = f64::NAN;
        }
    }

    /// `distinct` is the place of the count that the statistic reads, if it reads one.
    #[inline]
    pub fn read(&self, statistic: &Statistic, window: Window, distinct: usize, row: &Row) -> f64 {
        let since = |time: f64| row.clock.duration(row.time - time);
        let rows = || self.rows.within(window);
        // A correction can outlast, in a window, the label that it corrects.
        let labels = || self.labels.within(window).map(|sum| sum.max(0.0));
        let spread = || {
            let [count, total, squares] = rows();
            (squares / count - (total / count).powi(2)).abs().sqrt()
        };
        let mean = || rows()[1] / rows()[0];
        match statistic {
            Statistic::Count => rows()[0],
            Statistic::Total => rows()[1],
            Statistic::Mean => mean(),
            Statistic::RecentMean => self.recent_mean,
            Statistic::Spread => spread(),
            Statistic::AmountToMean => row.amount * rows()[0] / rows()[1],
            // The addition keeps a key whose amounts were all alike from giving infinities.
            Statistic::AmountDeviation => (row.amount - mean()) / (spread() + 0.02 * mean().abs()),
            Statistic::AmountToLast => row.amount / self.last_moved,
            // Until there is an honest label, all rows stand in for the honest ones.
            Statistic::AmountToHonestMean if labels()[0] == labels()[1] => row.amount / mean(),
            Statistic::AmountToHonestMean => {
                row.amount / (self.labelled_money[0] / (labels()[0] - labels()[1]))
            }
            Statistic::AmountToFraudMean => row.amount / (self.labelled_money[1] / labels()[1]),
            Statistic::DistinctAmounts => f64::from(self.distinct[distinct].within(window)) / rows()[0],
            Statistic::Counterparties | Statistic::Values(_) => self.distinct[distinct].within(window).into(),
            Statistic::SinceLast => since(self.last_time),
            Statistic::SinceFirst => since(self.first_time),
            Statistic::KnownLabels => labels()[0],
            Statistic::KnownFrauds => labels()[1],
            Statistic::FraudShare => labels()[1] / labels()[0],
            Statistic::LastLabel if self.last_label.is_known() => self.last_label.is_fraud().into(),
            Statistic::LastLabel => f64::NAN,
            Statistic::FraudRun => self.fraud_run.into(),
            Statistic::FraudRunAge => since(self.fraud_run_start),
            Statistic::SinceKnownFraud => since(self.last_fraud),
            Statistic::SinceKnownHonest => since(self.last_honest),
        }
    }
}
