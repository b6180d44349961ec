//! How each feature is made from the lanes' totals, for a whole block at a time.

use super::feature::{HistoryFeature, Orientation, Series, Statistic, TransferFeature, Window};
use super::lane::Quantity;
use crate::data::{DAY, Entity, Ledger, TransferId};
use crate::features::is_round;

/// A block's transfers, with their own values.
pub struct TransferBlock<'a> {
    pub ledger: &'a Ledger,
    pub transfers: Vec<TransferId>,
    pub times: Vec<f64>,
    pub amounts: Vec<f64>,
}

/// Where a formula gets its totals. A new fold runs each formula on an empty block, to record which lanes it needs.
/// Later calls must ask for them in the same order.
pub trait LaneSource {
    /// What each transfer has read in the feature's history, within a window.
    fn within(&mut self, feature: &HistoryFeature, quantity: Quantity, window: Window) -> Vec<f64>;

    /// The place of these keys, whose recurrence is wanted.
    fn recurring(&mut self, key: Entity) -> usize;
}

impl Series {
    /// The transfers' numbers, if it is a column's.
    pub(super) fn numbers(&self, ledger: &Ledger, transfers: &[TransferId]) -> Option<Vec<f64>> {
        let Self::Column(column) = self else { return None };
        let values = ledger.given_numbers(column)?;
        Some(transfers.iter().map(|transfer| values[transfer.index()].into()).collect())
    }
}

fn combined(mut first: Vec<f64>, second: &[f64], combine: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    first.iter_mut().zip(second).for_each(|(first, &second)| *first = combine(*first, second));
    first
}

fn ratio(above: Vec<f64>, below: &[f64]) -> Vec<f64> {
    combined(above, below, |above, below| above / below)
}

pub fn of_transfers(
    feature: &TransferFeature,
    block: &TransferBlock,
    lanes: &mut impl LaneSource,
) -> Vec<f64> {
    let ledger = block.ledger;
    let each = |holds: &dyn Fn(TransferId) -> bool| {
        block.transfers.iter().map(|&transfer| holds(transfer).into()).collect()
    };
    // In whole numbers, since a float's remainder is slow.
    let cycle = |unit: f64, offset: i64, length: i64| {
        let place = |time: &f64| {
            if time.is_nan() {
                *time
            } else {
                ((time / unit).floor() as i64 + offset).rem_euclid(length) as f64
            }
        };
        block.times.iter().map(place).collect()
    };
    match feature {
        TransferFeature::History(feature) => of_history(feature, block, lanes),
        TransferFeature::SenderNetFlow => {
            let mut total = |key, orientation| {
                of_history(
                    &HistoryFeature::plain(key, orientation, Statistic::Total, Window::All),
                    block,
                    lanes,
                )
            };
            combined(
                total(Entity::receiver(), Orientation::Swapped),
                &total(Entity::sender(), Orientation::Same),
                |received, sent| received - sent,
            )
        }
        TransferFeature::Amount => block.amounts.clone(),
        TransferFeature::AmountIsRound => {
            each(&|transfer| ledger.written_amount(transfer).is_some_and(is_round))
        }
        TransferFeature::Cents => {
            let cents = |amount: f64| (amount.abs().fract() * 1000.0).round() / 10.0;
            block
                .transfers
                .iter()
                .map(|&transfer| ledger.written_amount(transfer).map_or(f64::NAN, cents))
                .collect()
        }
        TransferFeature::HourOfDay => cycle(3600.0, 0, 24),
        // Monday is 0, and 1970 began on a Thursday.
        TransferFeature::DayOfWeek => cycle(DAY, 3, 7),
        TransferFeature::SelfTransfer => {
            each(&|transfer| ledger.senders[transfer.index()] == ledger.receivers[transfer.index()])
        }
    }
}

