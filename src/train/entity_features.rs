//! The features that a ledger's entities could give a model, in groups that are kept or left out together.

use super::customer_search::{self, FoundKey};
use super::row_features::RowFeatures;
use super::selection::FeatureGroup;
use crate::data::{Clock, DAY, Entity, Ledger, Part, TransferId};
use crate::features::Feature;
use crate::features::entities::{self, NamedEntity};
use crate::features::history::{TransferFeature, catalogue};
use crate::graph::Node;

/// The most kinds whose features are tried, of categories and of others.
const MOST_TRIED_KINDS: usize = 12;
/// Where declined transfers hold this share of the fraud, their status was probably set because of it.
const MOST_DECLINED_FRAUD: f64 = 0.2;

const MOST_LINKING: usize = 6;
/// Where each entity of a kind stands in more of the judged rows than this, those are the rows of strangers.
const MOST_ROWS_OF_A_CUSTOMER: f64 = 20.0;

pub struct Entities {
    /// Without the parties, and with the combinations that the search has found.
    kinds: Vec<NamedEntity>,
    /// What the other kinds are set against.
    customer: Option<Entity>,
    found: Vec<FoundKey>,
    counts_declines: bool,
}

impl Entities {
    pub fn find(rows: &RowFeatures) -> Self {
        let RowFeatures { ledger, split, mapping, is_sound, .. } = *rows;
        let mut kinds = entities::named(ledger, mapping, rows.end);
        kinds.retain(|kind| kind.entity.columns().all(is_sound));
        let mut kinds = most_promising(kinds, rows);
        let sender = rows.has_many(&ledger.senders).then(Entity::sender);

        let found = search(rows, kinds.iter().map(|kind| &kind.entity).chain(&sender));
        for key in &found {
            if Some(&key.entity) != sender.as_ref() && kinds.iter().all(|kind| kind.entity != key.entity) {
                kinds.extend(NamedEntity::count(ledger, key.entity.clone(), rows.end));
            }
        }
        let best = found.last().map(|key| key.entity.clone());
        let best = best.filter(|best| sender.as_ref().is_none_or(|sender| best.is_within(sender)));
        let finest = kinds.iter().filter(|kind| !kind.is_category()).max_by_key(|kind| kind.values);
        let customer = best.or(sender).or(finest.map(|kind| kind.entity.clone()));

        let is_declined_fraud =
            |&&node: &&Node| split.is_fraud(node) && ledger.has_failed(TransferId::of_node(node));
        let declined_frauds = split.train.iter().filter(is_declined_fraud).count();
        let counts_declines = ledger.failed.first().is_some_and(|first| first.index() < rows.end)
            && declined_frauds as f64 <= MOST_DECLINED_FRAUD * split.frauds_among(&split.train) as f64;
        Self { kinds, customer, found, counts_declines }
    }

    /// Whether a column is a kind of entity, and no category.
    pub fn names_things(&self, column: &str) -> bool {
        self.kinds
            .iter()
            .any(|kind| !kind.is_category() && kind.entity == Part::Column(column.to_owned()).into())
    }

    /// The customer, and the other kinds that are no categories.
    pub fn customer_and_others(&self) -> Option<(&Entity, Vec<Entity>)> {
        let customer = self.customer.as_ref()?;
        let others = self.kinds.iter().filter(|kind| !kind.is_category() && kind.entity != *customer);
        Some((customer, others.map(|kind| kind.entity.clone()).collect()))
    }

    /// Those of the kinds that are shared by few enough to link transfers, the finest first. Of the keys that
    /// the search has found, the best stands for the others.
    pub fn linking(&self, kinds: &[Entity]) -> Vec<Entity> {
        let steps = &self.found[..self.found.len().saturating_sub(1)];
        let is_step = |kind: &NamedEntity| {
            kind.entity.0.len() > 1 && steps.iter().any(|step| step.entity == kind.entity)
        };
        let links = |kind: &&NamedEntity| {
            kind.rows_per_value <= MOST_ROWS_OF_A_CUSTOMER && kinds.contains(&kind.entity) && !is_step(kind)
        };
        let mut linking = Vec::from_iter(self.kinds.iter().filter(links));
        linking.sort_by(|a, b| a.rows_per_value.total_cmp(&b.rows_per_value));
        linking.into_iter().take(MOST_LINKING).map(|kind| kind.entity.clone()).collect()
    }

