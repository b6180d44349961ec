//! Verdicts on entities. From its time on, each counts as one more known label in its entity's history.
//!
//! It is added to what a transfer reads from the lanes, and never enters them. So the fold's state does not depend on
//! it, and it reaches no other entity's features.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::feature::{HistoryFeature, Orientation, Series, Statistic, Window};
use super::formula::LaneSource;
use super::lane::Quantity;
use crate::data::{Entity, EntityLabel, Label, Ledger, Part, TransferId};

impl HistoryFeature {
    /// The kind of entity whose verdicts it counts, if any. A party's says on which side of the transfer that stands.
    pub fn judged_kind(&self) -> Option<Entity> {
        // A verdict has neither an amount nor a mark.
        let counts_verdicts = self.statistic.reads_labels()
            && !matches!(self.statistic, Statistic::AmountToHonestMean | Statistic::AmountToFraudMean)
            && matches!(self.series, Series::Amounts | Series::Without(_));
        match (&self.key.0[..], self.orientation) {
            _ if !counts_verdicts => None,
            (_, Orientation::Same) => Some(self.key.clone()),
            ([Part::Sender], Orientation::Swapped) => Some(Entity::receiver()),
            ([Part::Receiver], Orientation::Swapped) => Some(Entity::sender()),
            (_, Orientation::Swapped) => None,
        }
    }
}

/// The verdicts, by kind and value.
pub struct JudgedEntities<'a> {
    by_kind: BTreeMap<Entity, HashMap<&'a str, Vec<&'a EntityLabel>>>,
    earliest: f64,
}

/// For each kind with a verdict, the one that stood on each of some transfers' entities when it was made.
#[derive(Default)]
pub struct StandingLabels<'a>(BTreeMap<&'a Entity, Vec<Option<&'a EntityLabel>>>);

impl<'a> JudgedEntities<'a> {
    pub fn new(labels: &'a [EntityLabel]) -> Self {
        let mut by_kind: BTreeMap<Entity, HashMap<&str, Vec<&EntityLabel>>> = BTreeMap::new();
        for label in labels {
            let kind = &label.entity.kind;
            for kind in [kind.clone()].into_iter().chain(kind.is_party().then(Entity::receiver)) {
                by_kind.entry(kind).or_default().entry(&label.entity.value).or_default().push(label);
            }
        }
        Self { by_kind, earliest: labels.iter().map(|label| label.time).fold(f64::INFINITY, f64::min) }
    }

    pub fn on(&self, ledger: &Ledger, transfers: &[TransferId]) -> StandingLabels<'_> {
        let mut standing = BTreeMap::new();
        for (kind, by_value) in &self.by_kind {
            let Some(cells) = kind.cells(ledger) else { continue };
            let on_transfer = |&transfer: &TransferId| {
                let time = Some(ledger.moment(transfer)).filter(|&time| time >= self.earliest)?;
                let given = by_value.get(cells.value(transfer)?.as_str())?;
                given.iter().copied().rfind(|own| own.time <= time).filter(|own| own.label.is_known())
            };
            standing.insert(kind, transfers.iter().map(on_transfer).collect());
        }
        StandingLabels(standing)
    }
}

/// Gives a formula the lanes' values with the verdicts added.
pub struct WithEntityLabels<'a, Lanes> {
    pub lanes: Lanes,
    pub standing: &'a StandingLabels<'a>,
    /// Those of the transfers that read. They are the last of those that `standing` is about.
    pub times: &'a [f64],
    pub day: f64,
}

impl<Lanes: LaneSource> LaneSource for WithEntityLabels<'_, Lanes> {
    fn within(&mut self, feature: &HistoryFeature, quantity: Quantity, window: Window) -> Vec<f64> {
        let mut values = self.lanes.within(feature, quantity, window);
        if self.standing.0.is_empty() {
            return values;
        }
        let Some(standing) = feature.judged_kind().and_then(|kind| self.standing.0.get(&kind)) else {
            return values;
        };
        let length = window.length(self.day).unwrap_or(f64::INFINITY);
        for ((value, time), verdict) in values.iter_mut().zip(self.times).rev().zip(standing.iter().rev()) {
            if let Some(verdict) = verdict.filter(|verdict| verdict.time > time - length) {
                *value = with_verdict(*value, quantity, verdict);
            }
        }
        values
    }

    fn recurring(&mut self, key: Entity) -> usize {
        self.lanes.recurring(key)
    }
}

/// A verdict of honesty takes no known fraud away. `min` and `max` pass over the NaN of a history without labels.
fn with_verdict(value: f64, quantity: Quantity, verdict: &EntityLabel) -> f64 {
    match (quantity, verdict.label) {
        (Quantity::Labels, _) | (Quantity::Frauds | Quantity::FraudRun, Label::FRAUD) => value + 1.0,
        (Quantity::LastLabel, label) => value.max(label.is_fraud().into()),
        (Quantity::FraudRunStart, Label::FRAUD) => value.min(verdict.time),
        (Quantity::LastFraud, Label::FRAUD) | (Quantity::LastHonest, Label::HONEST) => {
            value.max(verdict.time)
        }
        _ => value,
    }
}
