//! The data's columns as they are judged: numbers and texts alike, on a sample of rows.

use std::borrow::Cow;

use crate::data::categories::is_missing;
use crate::data::{ColumnSource, Dataset, Strings};
use crate::features::entities;
use crate::read::Mapping;
use crate::read::mapping::ColumnUse;
use crate::read::names::same_name;
use crate::train::split::Split;

/// So many rows tell a share of one in a thousand well enough.
const MOST_JUDGED_ROWS: usize = 30_000;
const PREFIXES: [&str; 3] = ["sender", "receiver", "mean"];
const NOTHING: [&str; 4] = ["0", "false", "no", "n"];

pub struct Column<'a> {
    pub name: &'a str,
    cells: Cells<'a>,
}

enum Cells<'a> {
    Numbers(Box<dyn Fn(usize) -> f32 + Sync + 'a>),
    Texts(&'a Strings),
    /// The data has only each account's shares of its values.
    Shares,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell<'a> {
    Blank,
    /// Its bits.
    Number(u32),
    Text(&'a str),
}

impl<'a> Column<'a> {
    pub fn cell(&self, row: usize) -> Cell<'a> {
        let number = self.number(row).map(|number| Cell::Number(number.to_bits()));
        number.or(self.text(row).map(Cell::Text)).unwrap_or(Cell::Blank)
    }

    pub fn number(&self, row: usize) -> Option<f32> {
        let Cells::Numbers(values) = &self.cells else { return None };
        Some(values(row)).filter(|number| !number.is_nan())
    }

    pub fn text(&self, row: usize) -> Option<&'a str> {
        let Cells::Texts(cells) = self.cells else { return None };
        Some(cells.get(row)).filter(|cell| !is_missing(cell))
    }

    pub fn has_numbers(&self) -> bool {
        matches!(self.cells, Cells::Numbers(_))
    }

    /// Whether the cell is neither blank, nor zero, nor a no.
    pub fn is_set(&self, row: usize) -> bool {
        let says_something = |text: &str| !NOTHING.iter().any(|word| text.eq_ignore_ascii_case(word));
        self.number(row).is_some_and(|number| number != 0.0) || self.text(row).is_some_and(says_something)
    }
}

/// Those that a model could learn from, as features or as entities.
pub fn all<'a>(data: &'a Dataset, mapping: &Mapping) -> Vec<Column<'a>> {
    let mut columns: Vec<Column> = Vec::new();
    let mut add = |name: &'a str, cells| {
        if columns.iter().all(|column| column.name != name) {
            columns.push(Column { name, cells });
        }
    };
    for feature in 0..data.features.width() {
        let name = super::source_column(data, feature);
        match data.feature_source(feature) {
            ColumnSource::Computed => {}
            ColumnSource::Category { .. } => add(name, data.text(name).map_or(Cells::Shares, Cells::Texts)),
            ColumnSource::Share { .. } => add(name, Cells::Shares),
            _ => add(name, Cells::Numbers(Box::new(data.feature_column(feature)))),
        }
    }
    if let Some(ledger) = data.timed_rows() {
        let is_shown =
            |name: &str| mapping.ledgers().any(|table| table.use_of(name) == Some(ColumnUse::Shown));
        let free = entities::free_texts(ledger, mapping);
        let own = ledger.attributes.texts.iter().filter(|text| !is_shown(&text.name));
        let joined = data.texts.iter().filter(|text| free.contains(&text.name));
        own.chain(joined).for_each(|text| add(&text.name, Cells::Texts(&text.values)));
    }
    // A table of customers gives the receivers its columns too, all blank.
    let is_blank = |column: &Column| (0..data.node_count()).all(|row| column.cell(row) == Cell::Blank);
    columns.retain(|column| matches!(column.cells, Cells::Shares) || !is_blank(column));
    columns
}

/// A column's name without what txlens has put before it: the side of an account, or that it is a mean.
pub fn name_in_file<'a>(data: &Dataset, name: &'a str) -> &'a str {
    let bare = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)?.strip_prefix('_'));
    bare.filter(|_| is_joined(data, name)).unwrap_or(name)
}

/// Whether a ledger's column is not its own, but comes from a table beside it or is made for its accounts.
pub fn is_joined(data: &Dataset, name: &str) -> bool {
    data.ledger().map(|ledger| &ledger.attributes).is_some_and(|own| {
        own.numbers.iter().all(|column| column.name != name)
            && own.texts.iter().all(|column| column.name != name)
    })
}

/// Whether a mapping means this column by that name. A joined one has a prefix that its file lacks: a side, or
/// the column that it is joined by.
pub fn is_meant(data: &Dataset, column: &str, given: &str) -> bool {
    let is_prefix = |start: &str| PREFIXES.contains(&start) || !is_joined(data, start);
    let mut parts = column.match_indices('_').map(|(place, _)| column.split_at(place));
    same_name(column, given)
        || (parts.any(|(start, rest)| same_name(rest, given) && is_prefix(start)) && is_joined(data, column))
}

/// A sample of the rows up to the end of validation, or of all where none has a label.
pub fn judged_rows(data: &Dataset, split: &Split) -> Vec<usize> {
    let last = split.train.last().max(split.val.last());
    let end = last.map_or(data.node_count(), |last| last.index() + 1);
    (0..end).step_by(stride(end)).collect()
}

/// An even sample of these.
pub fn thinned<T: Clone>(all: &[T]) -> Cow<'_, [T]> {
    match stride(all.len()) {
        1 => all.into(),
        stride => all.iter().step_by(stride).cloned().collect(),
    }
}

fn stride(rows: usize) -> usize {
    rows.div_ceil(MOST_JUDGED_ROWS).max(1)
}