    /// What the search has found, if anything.
    pub fn notice(&self) -> Option<String> {
        let [single, .., best] = &self.found[..] else { return None };
        Some(format!(
            "{} seems to identify a customer: on the training rows, its earlier labels predict later ones by {:.0} nats, against {:.0} for {} alone",
            best.entity, best.gain, single.gain, single.entity
        ))
    }

    /// `columns` are those of numbers that are to be set against the customer's own mean.
    pub fn groups(&self, columns: &[String]) -> Vec<FeatureGroup> {
        let group = |entity: &Entity, is_wanted: bool, features: Vec<TransferFeature>| FeatureGroup {
            entity: Some(entity.clone()),
            is_wanted,
            features: features.into_iter().map(Feature::Transfer).collect(),
        };
        let mut groups = Vec::new();
        if self.counts_declines {
            groups.push(group(&Entity::sender(), true, catalogue::of_declines(&Entity::sender())));
        }
        for kind in &self.kinds {
            let NamedEntity { entity, is_wanted, .. } = kind;
            if kind.is_category() {
                groups.push(group(
                    entity,
                    *is_wanted,
                    catalogue::of_category(entity, self.customer.as_ref()),
                ));
                continue;
            }
            let mut own = catalogue::of_entity(entity);
            if self.counts_declines {
                own.extend(catalogue::of_declines(entity));
            }
            groups.push(group(entity, *is_wanted, own));
            if let Some(customer) = self.customer.as_ref().filter(|customer| *customer != entity) {
                groups.push(group(entity, *is_wanted, catalogue::of_customer_with(customer, entity)));
            }
        }
        if let Some(entity) = &self.customer {
            let free = columns.iter().filter(|column| !entity.0.contains(&Part::Column((*column).clone())));
            groups.push(group(
                entity,
                false,
                free.map(|column| catalogue::of_column(entity, column)).collect(),
            ));
        }
        groups
    }
}

/// Of too many kinds, those in which the training frauds cluster most, and those that the user has asked for.
fn most_promising(kinds: Vec<NamedEntity>, rows: &RowFeatures) -> Vec<NamedEntity> {
    if kinds.len() <= MOST_TRIED_KINDS {
        return kinds;
    }
    let gains = customer_search::clustering(
        rows.ledger,
        rows.split,
        &Vec::from_iter(kinds.iter().map(|kind| &kind.entity)),
    );
    let mut ranked = Vec::from_iter(kinds.into_iter().zip(gains));
    // Without labels all gains are zero, and the kinds with the most values go first.
    ranked.sort_by(|(a, a_gain), (b, b_gain)| b_gain.total_cmp(a_gain).then(b.values.cmp(&a.values)));
    let mut taken = [0; 2];
    let mut has_room = |kind: &NamedEntity| {
        taken[usize::from(kind.is_category())] += 1;
        taken[usize::from(kind.is_category())] <= MOST_TRIED_KINDS
    };
    let kinds = ranked.into_iter().map(|(kind, _)| kind);
    let mut kept = Vec::from_iter(kinds.filter(|kind| kind.is_wanted || has_room(kind)));
    kept.sort_by_cached_key(|kind| kind.entity.to_string());
    kept
}

/// Searches among the parts of these kinds, the columns of whole numbers, and the day less each of those.
fn search<'a>(rows: &RowFeatures, kinds: impl Iterator<Item = &'a Entity>) -> Vec<FoundKey> {
    let RowFeatures { data, ledger, split, mapping, is_sound, .. } = *rows;
    let mut whole = entities::whole_columns(ledger, mapping, &(0..rows.end));
    whole.retain(|column| is_sound(column));
    let mut parts = Vec::from_iter(kinds.flat_map(|kind| kind.0.clone()));
    parts.extend(whole.iter().cloned().map(Part::Column));
    if may_count_seconds(ledger) {
        parts.extend(whole.into_iter().map(Part::DayLess));
    }
    parts.sort();
    parts.dedup();
    let found = customer_search::search(ledger, split, &parts, ledger.day_length(data.label_delay));
    // Two categories together can predict fraud well, and still be nobody in particular.
    let best = found.last().and_then(|best| NamedEntity::count(ledger, best.entity.clone(), rows.end));
    if best.is_some_and(|best| best.rows_per_value <= MOST_ROWS_OF_A_CUSTOMER) { found } else { Vec::new() }
}

/// Whether the times are dates, or ticks that are enough to be the seconds of some days.
fn may_count_seconds(ledger: &Ledger) -> bool {
    let span = ledger.time_range().map_or(0.0, |(first, last)| last - first);
    ledger.clock() == Clock::Calendar || (ledger.times.is_some() && span > 3.0 * DAY)
}
