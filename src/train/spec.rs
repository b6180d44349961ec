//! Chooses what a new model learns from. Only rows up to the end of validation have a say.

use std::cell::LazyCell;

use anyhow::{Result, ensure};

use super::leaks::{self, Leak};
use super::split::Split;
use crate::data::{ColumnSource, Dataset, categories, large_from};
use crate::features::history;
use crate::features::patterns::{self, PatternFeature};
use crate::features::{
    Feature, FeatureSpec, LabelTiming, LinkRule, MOST_AGGREGATED, Neighbourhood, RowMeaning, SubscoreSet,
};
use crate::graph::Node;
use crate::model::{ModelKind, Recipe};
use crate::read::ReadOptions;
use crate::text::count;

/// Columns that get histories of their own. Each adds eight features.
const MOST_HISTORY_CATEGORIES: usize = 4;

/// The features that trees average over a transfer's neighbours under `--undirected`.
const AGGREGATED_FOR_TRANSFERS: usize = 20;

pub fn choose(
    data: &Dataset,
    split: &Split,
    recipe: &Recipe,
    has_room_for_network: bool,
    leaks: &[Leak],
    options: &ReadOptions,
) -> Result<FeatureSpec> {
    let is_sound = |column: &str| {
        !leaks.iter().any(|leak| leak.column == column)
            && !data.label_time_columns.iter().any(|name| name == column)
    };
    let past = LazyCell::new(|| split.up_to_latest(split.train.iter().chain(&split.val)));
    let of_transfers = data.transfer_ledger().is_some();
    let undirected = data.graph.is_undirected();
    let trees_only = is_for_trees_only(recipe, has_room_for_network);
    let is_local = is_local(data, recipe, has_room_for_network);
    ensure!(
        is_local || data.has_links(),
        "a ledger of more than {} transfers can be learned only by `trees` or `auto`, without --undirected or --subscores",
        count(large_from())
    );
    let withheld = crate::features::side_columns::withheld(data, &options.mapping);
    let mut features = Vec::new();
    let mut categories: Vec<String> = Vec::new();
    for (index, name) in data.features.names.iter().enumerate() {
        match data.feature_source(index).clone() {
            _ if !is_sound(leaks::source_column(data, index)) || withheld.contains(name) => {}
            ColumnSource::Computed if of_transfers => {}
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
    if let Some(ledger) = data.transfer_ledger() {
        let is_on_transfers =
            |column: &String| ledger.attributes.texts.iter().any(|text| text.name == *column);
        categories.retain(is_on_transfers);
        categories.truncate(MOST_HISTORY_CATEGORIES);
        let mut wanted = history::of_parties(&categories);
        if !trees_only {
            wanted.extend(history::of_counterparties());
        }
        features.splice(0..0, wanted.into_iter().filter(|feature| feature.fits(data)).map(Feature::Transfer));
    }
    // An account with a dated label is learned from as it looked then, and findings are not rebuilt for each date.
    let wants_patterns =
        recipe.model == ModelKind::Auto && !trees_only && (of_transfers || split.dates.is_none());
    if let Some(ledger) = data.ledger().filter(|_| wants_patterns && !features.is_empty()) {
        let window = patterns::WINDOW_IN_DAYS * patterns::day_of(data, ledger);
        features.extend(PatternFeature::all_for(ledger, window).into_iter().map(Feature::Pattern));
    }
    let is_withheld = |name: &String| options.transient.withheld.contains(name);
    features.retain(|feature| {
        let is_dropped = options.mapping.dropped_as(&feature.name(), None).is_some();
        !is_dropped && !is_withheld(&feature.name()) && !is_withheld(&feature.source_name())
    });
    ensure!(
        !features.is_empty(),
        "every feature gives the label away, so none is left; --keep COLUMN keeps one"
    );

    let uses_relations = !of_transfers
        && (recipe.model.is_own() || matches!(recipe.model, ModelKind::Hybrid | ModelKind::ErGnn));
    let uses_edge_attributes = recipe.model == ModelKind::Hybrid && split.dates.is_none();
    Ok(FeatureSpec {
        features,
        subscores: recipe.subscores,
        links: of_transfers.then_some(LinkRule::ReceiptsAndParties),
        neighbourhood: if of_transfers && !undirected { Neighbourhood::Earlier } else { Neighbourhood::All },
        aggregated: match (of_transfers, undirected) {
            (false, _) => MOST_AGGREGATED,
            (true, true) => AGGREGATED_FOR_TRANSFERS,
            (true, false) => 0,
        },
        neighbour_labels: !of_transfers && recipe.model.is_own() && labels_reach_validation(data, split),
        folds_by_id: data.account_ledger().is_some(),
        is_local,
        label_timing: data
            .label_delay
            .zip(data.ledger().map(|ledger| ledger.day_length(data.label_delay)))
            .map_or(LabelTiming::Timeless, |(delay, day)| LabelTiming::Delayed { delay, day }),
        relations: data
            .relations
            .iter()
            .filter(|_| uses_relations)
            .map(|relation| relation.name.clone())
            .collect(),
        edge_attributes: if uses_edge_attributes { data.edge_attributes.names.clone() } else { Vec::new() },
        undirected,
        currency: data.currency().cloned(),
        rows: RowMeaning::AsMoved,
    })
}

fn is_for_trees_only(recipe: &Recipe, has_room_for_network: bool) -> bool {
    recipe.model == ModelKind::Trees || (recipe.model == ModelKind::Auto && !has_room_for_network)
}

/// Whether each transfer's features would come from its own parties' histories alone.
pub fn is_local(data: &Dataset, recipe: &Recipe, has_room_for_network: bool) -> bool {
    data.transfer_ledger().is_some()
        && is_for_trees_only(recipe, has_room_for_network)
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