pub fn of_history(feature: &HistoryFeature, block: &TransferBlock, lanes: &mut impl LaneSource) -> Vec<f64> {
    let mut reader = HistoryReader { feature, lanes };
    let amounts = || block.amounts.clone();
    let clock = block.ledger.clock();
    let since = |then: Vec<f64>| combined(then, &block.times, |then, now| clock.duration(now - then));
    match &feature.statistic {
        Statistic::Count => reader.sum(Quantity::Rows),
        Statistic::Total => reader.sum(Quantity::Money),
        Statistic::Mean => reader.mean(),
        Statistic::RecentMean => reader.latest(Quantity::RecentMean),
        Statistic::Spread => reader.spread(),
        Statistic::AmountToMean => ratio(
            combined(reader.sum(Quantity::RowsWithMoney), &block.amounts, |rows, amount| amount * rows),
            &reader.sum(Quantity::Money),
        ),
        Statistic::AmountDeviation => {
            let means = reader.mean();
            // The addition keeps a key whose amounts were all alike from giving infinities.
            let scales = combined(reader.spread(), &means, |spread, mean| spread + 0.02 * mean.abs());
            ratio(combined(means, &block.amounts, |mean, amount| amount - mean), &scales)
        }
        Statistic::AmountToLast => ratio(amounts(), &reader.latest(Quantity::LastMoney)),
        Statistic::AmountToHonestMean => {
            let honest = combined(
                reader.count(Quantity::Labels),
                &reader.count(Quantity::Frauds),
                |labels, frauds| labels - frauds,
            );
            let honest_means = ratio(reader.latest(Quantity::HonestMoney), &honest);
            // Until there is an honest label, all rows stand in for the honest ones.
            let either = |((honest, honest_mean), mean): ((f64, f64), f64)| {
                if honest == 0.0 { mean } else { honest_mean }
            };
            ratio(
                amounts(),
                &Vec::from_iter(honest.into_iter().zip(honest_means).zip(reader.mean()).map(either)),
            )
        }
        Statistic::AmountToFraudMean => {
            ratio(amounts(), &ratio(reader.latest(Quantity::FraudMoney), &reader.count(Quantity::Frauds)))
        }
        Statistic::DistinctAmounts => {
            ratio(reader.latest(Quantity::DistinctAmounts), &reader.latest(Quantity::Rows))
        }
        Statistic::Counterparties => reader.distinct(Entity::pair()),
        Statistic::Distinct(entity) => reader.distinct(feature.key.with(entity)),
        Statistic::ShareOf(entity) => {
            let both = &HistoryFeature { key: feature.key.with(entity), ..feature.clone() };
            let together = HistoryReader { feature: both, lanes: &mut *reader.lanes }.sum(Quantity::Rows);
            // Half a row on each side keeps a first row apart from a stranger's among many.
            combined(together, &reader.sum(Quantity::Rows), |together, all| (together + 0.5) / (all + 1.0))
        }
        Statistic::AboveMean => {
            let own = feature.series.numbers(block.ledger, &block.transfers);
            combined(own.unwrap_or_else(amounts), &reader.mean(), |own, mean| own - mean)
        }
        Statistic::SinceLast => since(reader.latest(Quantity::LastTime)),
        Statistic::SinceFirst => since(reader.latest(Quantity::FirstTime)),
        Statistic::KnownLabels => reader.count(Quantity::Labels),
        Statistic::KnownFrauds => reader.count(Quantity::Frauds),
        Statistic::FraudShare => ratio(reader.count(Quantity::Frauds), &reader.count(Quantity::Labels)),
        Statistic::LastLabel => reader.latest(Quantity::LastLabel),
        Statistic::FraudRun => reader.latest(Quantity::FraudRun),
        Statistic::FraudRunAge => since(reader.latest(Quantity::FraudRunStart)),
        Statistic::SinceKnownFraud => since(reader.latest(Quantity::LastFraud)),
        Statistic::SinceKnownHonest => since(reader.latest(Quantity::LastHonest)),
    }
}

struct HistoryReader<'a, L> {
    feature: &'a HistoryFeature,
    lanes: &'a mut L,
}

impl<L: LaneSource> HistoryReader<'_, L> {
    fn sum(&mut self, quantity: Quantity) -> Vec<f64> {
        self.lanes.within(self.feature, quantity, self.feature.window)
    }

    /// Of a quantity that has no windows.
    fn latest(&mut self, quantity: Quantity) -> Vec<f64> {
        self.lanes.within(self.feature, quantity, Window::All)
    }

    /// Of labels. In a window, a correction can outlast the label that it corrects.
    fn count(&mut self, quantity: Quantity) -> Vec<f64> {
        self.sum(quantity).into_iter().map(|count| if count > 0.0 { count } else { 0.0 }).collect()
    }

    fn mean(&mut self) -> Vec<f64> {
        ratio(self.sum(Quantity::Money), &self.sum(Quantity::RowsWithMoney))
    }

    fn spread(&mut self) -> Vec<f64> {
        let squares = ratio(self.sum(Quantity::Squares), &self.sum(Quantity::RowsWithMoney));
        combined(squares, &self.mean(), |square, mean| (square - mean * mean).abs().sqrt())
    }

    fn distinct(&mut self, key: Entity) -> Vec<f64> {
        let keys = self.lanes.recurring(key);
        self.sum(Quantity::Distinct { keys, window: self.feature.window })
    }
}
