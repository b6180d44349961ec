//! Brings the description of an earlier model up to date. Format 1 named its features, and had no [`FeatureSpec`].
//! Formats 1 and 2 had no mapping and no entities.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::OwnLabels;
use crate::features::{
    Feature, FeatureSpec, LabelTiming, LinkRule, MOST_AGGREGATED, Neighbourhood, RowMeaning, SubscoreSet,
    history,
};

#[derive(Deserialize)]
struct OldSpec {
    features: Vec<String>,
    subscores: SubscoreSet,
    relations: Vec<String>,
    edge_attributes: Vec<String>,
    undirected: bool,
    currency: Option<String>,
    neighbour_labels: bool,
}

/// Format 1 did not say what its rows were. These names give it away. Without them, all features are columns by name.
const OF_TRANSFERS: [&str; 4] =
    ["earlier_on_this_route", "earlier_the_other_way", "sender_fan_out", "receiver_fan_in"];
const OF_ACCOUNTS: [&str; 4] = ["sent_per_partner", "received_per_partner", "cycles_of_3", "self_transfers"];

pub fn from_format_1(description: &mut Value) -> Result<()> {
    let schema = description.get("schema").context("it is a checkpoint of an earlier txlens")?;
    let schema = OldSpec::deserialize(schema)?;
    let has_most =
        |names: [&str; 4]| schema.features.iter().filter(|name| names.contains(&name.as_str())).count() >= 3;
    let of_transfers = has_most(OF_TRANSFERS);
    let of_accounts = has_most(OF_ACCOUNTS) && !of_transfers;
    let overview = if of_transfers { history::overview() } else { Vec::new() };
    let feature = |name: &String| {
        if let Some(feature) = overview.iter().find(|feature| feature.name() == *name) {
            return Feature::Transfer(feature.clone());
        }
        let Some((column, value)) = name.split_once('=') else { return Feature::Column(name.clone()) };
        let value = value.to_owned();
        match column.strip_prefix("share_").filter(|_| of_accounts) {
            Some(column) => Feature::Share { column: column.to_owned(), value },
            None => Feature::Category { column: column.to_owned(), value },
        }
    };
    let spec = FeatureSpec {
        features: schema.features.iter().map(feature).collect(),
        entities: Vec::new(),
        linked_entities: Vec::new(),
        signs: Vec::new(),
        subscores: schema.subscores,
        links: of_transfers.then_some(LinkRule::ReceiptsElseParties),
        neighbourhood: Neighbourhood::All,
        aggregated: MOST_AGGREGATED,
        neighbour_labels: schema.neighbour_labels,
        folds_by_id: false,
        is_local: false,
        label_timing: if of_transfers || of_accounts {
            LabelTiming::Undelayed
        } else {
            LabelTiming::Timeless
        },
        relations: schema.relations,
        edge_attributes: schema.edge_attributes,
        undirected: schema.undirected,
        currency: schema.currency,
        rows: RowMeaning::AsWritten,
    };
    let letters = description["visible_labels"].as_str().filter(|letters| !letters.is_empty());
    description["own_labels"] = json!(letters.map(|letters| OwnLabels::Frozen(letters.to_owned())));
    description["spec"] = json!(spec);
    description["only_ranks"] = json!(false);
    Ok(())
}

pub fn add_mapping(description: &mut Value) -> Result<()> {
    let fields = description.as_object_mut().context("it is damaged")?;
    let mapping = crate::read::mapping::migration::of_schema(fields.remove("read_schema"))?;
    fields.insert("mapping".to_owned(), json!(mapping));
    Ok(())
}

/// Earlier models had five kinds of key, where there are now entities.
pub fn keys_to_entities(description: &mut Value) {
    let features = description.pointer_mut("/spec/features").and_then(Value::as_array_mut);
    let histories =
        features.into_iter().flatten().filter_map(|feature| feature.pointer_mut("/transfer/history"));
    for history in histories.filter(|history| !history["key"].is_array()) {
        let key = &history["key"];
        history["key"] = match (key.as_str(), key.get("sender_and_category")) {
            (Some("pair"), _) => json!(["sender", "receiver"]),
            (_, Some(column)) => json!(["sender", { "category": column }]),
            _ => json!([key]),
        };
        if let Some(column) = history["statistic"].get("values").cloned() {
            history["statistic"] = json!({ "distinct": [{ "category": column }] });
        }
    }
}
