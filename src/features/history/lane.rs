//! One running number for each key, such as each sender's count of known frauds.

use hashbrown::HashSet;
use twox_hash::XxHash3_64;

use super::feature::{Series, Window};
use super::feed::{EventFeed, Stream};
use super::keys::Keys;
use super::label_stream::LabelChange;
use super::marks::MarkValues;
use super::schedule::{RunningTotal, RunningTotals, SKIP, Schedule};
use crate::data::{Label, Ledger};

/// In a recent mean, the weight of the latest row.
const LATEST_WEIGHT: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Rows,
    Money,
    Squares,
    RecentMean,
    FirstTime,
    LastTime,
    LastMoney,
    DistinctAmounts,
    /// The keys of another kind that have entered this window, or in a lane with a lag, that have left it.
    Distinct {
        keys: usize,
        window: Window,
    },
    Labels,
    Frauds,
    HonestMoney,
    FraudMoney,
    LastLabel,
    FraudRun,
    /// These three are times of transfers, not of their labels.
    FraudRunStart,
    LastFraud,
    LastHonest,
}

impl Quantity {
    pub fn stream(self) -> Stream {
        use Quantity::*;
        match self {
            Rows
            | Money
            | Squares
            | RecentMean
            | FirstTime
            | LastTime
            | LastMoney
            | DistinctAmounts
            | Distinct { .. } => Stream::Transfers,
            _ => Stream::Labels,
        }
    }

    /// Whether a series of marks puts them in place of what it reads.
    pub fn reads_money(self) -> bool {
        matches!(self, Self::Money | Self::Squares | Self::RecentMean | Self::LastMoney)
    }
}

pub struct Lane {
    pub series: Series,
    pub quantity: Quantity,
    /// Whether a mark is made from it, so that every transfer must read it.
    pub is_ingredient: bool,
    pub total: RunningTotal,
    /// A hash of each key with each of its amounts, where those are counted.
    amounts_seen: HashSet<u64>,
}

/// What the lanes read while they take a block.
pub struct LaneContext<'a> {
    pub ledger: &'a Ledger,
    pub keys: &'a [Keys],
    pub marks: &'a [MarkValues],
    pub feed: &'a EventFeed,
    /// That of each of the feed's events.
    pub slots: &'a [u32],
}

impl Lane {
    pub fn new(series: Series, quantity: Quantity, totals: &mut RunningTotals) -> Self {
        use Quantity::*;
        let starts_missing = matches!(
            quantity,
            RecentMean
                | FirstTime
                | LastTime
                | LastMoney
                | LastLabel
                | FraudRunStart
                | LastFraud
                | LastHonest
        );
        let total = totals.add(if starts_missing { f64::NAN } else { 0.0 });
        Self { series, quantity, is_ingredient: false, total, amounts_seen: HashSet::new() }
    }

    pub fn advance(&mut self, totals: &mut RunningTotals, schedule: &Schedule, around: &LaneContext) {
        let inputs = self.inputs(around).into_iter();
        let own = &mut self.total;
        match self.quantity {
            Quantity::RecentMean => totals.run(own, schedule, inputs, |mean, money, _| {
                let before = if mean.is_nan() { money } else { mean };
                before + LATEST_WEIGHT * (money - before)
            }),
            Quantity::FirstTime => totals.run(own, schedule, inputs, |first, time, _| first.min(time)),
            Quantity::LastHonest => totals.run(own, schedule, inputs, |last, time, _| last.max(time)),
            Quantity::LastTime | Quantity::LastMoney | Quantity::LastLabel => {
                totals.run(own, schedule, inputs, |_, input, _| input)
            }
            Quantity::FraudRun => {
                totals.run(own, schedule, inputs, |run, is_fraud, _| (run + 1.0) * is_fraud)
            }
            Quantity::FraudRunStart => {
                totals.run(
                    own,
                    schedule,
                    inputs,
                    |start, time, _| if time.is_nan() { time } else { start.min(time) },
                )
            }
            Quantity::LastFraud => totals.run(own, schedule, inputs, |last, time, event| {
                let is_taken_back = time != SKIP && !around.feed.changes[event].after.is_fraud();
                match is_taken_back {
                    true if last == time => f64::NAN,
                    true => last,
                    false => last.max(time),
                }
            }),
            _ => totals.run(own, schedule, inputs, |total, input, _| total + input),
        }
    }

