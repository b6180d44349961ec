//! Which features a transfer gets. `docs/time.md` and `docs/entities.md` list them.

use super::Orientation::{self, Same, Swapped};
use super::Series::{Amounts, Marks, With, Without};
use super::Statistic::{self, *};
use super::Window::{self, All, Day, Hour, Month, Week};
use super::{HistoryFeature, Mark, Series, TransferFeature};
use crate::data::{Entity, Part};

#[derive(Default)]
struct FeatureList(Vec<TransferFeature>);

impl FeatureList {
    /// Each of the statistics in each of the windows.
    fn add(
        &mut self,
        key: &Entity,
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
                    series: series.clone(),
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
    let all = |key: Entity, orientation, statistic| {
        TransferFeature::History(HistoryFeature::plain(key, orientation, statistic, All))
    };
    vec![
        TransferFeature::Amount,
        TransferFeature::AmountIsRound,
        all(Entity::sender(), Same, AmountToMean),
        all(Entity::receiver(), Same, AmountToMean),
        all(Entity::receiver(), Swapped, AmountToLast),
        TransferFeature::SenderNetFlow,
        all(Entity::sender(), Same, SinceLast),
        all(Entity::receiver(), Swapped, SinceLast),
        all(Entity::receiver(), Same, SinceLast),
        TransferFeature::HourOfDay,
        TransferFeature::SelfTransfer,
        all(Entity::pair(), Same, Count),
        all(Entity::pair(), Swapped, Count),
        all(Entity::sender(), Same, Count),
        all(Entity::receiver(), Swapped, Count),
        all(Entity::sender(), Same, Counterparties),
        all(Entity::receiver(), Swapped, Counterparties),
        all(Entity::receiver(), Same, Count),
        all(Entity::sender(), Swapped, Count),
        all(Entity::receiver(), Same, Counterparties),
        all(Entity::sender(), Swapped, Counterparties),
    ]
}

/// Those that every new model of transfers learns from. Each needs only the earlier rows
/// of one key. Counts over all time are left out: they grow as the ledger does, past all that training saw.
pub fn of_parties() -> Vec<TransferFeature> {
    let (sender, receiver, pair) = (&Entity::sender(), &Entity::receiver(), &Entity::pair());
    use TransferFeature::{Amount, AmountIsRound, DayOfWeek, HourOfDay, SelfTransfer};
    let mut list = FeatureList(vec![Amount, AmountIsRound, HourOfDay, DayOfWeek, SelfTransfer]);
    for party in [sender, receiver] {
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
    list.add(sender, Same, Amounts, &[AmountToLast, DistinctAmounts], &[All]);
    list.add(sender, Same, Marks(Mark::Unusual), &[Total], &[Day, Week, Month]);
    list.add(sender, Same, Marks(Mark::Unusual), &[RecentMean], &[All]);
    list.add(sender, Same, With(Mark::Unusual), &[KnownFrauds], &[Week, Month]);
    list.add(sender, Same, Marks(Mark::ZeroAmount), &[Mean], &[All]);
    list.add(sender, Same, Marks(Mark::LogAmount), &[Spread], &[All]);
    list.add(receiver, Swapped, Amounts, &[AmountToLast], &[All]);
    list.add(receiver, Swapped, Amounts, &[Counterparties, Total], &[Week]);
    for series in [With(Mark::NewPair), Without(Mark::NewPair)] {
        list.add(receiver, Same, series, &[FraudShare], &[All]);
    }
    list.add(pair, Same, Amounts, &[Count], &[Day, Week]);
    list.add(pair, Same, Amounts, &[SinceLast, SinceFirst, AmountDeviation, FraudShare], &[All]);
    list.add(pair, Swapped, Amounts, &[Count, SinceLast, LastLabel], &[All]);
    list.0
}

/// For a kind with few values, such as a channel. Each value is so common that only the customer's use of it tells.
pub fn of_category(category: &Entity, customer: Option<&Entity>) -> Vec<TransferFeature> {
    let mut list = FeatureList::default();
    list.add(category, Same, Amounts, &[AmountDeviation, FraudShare], &[All]);
    if let Some(customer) = customer.filter(|customer| !customer.is_within(category)) {
        let both = &customer.with(category);
        list.add(both, Same, Amounts, &[Count], &[Day, Week]);
        list.add(both, Same, Amounts, &[SinceLast, AmountDeviation, FraudShare], &[All]);
        list.add(customer, Same, Amounts, &[Distinct(category.clone())], &[Week]);
    }
    list.0
}

/// The history of a card, a device or any other entity.
pub fn of_entity(entity: &Entity) -> Vec<TransferFeature> {
    let mut list = FeatureList::default();
    list.add(entity, Same, Amounts, &[Count], &[Hour, Day, Week]);
    list.add(entity, Same, Amounts, &[SinceFirst, SinceLast, AmountToMean, KnownFrauds, FraudShare], &[All]);
    list.add(&entity.with(&Part::Amount.into()), Same, Amounts, &[Count], &[All]);
    list.0
}

pub fn of_declines(entity: &Entity) -> Vec<TransferFeature> {
    let mut list = FeatureList::default();
    list.add(entity, Same, Marks(Mark::Declined), &[Total], &[Hour, Week]);
    list.0
}

/// How many of each kind the other has met, and whether these two have met before.
pub fn of_customer_with(customer: &Entity, entity: &Entity) -> Vec<TransferFeature> {
    let mut list = FeatureList::default();
    for (own, other) in [(entity, customer), (customer, entity)] {
        if !own.is_within(other) {
            list.add(own, Same, Amounts, &[Distinct(other.clone())], &[All, Week]);
            list.add(own, Same, Amounts, &[ShareOf(other.clone())], &[All]);
        }
    }
    if !customer.is_within(entity) && !entity.is_within(customer) {
        list.add(&customer.with(entity), Same, Amounts, &[SinceFirst], &[All]);
    }
    list.0
}

/// A column of numbers against the entity's own mean.
pub fn of_column(entity: &Entity, column: &str) -> TransferFeature {
    let plain = HistoryFeature::plain(entity.clone(), Same, AboveMean, All);
    TransferFeature::History(HistoryFeature { series: Series::Column(column.to_owned()), ..plain })
}

/// The known fraud of the parties' earlier counterparties.
pub fn of_risks() -> Vec<TransferFeature> {
    let mut list = FeatureList::default();
    for orientation in [Same, Swapped] {
        list.add(&Entity::sender(), orientation, Marks(Mark::ReceiverRisk), &[Mean], &[Week, All]);
        list.add(&Entity::receiver(), orientation, Marks(Mark::SenderRisk), &[Mean], &[Week, All]);
    }
    list.0
}

/// Those that also depend on the history of the receiver's earlier senders. `trees` does without them.
pub fn of_counterparties() -> Vec<TransferFeature> {
    let receiver = &Entity::receiver();
    let mut list = FeatureList::default();
    // A fraud that an unusual amount explains says more about its sender than about its receiver.
    list.add(receiver, Same, Without(Mark::Unusual), &[KnownFrauds, FraudShare], &[Week, Month]);
    list.add(receiver, Same, Without(Mark::Unusual), &[FraudRun, FraudRunAge], &[All]);
    for series in [With(Mark::NewSender), Without(Mark::NewSender)] {
        list.add(receiver, Same, series, &[FraudShare], &[All]);
    }
    list.0
}
