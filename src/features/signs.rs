//! The signs of fraud that need no labels: features of which a rare value is suspect, on one side only.

use serde::{Deserialize, Serialize};

use super::history::Orientation::Same;
use super::history::{HistoryFeature, Statistic, TransferFeature, Window};
use super::{Feature, FeatureSpec};
use crate::data::{Entity, Ledger};

/// What a sign says. Several kinds of entity often say the same, so a fact counts once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    BusyHour,
    BusyDay,
    /// Many customers have used one entity.
    Shared,
    /// One customer has used many entities.
    Spread,
    /// The customer has seldom used this entity.
    Unfamiliar,
    Large,
    Young,
    /// Two columns differ that mostly agree.
    Mismatch,
}

impl Fact {
    /// Whether one entity is enough to show it. Otherwise it counts as much as it shows on average.
    pub fn needs_only_one(self) -> bool {
        matches!(self, Self::BusyDay | Self::Shared | Self::Young | Self::Mismatch)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sign {
    pub fact: Fact,
    /// Its place among the spec's features.
    pub column: usize,
    /// For a count in a window, the place of the same count over all time.
    all_time: Option<usize>,
}

impl Sign {
    /// Higher is more suspect. NaN where the row says nothing.
    #[inline]
    pub fn value(&self, row: &[f32]) -> f32 {
        let own = row[self.column];
        match (self.all_time, self.fact) {
            // An address that is always busy has only a small share of its rows in the window.
            (Some(all_time), _) => own * own / (row[all_time] + 1.0),
            (None, Fact::Unfamiliar | Fact::Young) => -own,
            (None, _) => own,
        }
    }
}

/// Gives the spec the signs of these entities, and any features that they need. `own` are signs among its columns.
pub fn add(
    spec: &mut FeatureSpec,
    ledger: &Ledger,
    customer: &Entity,
    others: &[Entity],
    own: Vec<(Fact, Feature)>,
) {
    let history = |key: &Entity, statistic: Statistic, window: Window| {
        Feature::Transfer(TransferFeature::History(HistoryFeature::plain(
            key.clone(),
            Same,
            statistic,
            window,
        )))
    };
    let mut wanted = Vec::from_iter(own.into_iter().map(|(fact, feature)| (fact, feature, None)));
    wanted.push((Fact::Large, Feature::Transfer(TransferFeature::Amount), None));
    for entity in others.iter().chain([customer]) {
        for (fact, window) in [(Fact::BusyHour, Window::Hour), (Fact::BusyDay, Window::Day)] {
            let [recent, all] = [window, Window::All].map(|window| history(entity, Statistic::Count, window));
            wanted.push((fact, recent, Some(all)));
        }
        if !entity.is_within(customer) {
            wanted.push((
                Fact::Shared,
                history(entity, Statistic::Distinct(customer.clone()), Window::All),
                None,
            ));
        }
        if !customer.is_within(entity) {
            wanted.push((
                Fact::Spread,
                history(customer, Statistic::Distinct(entity.clone()), Window::Week),
                None,
            ));
            wanted.push((
                Fact::Unfamiliar,
                history(customer, Statistic::ShareOf(entity.clone()), Window::All),
                None,
            ));
        }
    }
    wanted.retain(|(_, feature, _)| !matches!(feature, Feature::Transfer(feature) if !feature.fits(ledger)));
    wanted.sort_by_key(|(fact, ..)| *fact);

    let FeatureSpec { features, signs, .. } = spec;
    let mut place_of = |feature: Feature| {
        features.iter().position(|own| own.name() == feature.name()).unwrap_or_else(|| {
            features.push(feature);
            features.len() - 1
        })
    };
    for (fact, feature, all_time) in wanted {
        signs.push(Sign { fact, column: place_of(feature), all_time: all_time.map(&mut place_of) });
    }
}