    /// One for each event.
    fn inputs(&mut self, around: &LaneContext) -> Vec<f64> {
        let feed = around.feed;
        let marks = around.marks.iter().find(|values| Some(values.mark) == self.series.mark());
        let marks = marks.map(|values| values.of(around.ledger, &feed.transfers)).unwrap_or_default();
        let money = if matches!(self.series, Series::Marks(_)) { &marks } else { &feed.money };
        let known = |money: &f64| if money.is_nan() { 0.0 } else { *money };
        let gain = |change: &LabelChange, holds: fn(Label) -> bool| {
            f64::from(holds(change.after)) - f64::from(holds(change.before))
        };
        let changes = || feed.changes.iter();
        let time_if = |holds: fn(&LabelChange) -> bool, otherwise: f64| -> Vec<f64> {
            changes()
                .zip(&feed.times)
                .map(|(change, &time)| if holds(change) { time } else { otherwise })
                .collect()
        };
        let mut inputs: Vec<f64> = match self.quantity {
            Quantity::Rows => vec![1.0; feed.transfers.len()],
            Quantity::Money | Quantity::RecentMean => money.iter().map(known).collect(),
            Quantity::Squares => money.iter().map(|money| known(money).powi(2)).collect(),
            Quantity::FirstTime | Quantity::LastTime => feed.times.clone(),
            Quantity::LastMoney => money.clone(),
            Quantity::DistinctAmounts => {
                let identity = |(&transfer, &slot): (_, &u32)| {
                    let amount = around.ledger.written_amount(transfer).unwrap_or(0.0);
                    XxHash3_64::oneshot_with_seed(slot.into(), &amount.to_le_bytes())
                };
                let identities: Vec<u64> = feed.transfers.iter().zip(around.slots).map(identity).collect();
                identities.into_iter().map(|identity| self.amounts_seen.insert(identity).into()).collect()
            }
            Quantity::Distinct { keys, window } => {
                let recurrence = around.keys[keys].recurrence.as_ref();
                let counts = |(row, &transfer)| {
                    recurrence.is_some_and(|own| {
                        if feed.lag == Window::All {
                            own.opens(row, window)
                        } else {
                            own.closes(transfer, window)
                        }
                    })
                };
                feed.transfers.iter().enumerate().map(counts).map(f64::from).collect()
            }
            Quantity::Labels => changes().map(|change| gain(change, Label::is_known)).collect(),
            Quantity::Frauds => changes().map(|change| gain(change, Label::is_fraud)).collect(),
            Quantity::HonestMoney => changes()
                .zip(money)
                .map(|(change, money)| known(money) * gain(change, |label| label == Label::HONEST))
                .collect(),
            Quantity::FraudMoney => changes()
                .zip(money)
                .map(|(change, money)| known(money) * gain(change, Label::is_fraud))
                .collect(),
            Quantity::LastLabel => changes()
                .map(|change| if change.after.is_known() { change.after.is_fraud().into() } else { f64::NAN })
                .collect(),
            Quantity::FraudRun => changes().map(|change| change.after.is_fraud().into()).collect(),
            Quantity::FraudRunStart => time_if(|change| change.after.is_fraud(), f64::NAN),
            Quantity::LastFraud => {
                time_if(|change| change.after.is_fraud() || change.before.is_fraud(), SKIP)
            }
            Quantity::LastHonest => time_if(|change| change.after == Label::HONEST, SKIP),
        };
        if let Series::With(_) | Series::Without(_) = self.series {
            let wanted = matches!(self.series, Series::With(_));
            inputs
                .iter_mut()
                .zip(marks)
                .for_each(|(input, mark)| *input = if (mark > 0.0) == wanted { *input } else { SKIP });
        }
        inputs
    }
}
