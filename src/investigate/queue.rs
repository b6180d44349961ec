//! Which rows a queue holds, and in which order.

use rayon::prelude::*;

use super::filter::Filter;
use super::{Column, Desk, Value};
use crate::graph::Node;

#[derive(Clone)]
pub struct Query {
    /// Every row, and not just the flagged.
    pub all: bool,
    pub filter: Filter,
    pub sort: Column,
    pub descending: bool,
    /// One row for each ring: the first that passes.
    pub by_ring: bool,
}

impl Default for Query {
    fn default() -> Self {
        Self { all: false, filter: Filter::default(), sort: Column::Score, descending: true, by_ring: false }
    }
}

impl Query {
    /// Numbers start with the highest, texts and rings with the first.
    pub fn sort_by(&mut self, column: Column) {
        (self.sort, self.descending) = (column, column.is_numeric() && column != Column::Ring);
    }

    /// Missing values come last either way. Ties go to the higher score.
    pub fn rows(&self, desk: &Desk) -> Vec<Node> {
        let (scoring, rings) = (desk.scoring(), desk.rings());
        let passes = |&node: &Node| (self.all || scoring.is_flagged(node)) && self.filter.accepts(desk, node);
        let key = |node: Node| {
            let primary = self
                .primary_key(desk, node)
                .map_or(u64::MAX, |key| if self.descending { u64::MAX - 1 - key } else { key });
            let score = ordered_bits(scoring.score(node)).map_or(u32::MAX, |bits| !bits);
            u128::from(primary) << 64 | u128::from(score) << 32 | u128::from(node.0)
        };
        let mut keys: Vec<u128> = desk.data().par_nodes().filter(passes).map(key).collect();
        keys.par_sort_unstable();
        if matches!(self.sort, Column::Id | Column::Note | Column::Text(_)) {
            self.order_long_texts(desk, &mut keys);
        }
        let mut seen = hashbrown::HashSet::new();
        let leads = |node: &Node| !self.by_ring || rings.number(*node).is_none_or(|ring| seen.insert(ring));
        keys.into_iter().map(|key| Node(key as u32)).filter(leads).collect()
    }

    /// Orders as the values do, but sees only the start of a text. Whole numbers come first, by size.
    fn primary_key(&self, desk: &Desk, node: Node) -> Option<u64> {
        match (self.sort.value(desk, node), &desk.data().timeline) {
            (_, Some(timeline)) if self.sort == Column::Step => Some(timeline.steps[node.index()].into()),
            (Value::Number(number), _) => ordered_bits(number).map(u64::from),
            (Value::Text(""), _) => None,
            (Value::Text("none"), _) if !self.sort.words().is_empty() => None,
            (Value::Text(text), _) => {
                text.parse::<u64>().ok().filter(|number| number >> 63 == 0).or_else(|| {
                    let start = std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0));
                    Some(1 << 63 | u64::from_be_bytes(start) >> 2)
                })
            }
        }
    }

    fn order_long_texts(&self, desk: &Desk, keys: &mut [u128]) {
        let text = |key: &u128| {
            if let Value::Text(text) = self.sort.value(desk, Node(*key as u32)) { text } else { "" }
        };
        let order =
            |a: &u128, b: &u128| if self.descending { text(b).cmp(text(a)) } else { text(a).cmp(text(b)) };
        keys.par_chunk_by_mut(|a, b| a >> 64 == b >> 64)
            .filter(|tied| tied.len() > 1)
            .for_each(|tied| tied.par_sort_by(order));
    }
}

/// Bits that order as the numbers do.
fn ordered_bits(number: f32) -> Option<u32> {
    let bits = (number + 0.0).to_bits();
    (!number.is_nan()).then_some(if bits >> 31 == 0 { bits | 1 << 31 } else { !bits })
}
