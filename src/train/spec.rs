//! Chooses what a new model learns from. Only rows up to the end of validation have a say.

use std::cell::LazyCell;

use anyhow::{Result, ensure};
use hashbrown::HashSet;

use super::leaks::{self, Leak};
use super::row_features::RowFeatures;
use super::selection::Selector;
use super::split::Split;
use super::{personal_values, unlike};
use crate::data::{ColumnSource, Dataset, DateColumn, Label, Ledger, TimeSpan, categories, large_from};
use crate::features::history::catalogue;
use crate::features::patterns::{self, PatternFeature};
use crate::features::{
    ENTITY_LINKS, Feature, FeatureSpec, LabelTiming, LinkRule, MOST_AGGREGATED, Neighbourhood, RowMeaning,
    SubscoreSet, side_columns,
};
use crate::graph::Node;
use crate::model::{ModelKind, Recipe};
use crate::progress::Progress;
use crate::read::ReadOptions;
use crate::text::count;

/// The features that trees average over a transfer's neighbours under `--undirected`.
const AGGREGATED_FOR_TRANSFERS: usize = 20;

/// Says whether a column or a feature of some name may be learned from.
pub fn soundness<'a>(
    data: &Dataset,
    leaks: &[Leak],
    options: &'a ReadOptions,
) -> impl Fn(&str) -> bool + use<'a> {
    let mut unsound = HashSet::<String>::from_iter(leaks.iter().map(|leak| leak.column.clone()));
    unsound.extend(data.label_time_columns.iter().chain(&options.transient.withheld).cloned());
    // The age that is made from a date tells as much as the date does.
    let ages = Vec::from_iter(unsound.iter().map(|date| DateColumn::age_name(date)));
    unsound.extend(ages);
    unsound.extend(side_columns::withheld(data, &options.mapping));
    move |name| !unsound.contains(name) && options.mapping.dropped_as(name, None).is_none()
}

/// Also gives the notices on what was found and left out.
pub fn choose(
    data: &Dataset,
    split: &Split,
    recipe: &Recipe,
    has_room_for_table: bool,
    leaks: &[Leak],
    options: &ReadOptions,
    progress: &Progress,
) -> Result<(FeatureSpec, Vec<String>)> {
    let is_sound = soundness(data, leaks, options);
    let of_transfers = data.transfer_ledger().is_some();
    let trees_only = is_for_trees_only(recipe, has_room_for_table);
    let is_local = is_local(data, recipe, has_room_for_table);
    ensure!(
        is_local || data.has_links(),
        "a ledger of more than {} transfers can be learned only by `trees` or `auto`, without --undirected or --subscores",
        count(large_from())
    );
    // The papers' models see a table's rows as they are.
    let is_ours = recipe.model.is_own() && recipe.subscores == SubscoreSet::None;
    let histories = data.timed_rows().filter(|_| of_transfers || is_ours);
    let mut spec = FeatureSpec {
        features: own_features(data, split, &is_sound),
        subscores: recipe.subscores,
        is_local,
        ..without_features(data, histories)
    };
    if histories.is_none() {
        spec.neighbour_labels = recipe.model.is_own() && labels_reach_validation(data, split);
        if recipe.model.is_own() || matches!(recipe.model, ModelKind::Hybrid | ModelKind::ErGnn) {
            spec.relations = data.relations.iter().map(|relation| relation.name.clone()).collect();
        }
    }
    if recipe.model == ModelKind::Hybrid && split.dates.is_none() {
        spec.edge_attributes = data.edge_attributes.names.to_vec();
    }

    let mut notices = Vec::new();
    if let Some(ledger) = histories {
        let rows = RowFeatures::new(data, split, ledger, &options.mapping, &is_sound);
        let entities =
            rows.choose(&mut spec, &Selector { data, split, seed: recipe.seed, progress }, &mut notices)?;
        if unlike::corrects_label_bias(recipe.model) && unlike::has_few_labels(data, split) {
            rows.add_signs(&mut spec, &entities);
        }
        if of_transfers && !trees_only {
            spec.features.extend(rows.usable(catalogue::of_counterparties()));
        }
        // Where parties both pay and are paid, what trees learn of these has not lasted.
        if of_transfers && !trees_only && (recipe.model != ModelKind::Auto || !ledger.money_moves_on()) {
            spec.features.extend(rows.usable(catalogue::of_risks()));
        }
        let hears_neighbours =
            recipe.model.may_have_network() && !matches!(recipe.model, ModelKind::Auto | ModelKind::Mlp);
        if hears_neighbours && is_sound(ENTITY_LINKS) && !spec.undirected {
            spec.linked_entities = entities.linking(&spec.entities);
        }
    }
    // An account with a dated label is learned from as it looked then, and findings are not rebuilt for each date.
    let wants_patterns =
        recipe.model == ModelKind::Auto && !trees_only && (of_transfers || split.dates.is_none());
    if let Some(ledger) = data.ledger().filter(|_| wants_patterns && !spec.features.is_empty()) {
        let window = patterns::WINDOW_IN_DAYS * patterns::day_of(data, ledger);
        let patterns = PatternFeature::all_for(ledger, window).into_iter().map(Feature::Pattern);
        spec.features.extend(patterns.filter(|feature| is_sound(&feature.name())));
    }
    ensure!(
        !spec.features.is_empty(),
        "every feature gives the label away, so none is left; --keep COLUMN keeps one"
    );
    Ok((spec, notices))
}

