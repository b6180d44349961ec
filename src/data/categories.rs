//! Text that repeats, as one 0-or-1 feature `name=value` for each of its commonest values.

use super::cells::{is_missing, tally};
use super::{Dataset, Matrix, ReadOptions, Strings, TextColumn, roles};
use crate::graph::Node;

const MOST_VALUES: usize = 24;

/// In alphabetical order. None where values hardly repeat, as with hashes and names.
fn common_values<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let counts = tally(cells.filter(|cell| !is_missing(cell)));
    let present: usize = counts.values().sum();
    let mut common: Vec<(&str, usize)> = counts.into_iter().filter(|&(_, rows)| rows > 1).collect();
    common.sort_unstable_by_key(|&(value, rows)| (std::cmp::Reverse(rows), value));
    common.truncate(MOST_VALUES);
    if 4 * common.iter().map(|(_, rows)| rows).sum::<usize>() < present {
        return Vec::new();
    }
    common.sort_unstable();
    common.into_iter().map(|(value, _)| value).collect()
}

fn feature(name: &str, cells: &Strings, value: &str) -> (String, Vec<f32>) {
    (format!("{name}={value}"), cells.iter().map(|cell| f32::from(cell == value)).collect())
}

pub fn encode(name: &str, cells: &Strings) -> Vec<(String, Vec<f32>)> {
    common_values(cells.iter()).into_iter().map(|value| feature(name, cells, value)).collect()
}

impl Dataset {
    /// The column of text that a feature `name=value` comes from.
    pub fn category_of(&self, feature: &str) -> Option<&TextColumn> {
        let (name, _) = feature.split_once('=')?;
        self.texts.iter().find(|text| text.name == name)
    }

    /// The same, with features for the values that are common among `nodes`, whatever the other rows hold.
    pub fn with_categories_of(&self, nodes: &[Node], options: &ReadOptions) -> Self {
        let names = &self.features.names;
        if nodes.len() == self.node_count() || names.iter().all(|name| self.category_of(name).is_none()) {
            return self.clone();
        }
        let stored = |name: &str| Some(self.features.column(self.features.position(name)?).collect());
        let mut columns: Vec<(String, Vec<f32>)> = Vec::new();
        let category_name = |feature: &str| self.category_of(feature).map(|text| &text.name);
        for group in names.chunk_by(|a, b| category_name(a).is_some() && category_name(a) == category_name(b))
        {
            let Some(TextColumn { name, values: cells }) = self.category_of(&group[0]) else {
                columns.extend(stored(&group[0]).map(|values| (group[0].clone(), values)));
                continue;
            };
            for value in common_values(nodes.iter().map(|&node| cells.get(node as usize))) {
                let (name, marks) = feature(name, cells, value);
                if !options.drop.iter().any(|dropped| roles::same_name(dropped, &name)) {
                    columns.push((name.clone(), stored(&name).unwrap_or(marks)));
                }
            }
        }
        Self { features: Matrix::from_columns(columns), ..self.clone() }
    }
}
