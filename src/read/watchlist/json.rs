//! Makes a table of a list in JSON: ids or objects in an array or on lines, an object with a member for each id, or
//! FollowTheMoney's entities, which OpenSanctions publishes.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::ListFile;
use super::table::of_columns;
use crate::data::{StringsBuilder, TextColumn};

/// An object with more members is taken to have one for each id.
const MOST_HEAD_MEMBERS: usize = 7;
/// What is read of an entity of FollowTheMoney's. Its `id` is only the publisher's key.
const PROPERTIES: [&str; 8] =
    ["publicKey", "iban", "accountNumber", "email", "name", "alias", "weakAlias", "previousName"];

pub fn read(text: &str, column: Option<&str>) -> Result<ListFile> {
    let values = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>()?;
    let items = match <[Value; 1]>::try_from(values) {
        Ok([Value::Array(items)]) | Err(items) => items,
        Ok([Value::Object(members)]) if !members.contains_key("schema") => items_of(members),
        Ok(one) => one.into(),
    };
    let mut columns: BTreeMap<String, StringsBuilder> = BTreeMap::new();
    let mut rows = 0;
    for row in items.into_iter().flat_map(rows_of) {
        for (heading, value) in row {
            let cells = columns.entry(heading).or_default();
            (cells.count()..rows).for_each(|_| cells.push(""));
            cells.push(&cell(&value));
        }
        rows += 1;
    }
    let filled_up = |(heading, mut cells): (String, StringsBuilder)| {
        (cells.count()..rows).for_each(|_| cells.push(""));
        TextColumn::new(&heading, cells.finish())
    };
    of_columns(columns.into_iter().map(filled_up).collect(), column, |row| format!("item {}", row + 1))
}

fn items_of(members: Map<String, Value>) -> Vec<Value> {
    let arrays = members.values().filter_map(Value::as_array).filter(|_| members.len() <= MOST_HEAD_MEMBERS);
    if let Some(longest) = arrays.max_by_key(|items| items.len()) {
        return longest.clone();
    }
    let with_id = |(id, about): (String, Value)| {
        let mut item = if about.is_object() { about } else { json!({ "label": about }) };
        item["identifier"] = id.into();
        item
    };
    members.into_iter().map(with_id).collect()
}

/// An entity may hold others, such as its wallets.
fn rows_of(item: Value) -> Vec<Map<String, Value>> {
    let Value::Object(mut members) = item else { return vec![Map::from_iter([("id".to_owned(), item)])] };
    let is_entity = members.contains_key("schema") && members.get("properties").is_some_and(Value::is_object);
    let Some(Value::Object(mut properties)) = is_entity.then(|| members.remove("properties")).flatten()
    else {
        return vec![members];
    };
    let is_listed = members.get("target") != Some(&Value::Bool(false));
    members.retain(|heading, _| {
        ["schema", "last_change"].contains(&heading.as_str()) || (is_listed && heading == "caption")
    });
    // The publisher also gives entities that are only related to listed ones.
    let wanted = PROPERTIES.iter().filter(|heading| is_listed || !super::table::heads_names(heading));
    members.extend(wanted.filter_map(|&heading| properties.remove_entry(heading)));
    let inner = properties.values().filter_map(Value::as_array).flatten().filter(|value| value.is_object());
    let accounts = inner.filter(|own| matches!(own["schema"].as_str(), Some("CryptoWallet" | "BankAccount")));
    [members].into_iter().chain(accounts.cloned().flat_map(rows_of)).collect()
}

/// Several values are parted by `;`, as in OpenSanctions' tables.
fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        Value::Array(values) => Vec::from_iter(values.iter().map(cell)).join(";"),
        Value::Null | Value::Bool(_) | Value::Object(_) => String::new(),
    }
}