/// A spec of nothing but the signs that need no labels. It has none if the data has no entities to show any.
pub fn of_signs(data: &Dataset, options: &ReadOptions) -> FeatureSpec {
    let mut spec = FeatureSpec { is_local: true, ..without_features(data, data.timed_rows()) };
    if let Some(ledger) = data.timed_rows().filter(|ledger| ledger.times.is_some() && !spec.undirected) {
        let split = &Split::random(vec![Label::UNKNOWN; data.node_count()], [0.0; 2], 0);
        let is_sound = soundness(data, &leaks::find(data, split, options), options);
        let rows = RowFeatures::new(data, split, ledger, &options.mapping, &is_sound);
        rows.add_signs(&mut spec, &rows.entities());
    }
    spec
}

/// `histories` has the rows, if they are to have any.
fn without_features(data: &Dataset, histories: Option<&Ledger>) -> FeatureSpec {
    let undirected = data.graph.is_undirected();
    let timing = |(delay, ledger): (TimeSpan, &Ledger)| LabelTiming::Delayed {
        delay,
        day: ledger.day_length(Some(delay)),
    };
    FeatureSpec {
        features: Vec::new(),
        entities: Vec::new(),
        linked_entities: Vec::new(),
        signs: Vec::new(),
        subscores: SubscoreSet::None,
        links: data.transfer_ledger().map(|_| LinkRule::ReceiptsAndParties),
        neighbourhood: if histories.is_some() && !undirected {
            Neighbourhood::Earlier
        } else {
            Neighbourhood::All
        },
        aggregated: match (histories.is_some(), undirected) {
            (false, _) => MOST_AGGREGATED,
            (true, true) => AGGREGATED_FOR_TRANSFERS,
            (true, false) => 0,
        },
        neighbour_labels: false,
        folds_by_id: data.account_ledger().is_some(),
        is_local: false,
        label_timing: data.label_delay.zip(histories).map_or(LabelTiming::Timeless, timing),
        relations: Vec::new(),
        edge_attributes: Vec::new(),
        undirected,
        currency: data.currency().cloned(),
        rows: RowMeaning::AsMoved,
    }
}

/// The data's own columns, with the values of each category that were common by the end of validation.
fn own_features(data: &Dataset, split: &Split, is_sound: &dyn Fn(&str) -> bool) -> Vec<Feature> {
    let past = LazyCell::new(|| split.up_to_latest(split.train.iter().chain(&split.val)));
    let mut features = Vec::new();
    let mut categories: Vec<String> = Vec::new();
    for (index, name) in data.features.names.iter().enumerate() {
        match data.feature_source(index).clone() {
            _ if !is_sound(leaks::source_column(data, index)) => {}
            ColumnSource::Computed if data.transfer_ledger().is_some() => {}
            ColumnSource::Category { column, .. } if categories.contains(&column) => {}
            ColumnSource::Category { column, .. } => {
                let cells = data
                    .text(&column)
                    .into_iter()
                    .flat_map(|cells| past.iter().map(|&node| cells.get(node.index())));
                let indicator =
                    |value: &str| Feature::Category { column: column.clone(), value: value.to_owned() };
                features.extend(categories::common_values(cells).into_iter().map(indicator));
                categories.push(column);
            }
            ColumnSource::Share { column, value } => features.push(Feature::Share { column, value }),
            _ => features.push(Feature::Column(name.clone())),
        }
    }
    features.retain(|feature| is_sound(&feature.name()));
    personal_values::leave_out(&mut features, data, || past.last().map_or(0, |last| last.index() + 1));
    features
}

pub fn is_auto_on_histories(data: &Dataset, recipe: &Recipe) -> bool {
    recipe.model == ModelKind::Auto
        && data.timed_rows().is_some()
        && !data.graph.is_undirected()
        && recipe.subscores == SubscoreSet::None
}

fn is_for_trees_only(recipe: &Recipe, has_room_for_table: bool) -> bool {
    recipe.model == ModelKind::Trees || (recipe.model == ModelKind::Auto && !has_room_for_table)
}

/// Whether each transfer's features would come from its own parties' histories alone.
pub fn is_local(data: &Dataset, recipe: &Recipe, has_room_for_table: bool) -> bool {
    data.transfer_ledger().is_some()
        && is_for_trees_only(recipe, has_room_for_table)
        && !data.graph.is_undirected()
        && recipe.subscores == SubscoreSet::None
}

/// Whether validation nodes have labelled neighbours about as training nodes do. On Elliptic split by time they
/// have none, and a model that leaned on such labels would be lost without them.
fn labels_reach_validation(data: &Dataset, split: &Split) -> bool {
    let known = split.known(&[&split.train]);
    let reached = |nodes: &[Node]| {
        let has_one = |node: &&Node| {
            data.graph.either().of(**node).iter().any(|&other| known[other.index()].is_known())
        };
        nodes.iter().filter(has_one).count() as f64 / nodes.len() as f64
    };
    reached(&split.val) > 0.5 * reached(&split.train)
}
