//! Chooses the features of transfers, and of a table's rows with times: their own columns and their histories.

use std::collections::BTreeSet;

use anyhow::Result;
use hashbrown::HashSet;

use super::entity_features::Entities;
use super::selection::{FeatureGroup, Selector};
use super::split::Split;
use super::unlike;
use crate::data::{AccountId, ColumnSource, Dataset, DateColumn, Entity, Ledger, Part, categories};
use crate::features::history::{TransferFeature, catalogue};
use crate::features::signs::{self, Fact};
use crate::features::{Feature, FeatureSpec};
use crate::read::Mapping;

/// The most features that a model takes from the rows' own columns, and from the histories of entities.
const MOST_OWN_FEATURES: usize = 120;
const MOST_ENTITY_FEATURES: usize = 160;
/// The most columns that are set against a customer's own mean.
const MOST_COMPARED_COLUMNS: usize = 30;
const COMPARED_ROWS: usize = 500;

pub struct RowFeatures<'a> {
    pub data: &'a Dataset,
    pub split: &'a Split,
    pub ledger: &'a Ledger,
    pub mapping: &'a Mapping,
    /// Whether a column or a feature of this name may be learned from.
    pub is_sound: &'a dyn Fn(&str) -> bool,
    /// The rows before this one have a say. Where hardly any label is learned from, all have.
    pub end: usize,
}

impl<'a> RowFeatures<'a> {
    pub fn new(
        data: &'a Dataset,
        split: &'a Split,
        ledger: &'a Ledger,
        mapping: &'a Mapping,
        is_sound: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let last = split.train.last().filter(|_| !unlike::has_few_labels(data, split));
        let end = last.map_or(data.node_count(), |last| last.index() + 1);
        Self { data, split, ledger, mapping, is_sound, end }
    }

    /// Takes a spec with the data's own columns, and gives it those that are worth keeping and the histories.
    pub fn choose(
        &self,
        spec: &mut FeatureSpec,
        selector: &Selector,
        notices: &mut Vec<String>,
    ) -> Result<Entities> {
        let entities = self.entities();
        notices.extend(entities.notice());
        // Single devices or addresses come and go, so their histories take the place of their names.
        spec.features.retain(
            |feature| !matches!(feature, Feature::Category { column, .. } if entities.names_things(column)),
        );
        let offered = self.own_groups(std::mem::take(&mut spec.features));
        // A table without parties keeps its amount as a column.
        let plain = match self.data.transfer_ledger() {
            Some(_) => catalogue::of_parties(),
            None => vec![TransferFeature::HourOfDay, TransferFeature::DayOfWeek],
        };
        spec.features = self.usable(plain);

        let columns = offered.len();
        let own = selector.best(spec, offered, MOST_OWN_FEATURES)?;
        if own.len() < columns {
            notices.push(format!(
                "of {columns} columns, the {} that add most on validation are learned from",
                own.len()
            ));
        }
        let mut compared = self.compared_columns(spec, &own, selector)?;
        compared.retain(|column| !entities.names_things(column));
        spec.features.extend(own.into_iter().flat_map(|group| group.features));

        let mut groups = entities.groups(&compared);
        let mut names = HashSet::<String>::from_iter(spec.features.iter().map(Feature::name));
        for group in &mut groups {
            group.features.retain(|feature| self.is_usable(feature) && names.insert(feature.name()));
        }
        groups.retain(|group| !group.features.is_empty());
        if entities.customer_and_others().is_some_and(|(_, others)| !others.is_empty()) {
            spec.features.extend(self.usable(vec![TransferFeature::Cents]));
        }
        let offered = kinds_of(&groups);
        let groups = selector.best(spec, groups, MOST_ENTITY_FEATURES)?;
        spec.entities = kinds_of(&groups);
        spec.features.extend(groups.into_iter().flat_map(|group| group.features));
        notices.extend(notice_on_entities(&offered, &spec.entities));
        Ok(entities)
    }

    /// The ledger's columns of numbers that are most worth setting against a customer's own mean.
    fn compared_columns(
        &self,
        spec: &FeatureSpec,
        own: &[FeatureGroup],
        selector: &Selector,
    ) -> Result<Vec<String>> {
        let features = own.iter().flat_map(|group| &group.features);
        let numbers = features.filter(|feature| self.ledger.given_numbers(&feature.name()).is_some());
        let alone = |feature: &Feature| FeatureGroup {
            entity: None,
            is_wanted: false,
            features: vec![feature.clone()],
        };
        let best = selector.best(spec, numbers.map(alone).collect(), MOST_COMPARED_COLUMNS)?;
        Ok(best.iter().flat_map(|group| &group.features).map(Feature::name).collect())
    }

