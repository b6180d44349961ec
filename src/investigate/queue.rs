//! Which rows a queue holds, and in which order. `folds` puts several into one.

use anyhow::{Context, Result};
use hashbrown::HashSet;
use rayon::prelude::*;

use super::column::{Column, ColumnType, Value};
use super::filter::{self, Filter, FilterError};
use super::investigation::Investigation;
use crate::graph::Node;
use crate::workspace::views::{Folding, RowSet, SavedView};

#[derive(Clone)]
pub struct Query {
    pub rows: RowSet,
    pub filter: Filter,
    pub sort: Column,
    pub descending: bool,
    pub folding: Folding,
    /// A fold that has one of these is listed row by row.
    pub unfolded: HashSet<Node>,
    /// Those to show; empty for the usual ones.
    pub columns: Vec<Column>,
}

impl Default for Query {
    fn default() -> Self {
        Self {
            rows: RowSet::Open,
            filter: Filter::default(),
            sort: Column::Score,
            descending: true,
            folding: Folding::default(),
            unfolded: HashSet::new(),
            columns: Vec::new(),
        }
    }
}

impl Query {
    pub fn from_saved(view: &SavedView, investigation: &Investigation) -> Result<Self> {
        let column = |name: &String| {
            Column::named(investigation, name).with_context(|| filter::no_such_column(investigation, name))
        };
        Ok(Self {
            rows: view.rows,
            filter: filter::parse(&view.filter, investigation)?,
            sort: column(&view.sort)?,
            descending: view.descending,
            folding: if view.by_ring { Folding::Ring } else { view.folding },
            unfolded: HashSet::new(),
            columns: view.columns.iter().map(column).collect::<Result<_>>()?,
        })
    }

    pub fn to_saved(&self, investigation: &Investigation) -> SavedView {
        SavedView {
            filter: self.filter.text.clone(),
            rows: self.rows,
            sort: self.sort.name(investigation),
            descending: self.descending,
            columns: self.columns.iter().map(|column| column.name(investigation)).collect(),
            folding: self.folding,
            by_ring: false,
        }
    }

    /// Numbers and times start with the highest, texts and rings with the first.
    pub fn sort_by(&mut self, column: Column, investigation: &Investigation) {
        self.sort = column;
        self.descending = column.kind(investigation) != ColumnType::Text && column != Column::Ring;
    }

    /// A filter on what closes an alert asks for the closed ones too.
    pub fn row_set(&self) -> RowSet {
        let closes = |column: &Column| {
            matches!(column, Column::Label | Column::Verdict | Column::Split | Column::SnoozedUntil)
        };
        self.rows.max(if self.filter.columns().iter().any(closes) { RowSet::Flagged } else { RowSet::Open })
    }

    /// Unfolded. Missing values come last either way, and ties go to the higher score.
    pub fn nodes(&self, investigation: &Investigation) -> Result<Vec<Node>, FilterError> {
        self.sort.prepare(investigation);
        let filter = self.filter.prepared(investigation);
        filter.check_values(investigation)?;
        let scoring = investigation.scoring();
        let row_set = self.row_set();
        let passes = |&node: &Node| {
            let is_in_set = match row_set {
                RowSet::Open => investigation.is_open(node),
                RowSet::Flagged => scoring.is_flagged(node) || investigation.is_raised(node),
                RowSet::All => true,
            };
            is_in_set && filter.accepts(investigation, node)
        };
        let key = |node: Node| {
            let primary = self
                .primary_key(investigation, node)
                .map_or(u64::MAX, |key| if self.descending { u64::MAX - 1 - key } else { key });
            let score = ordered_bits(scoring.score(node)).map_or(u32::MAX, |bits| !bits);
            SortKey { primary, score, node }
        };
        let mut keys: Vec<SortKey> = match row_set {
            RowSet::All => investigation.data().par_nodes().filter(passes).map(key).collect(),
            _ => investigation.flagged_or_raised().into_par_iter().filter(passes).map(key).collect(),
        };
        keys.par_sort_unstable();
        if row_set == RowSet::Open && self.sort == Column::Score && self.descending {
            // A sanctioned account must not wait at the end of the queue for its low score, nor an alert behind old flags.
            let urgency = |node: Node| {
                (!investigation.signals.is_listed(node), investigation.is_too_old_to_raise(node))
            };
            keys.sort_by_cached_key(|key| urgency(key.node));
        }
        if self.sort.kind(investigation) == ColumnType::Text
            && self.sort.words().is_empty()
            && self.sort != Column::Step
        {
            self.order_long_texts(investigation, &mut keys);
        }
        Ok(keys.into_iter().map(|key| key.node).collect())
    }

    /// Orders as the values do, but sees only the start of a text. Whole numbers come first, by size.
    fn primary_key(&self, investigation: &Investigation, node: Node) -> Option<u64> {
        match (self.sort.value(investigation, node), &investigation.data().timeline) {
            (Value::Text(_), Some(timeline)) if self.sort == Column::Step => {
                Some(timeline.steps[node.index()].into())
            }
            (Value::Number(number), _) => ordered_bits(number).map(u64::from),
            (Value::Money(number) | Value::Time(_, number), _) => {
                let bits = (number + 0.0).to_bits();
                (!number.is_nan()).then_some(if bits >> 63 == 0 { bits | 1 << 63 } else { !bits })
            }
            (Value::Text(text), _) if text.is_empty() => None,
            (Value::Text(text), _) if text == "none" && !self.sort.words().is_empty() => None,
            (Value::Text(text), _) => {
                text.parse::<u64>().ok().filter(|number| number >> 63 == 0).or_else(|| {
                    let start = std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0));
                    Some(1 << 63 | u64::from_be_bytes(start) >> 2)
                })
            }
        }
    }

    fn order_long_texts(&self, investigation: &Investigation, keys: &mut [SortKey]) {
        let text = |key: &SortKey| {
            if let Value::Text(text) = self.sort.value(investigation, key.node) { text } else { "".into() }
        };
        let order = |a: &SortKey, b: &SortKey| {
            if self.descending { text(b).cmp(&text(a)) } else { text(a).cmp(&text(b)) }
        };
        keys.par_chunk_by_mut(|a, b| a.primary == b.primary)
            .filter(|tied| tied.len() > 1)
            .for_each(|tied| tied.par_sort_by(order));
    }
}

/// A row's place in the queue: by the chosen column, then by falling score, and then as in the data.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    primary: u64,
    score: u32,
    node: Node,
}

/// Bits that order as the numbers do.
fn ordered_bits(number: f32) -> Option<u32> {
    let bits = (number + 0.0).to_bits();
    (!number.is_nan()).then_some(if bits >> 31 == 0 { bits | 1 << 31 } else { !bits })
}
