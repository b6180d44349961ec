//! Which features a transfer gets. `docs/models.md` lists them.

use super::Orientation::{self, Same, Swapped};
use super::Series::{Amounts, Marks, With, Without};
use super::Statistic::{self, *};
use super::Window::{self, All, Day, Hour, Month, Week};
use super::{HistoryFeature, Key, Mark, Series, TransferFeature};

#[derive(Default)]
struct FeatureList(Vec<TransferFeature>);

impl FeatureList {
    /// Each of the statistics in each of the windows.
    fn add(
        &mut self,
        key: &Key,
        orientation: Orientation,
        series: Series,
        statistics: &[Statistic],
        windows: &[Window],
    ) {
        for statistic in statistics {
            for &window in windows {
                let feature = HistoryFeature {
                    key: key.clone(),
                    orientation,
                    series,
                    statistic: statistic.clone(),
                    window,
                };
                self.0.push(TransferFeature::History(feature));
            }
        }
    }
}

/// Those that are shown beside every transfer. They need no labels.
pub fn overview() -> Vec<TransferFeature> {
    let all = |key: Key, orientation, statistic| {
        TransferFeature::History(HistoryFeature::plain(key, orientation, statistic, All))
    };
    vec![
        TransferFeature::Amount,
        TransferFeature::AmountIsRound,
        all(Key::Sender, Same, AmountToMean),
        all(Key::Receiver, Same, AmountToMean),
        all(Key::Receiver, Swapped, AmountToLast),
        TransferFeature::SenderNetFlow,
        all(Key::Sender, Same, SinceLast),
        all(Key::Receiver, Swapped, SinceLast),
        all(Key::Receiver, Same, SinceLast),
        TransferFeature::HourOfDay,
        TransferFeature::SelfTransfer,
        all(Key::Pair, Same, Count),
        all(Key::Pair, Swapped, Count),
        all(Key::Sender, Same, Count),
        all(Key::Receiver, Swapped, Count),
        all(Key::Sender, Same, Counterparties),
        all(Key::Receiver, Swapped, Counterparties),
        all(Key::Receiver, Same, Count),
        all(Key::Sender, Swapped, Count),
        all(Key::Receiver, Same, Counterparties),
        all(Key::Sender, Swapped, Counterparties),
    ]
}

/// Those that every new model learns from, where these columns are categories. Each needs only the earlier rows
/// of one key. Counts over all time are left out: they grow as the ledger does, past all that training saw.
pub fn of_parties(categories: &[String]) -> Vec<TransferFeature> {
    use TransferFeature::{Amount, AmountIsRound, DayOfWeek, HourOfDay, SelfTransfer};
    let mut list = FeatureList(vec![Amount, AmountIsRound, HourOfDay, DayOfWeek, SelfTransfer]);
    for party in [&Key::Sender, &Key::Receiver] {
        list.add(party, Same, Amounts, &[Count], &[Hour]);
        list.add(party, Same, Amounts, &[Count, Counterparties, Mean], &[Day, Week, Month]);
        list.add(party, Same, Amounts, &[AmountToMean], &[Month]);
        list.add(
            party,
            Same,
            Amounts,
            &[SinceLast, AmountDeviation, AmountToHonestMean, AmountToFraudMean],
            &[All],
        );
        list.add(party, Same, Amounts, &[KnownFrauds, FraudShare], &[Week, Month, All]);
        list.add(
            party,
            Same,
            Amounts,
            &[LastLabel, FraudRun, FraudRunAge, SinceKnownFraud, SinceKnownHonest],
            &[All],
        );
        list.add(party, Swapped, Amounts, &[Count], &[Day, Week, Month]);
        list.add(party, Swapped, Amounts, &[KnownFrauds, FraudShare], &[Month, All]);
        list.add(party, Swapped, Amounts, &[SinceLast, LastLabel, SinceKnownFraud, SinceKnownHonest], &[All]);
        for orientation in [Same, Swapped] {
            list.add(party, orientation, Marks(Mark::Reply), &[Mean], &[Week, All]);
            list.add(party, orientation, Without(Mark::Reply), &[FraudShare], &[All]);
        }
    }
    list.add(&Key::Sender, Same, Amounts, &[AmountToLast, DistinctAmounts], &[All]);
    list.add(&Key::Sender, Same, Marks(Mark::Unusual), &[Total], &[Day, Week, Month]);
    list.add(&Key::Sender, Same, Marks(Mark::Unusual), &[RecentMean], &[All]);
    list.add(&Key::Sender, Same, With(Mark::Unusual), &[KnownFrauds], &[Week, Month]);
    list.add(&Key::Sender, Same, Marks(Mark::ZeroAmount), &[Mean], &[All]);
    list.add(&Key::Sender, Same, Marks(Mark::LogAmount), &[Spread], &[All]);
    list.add(&Key::Receiver, Swapped, Amounts, &[AmountToLast], &[All]);
    list.add(&Key::Receiver, Swapped, Amounts, &[Counterparties, Total], &[Week]);
    for series in [With(Mark::NewPair), Without(Mark::NewPair)] {
        list.add(&Key::Receiver, Same, series, &[FraudShare], &[All]);
    }
    list.add(&Key::Pair, Same, Amounts, &[Count], &[Day, Week]);
    list.add(&Key::Pair, Same, Amounts, &[SinceLast, SinceFirst, AmountDeviation, FraudShare], &[All]);
    list.add(&Key::Pair, Swapped, Amounts, &[Count, SinceLast, LastLabel], &[All]);
    for column in categories {
        let with_sender = Key::SenderAndCategory(column.clone());
        list.add(&Key::Category(column.clone()), Same, Amounts, &[AmountDeviation, FraudShare], &[All]);
        list.add(&with_sender, Same, Amounts, &[Count], &[Day, Week]);
        list.add(&with_sender, Same, Amounts, &[SinceLast, AmountDeviation, FraudShare], &[All]);
        list.add(&Key::Sender, Same, Amounts, &[Values(column.clone())], &[Week]);
    }
    list.0
}

/// Those that also depend on the history of the parties' earlier counterparties. `trees` does without them.
pub fn of_counterparties() -> Vec<TransferFeature> {
    let mut list = FeatureList::default();
    for orientation in [Same, Swapped] {
        list.add(&Key::Sender, orientation, Marks(Mark::ReceiverRisk), &[Mean], &[Week, All]);
        list.add(&Key::Receiver, orientation, Marks(Mark::SenderRisk), &[Mean], &[Week, All]);
    }
    // A fraud that an unusual amount explains says more about its sender than about its receiver.
    list.add(&Key::Receiver, Same, Without(Mark::Unusual), &[KnownFrauds, FraudShare], &[Week, Month]);
    list.add(&Key::Receiver, Same, Without(Mark::Unusual), &[FraudRun, FraudRunAge], &[All]);
    for series in [With(Mark::NewSender), Without(Mark::NewSender)] {
        list.add(&Key::Receiver, Same, series, &[FraudShare], &[All]);
    }
    list.0
}