    /// Those that the data can give. The history of an export's owner is left out, since it only tells the calendar.
    pub fn usable(&self, features: Vec<TransferFeature>) -> Vec<Feature> {
        let parties = [(Part::Sender, &self.ledger.senders), (Part::Receiver, &self.ledger.receivers)];
        let owners =
            Vec::from_iter(parties.into_iter().filter(|(_, all)| !self.has_many(all)).map(|(part, _)| part));
        let is_of_owner = |feature: &Feature| {
            feature.history().is_some_and(|history| history.key.0.iter().any(|part| owners.contains(part)))
        };
        let features = features.into_iter().map(Feature::Transfer);
        features.filter(|feature| self.is_usable(feature) && !is_of_owner(feature)).collect()
    }

    /// Whether the senders or the receivers are more than the export's one owner.
    pub fn has_many(&self, parties: &[AccountId]) -> bool {
        parties[..self.end].iter().any(|party| *party != parties[0])
    }

    pub fn entities(&self) -> Entities {
        Entities::find(self)
    }

    /// Adds none where patterns in the flow of money have more to go by than the entities do.
    pub fn add_signs(&self, spec: &mut FeatureSpec, entities: &Entities) {
        let Some((customer, others)) = entities.customer_and_others() else { return };
        if others.is_empty() && (self.data.transfer_ledger().is_none() || self.ledger.money_moves_on()) {
            return;
        }
        let ages = self.data.features.names.iter().filter(|name| DateColumn::aged_in(name).is_some());
        let ages = ages.map(|name| (Fact::Young, Feature::Column(name.clone())));
        let mismatches = self.comparable_pairs().into_iter().map(|pair| (Fact::Mismatch, pair));
        let own = ages.chain(mismatches).filter(|(_, feature)| self.is_usable(feature)).collect();
        signs::add(spec, self.ledger, customer, &others, own);
        spec.entities.extend(others);
        spec.entities.sort_by_cached_key(Entity::to_string);
        spec.entities.dedup();
    }

    fn is_usable(&self, feature: &Feature) -> bool {
        let fits = if let Feature::Transfer(feature) = feature { feature.fits(self.ledger) } else { true };
        fits && (self.is_sound)(&feature.name())
            && feature.source_names().iter().all(|name| (self.is_sound)(name))
    }

    /// A group for each column, in the order of their names, and one for each pair that can be compared.
    fn own_groups(&self, mut features: Vec<Feature>) -> Vec<FeatureGroup> {
        features.sort_by_cached_key(Feature::source_names);
        features.extend(self.comparable_pairs().into_iter().filter(|pair| self.is_usable(pair)));
        let group = |features: &[Feature]| FeatureGroup {
            entity: None,
            is_wanted: features[0].source_names().iter().any(|name| self.mapping.keeps(name)),
            features: features.to_vec(),
        };
        features.chunk_by(|a, b| a.source_names() == b.source_names()).map(group).collect()
    }

    /// The pairs of categories that have several values each, and the same one in most rows.
    fn comparable_pairs(&self) -> Vec<Feature> {
        let Self { data, .. } = self;
        let columns = BTreeSet::from_iter(data.feature_sources.iter().filter_map(ColumnSource::category));
        let rows = (0..self.end).step_by(self.end.div_ceil(COMPARED_ROWS).max(1));
        let sample = |name| {
            Some((name, data.text(name).map(|cells| Vec::from_iter(rows.clone().map(|row| cells.get(row))))?))
        };
        let mut samples = Vec::from_iter(columns.into_iter().filter_map(sample));
        samples.retain(|(_, cells)| categories::value_counts(cells.iter().copied()).len() > 3);
        let mut pairs = Vec::new();
        for (place, (first, first_cells)) in samples.iter().enumerate() {
            for (second, second_cells) in &samples[place + 1..] {
                let cells = first_cells.iter().zip(second_cells);
                let present = cells.filter(|(a, b)| !categories::is_missing(a) && !categories::is_missing(b));
                if 2 * present.clone().filter(|(a, b)| a.eq_ignore_ascii_case(b)).count() > present.count() {
                    pairs.push(Feature::Differ([first, second].map(|name| (*name).to_owned())));
                }
            }
        }
        pairs
    }
}

fn kinds_of(groups: &[FeatureGroup]) -> Vec<Entity> {
    let mut kinds = Vec::from_iter(groups.iter().filter_map(|group| group.entity.clone()));
    kinds.retain(|kind| *kind != Entity::sender());
    kinds.sort_by_cached_key(Entity::to_string);
    kinds.dedup();
    kinds
}

fn notice_on_entities(offered: &[Entity], kept: &[Entity]) -> Option<String> {
    let list = |is_kept: bool| {
        Vec::from_iter(offered.iter().filter(|kind| kept.contains(kind) == is_kept).map(Entity::to_string))
            .join(", ")
    };
    let learned = if kept.is_empty() { "no entity".to_owned() } else { list(true) };
    let text = format!("learning from the histories of {learned}");
    match offered.len() {
        0 => None,
        all if all == kept.len() => Some(text),
        _ => Some(format!(
            "{text}; those of {} add too little on validation, and `--entity` keeps one",
            list(false)
        )),
    }
}
