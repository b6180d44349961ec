//! Finds the kinds of entity that a ledger's columns name, by their values and without labels.

use std::ops::Range;

use anyhow::{Context, Result};
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::data::{ColumnSource, Entity, LARGEST_CODE, Ledger, Part, TextCells, TransferId};
use crate::read::Mapping;
use crate::read::mapping::{ColumnUse, TableKind};
use crate::read::names::same_name;
use crate::statistics::median;

/// The latest rows are judged, and all of those, since a sample would hide that values repeat.
const MOST_JUDGED_ROWS: usize = 100_000;
/// A kind has at least so many repeats for each of its values.
const LEAST_REPEATS: f64 = 0.01;
/// With no more values than this, a kind is a category, such as a country or a channel.
const MOST_CATEGORY_VALUES: usize = 50;
/// So is a kind whose values each stand in so many of the judged rows, such as a town.
const CROWD: f64 = 100.0;
/// Counts and ages crowd near zero, and codes do not. Their median is at least this, or this share of their largest.
const LEAST_MEDIAN_CODE: (f64, f64) = (100.0, 0.3);
/// With fewer codes than this, trees can tell them apart as they are.
const LEAST_CODES: f64 = 24.0;

#[derive(Clone, Debug, PartialEq)]
pub struct NamedEntity {
    pub entity: Entity,
    /// How many different ones the judged rows name.
    pub values: usize,
    pub rows_per_value: f64,
    /// Whether `--entity` or `--keep` has asked for it.
    pub is_wanted: bool,
}

impl NamedEntity {
    /// Goes by the latest transfers before `end`. `None` if the ledger lacks one of its columns.
    pub fn count(ledger: &Ledger, entity: Entity, end: usize) -> Option<Self> {
        let cells = entity.cells(ledger)?;
        let identities =
            Vec::from_iter(judged_rows(end).filter_map(|row| cells.identity(TransferId::new(row))));
        let values = HashSet::<&u64>::from_iter(&identities).len();
        Some(Self {
            entity,
            values,
            rows_per_value: identities.len() as f64 / values as f64,
            is_wanted: false,
        })
    }

    /// Whether each value is shared by so many that sharing it links nobody.
    pub fn is_category(&self) -> bool {
        self.values <= MOST_CATEGORY_VALUES || self.rows_per_value >= CROWD
    }
}

fn judged_rows(end: usize) -> Range<usize> {
    end.saturating_sub(MOST_JUDGED_ROWS)..end
}

/// The kinds beside the two parties that the transfers before `end` name, in the order of their names.
#[tracing::instrument(name = "find_entities", skip_all)]
pub fn named(ledger: &Ledger, mapping: &Mapping, end: usize) -> Vec<NamedEntity> {
    let rows = judged_rows(end);
    let declared = Vec::from_iter(mapping.entities.iter().filter_map(|text| parse(text, ledger).ok()));
    let is_wanted = |entity: &Entity| match &entity.0[..] {
        [Part::Column(name)] if mapping.keeps(name) && ledger.given_numbers(name).is_none() => true,
        _ => declared.contains(entity),
    };
    let mut candidates = declared.clone();
    candidates.extend(text_parts(ledger, mapping, &rows).into_iter().map(Entity::from));
    let codes =
        whole_columns(ledger, mapping, &rows).into_iter().filter(|name| are_codes(ledger, name, &rows));
    candidates.extend(codes.map(|name| Part::Column(name).into()));
    candidates.sort_by_cached_key(Entity::to_string);
    candidates.dedup();

    let judge = |entity: Entity| {
        let named = NamedEntity { is_wanted: is_wanted(&entity), ..NamedEntity::count(ledger, entity, end)? };
        let repeats = named.values as f64 * (named.rows_per_value - 1.0);
        let is_repeated = named.values > 1 && repeats >= (LEAST_REPEATS * named.values as f64).max(1.5);
        (is_repeated || named.is_wanted).then_some(named)
    };
    let found = Vec::from_par_iter(candidates.into_par_iter().filter_map(judge));
    // A mailbox or a subnet that joins no two of its column's values adds nothing to the column.
    let is_copy = |derived: &NamedEntity| {
        let is_source = |other: &NamedEntity| match (&other.entity.0[..], &derived.entity.0[..]) {
            ([Part::Column(name)], [Part::Mailbox(own) | Part::Subnet(own)]) => name == own,
            _ => false,
        };
        !derived.is_wanted && found.iter().any(|other| is_source(other) && other.values == derived.values)
    };
    found.iter().filter(|named| !is_copy(named)).cloned().collect()
}

/// Whether models may use a column, and no role says what it means.
fn is_free(mapping: &Mapping, column: &str) -> bool {
    let is_usable = |own| matches!(own, ColumnUse::Feature | ColumnUse::Entity | ColumnUse::Kept);
    mapping.keeps(column)
        || mapping
            .ledgers()
            .all(|table| table.use_of(column).is_none_or(is_usable) && table.role_of(column).is_none())
}

/// The columns of text that models may use. A side table's must have dates, unless it is kept.
pub fn free_texts(ledger: &Ledger, mapping: &Mapping) -> Vec<String> {
    let is_usable = |name: &String| match ledger.text_cells(name) {
        Some(cells @ TextCells::Joined { .. }) => {
            let written = cells.written_name().unwrap_or(name);
            let is_shown = mapping.tables.iter().any(|table| {
                table.holds != TableKind::Transfers && table.use_of(written) == Some(ColumnUse::Shown)
            });
            mapping.keeps(name) || mapping.keeps(written) || !(is_shown || cells.is_undated())
        }
        _ => is_free(mapping, name),
    };
    ledger.text_names().into_iter().filter(is_usable).collect()
}

/// Each free column of text, and what can be derived from it.
fn text_parts(ledger: &Ledger, mapping: &Mapping, rows: &Range<usize>) -> Vec<Part> {
    let mut parts = Vec::new();
    for name in free_texts(ledger, mapping) {
        let Some(cells) = ledger.text_cells(&name) else { continue };
        let filled = rows.clone().map(|row| cells.get(TransferId::new(row))).filter(|cell| !cell.is_empty());
        let sample = Vec::from_iter(filled.take(200));
        let fits_most =
            |part: &Part| 2 * sample.iter().filter_map(|cell| part.of_text(cell)).count() > sample.len();
        let derived = [Part::Mailbox, Part::Domain, Part::Subnet].map(|part| part(name.clone()));
        let own = [Part::Column(name.clone())].into_iter().chain(derived.into_iter().filter(fits_most));
        parts.extend(own.filter(|part| !repeats_its_key(part, &cells, rows)));
    }
    parts
}

/// Whether a part of a side table's column joins no two of the table's accounts or things, and so only names them again.
fn repeats_its_key(part: &Part, cells: &TextCells, rows: &Range<usize>) -> bool {
    let TextCells::Joined { table, .. } = cells else { return false };
    let mut holders = HashMap::new();
    rows.clone().map(TransferId::new).all(|transfer| {
        let holder = table.subject(transfer);
        part.of_text(cells.get(transfer))
            .is_none_or(|value| *holders.entry(value).or_insert(holder) == holder)
    })
}

/// The free columns whose numbers are whole in these rows, in the order of their names.
pub fn whole_columns(ledger: &Ledger, mapping: &Mapping, rows: &Range<usize>) -> Vec<String> {
    let is_whole = |value: &f32| value.is_nan() || (value.abs() <= LARGEST_CODE && value.fract() == 0.0);
    let whole = ledger.attributes.numbers.iter().filter(|column| {
        column.source == ColumnSource::Given
            && column.values[rows.clone()].iter().all(is_whole)
            && is_free(mapping, &column.name)
    });
    let mut names = Vec::from_iter(whole.map(|column| column.name.clone()));
    names.sort();
    names
}

/// Whether a column's whole numbers name things, and do not count or measure them.
fn are_codes(ledger: &Ledger, column: &str, rows: &Range<usize>) -> bool {
    let values = &ledger.given_numbers(column).unwrap_or_default()[rows.clone()];
    let sample = values.iter().step_by(values.len().div_ceil(2000).max(1)).filter(|value| !value.is_nan());
    // A default that fills the blanks must not decide it.
    let mut sample = Vec::from_iter(sample.map(|&value| f64::from(value)));
    sample.sort_by(f64::total_cmp);
    let most_alike = sample.len() / 20 + 1;
    let thinned = sample.chunk_by(|a, b| a == b).flat_map(|alike| alike.iter().take(most_alike)).copied();
    let (Some(&least), Some(&largest)) = (sample.first(), sample.last()) else { return false };
    let least_median = LEAST_MEDIAN_CODE.0.min(LEAST_MEDIAN_CODE.1 * largest);
    least >= -1.0 && largest - least >= LEAST_CODES && median(thinned) >= least_median
}

/// Reads an entity as `--entity` takes it: columns, or what is derived from them, joined by `+`.
pub fn parse(text: &str, ledger: &Ledger) -> Result<Entity> {
    let attributes = &ledger.attributes;
    let mut parts = vec![Part::Sender, Part::Receiver];
    for name in ledger.text_names() {
        parts
            .extend([Part::Column, Part::Mailbox, Part::Domain, Part::Subnet].map(|part| part(name.clone())));
    }
    for numbers in attributes.numbers.iter().filter(|column| column.source == ColumnSource::Given) {
        parts.push(Part::Column(numbers.name.clone()));
        parts.extend(ledger.times.is_some().then(|| Part::DayLess(numbers.name.clone())));
    }
    // A column goes before a party or a derived part of the same name.
    parts.sort_by_key(|part| !matches!(part, Part::Column(_)));
    let find = |name: &str| parts.iter().find(|part| same_name(&part.to_string(), name.trim())).cloned();
    if let Some(part) = find(text) {
        return Ok(part.into());
    }
    let part = |name: &str| {
        find(name).with_context(|| {
            format!("--entity {text:?}: the ledger has no free column {name:?}; its parties are called sender and receiver here")
        })
    };
    text.split('+').try_fold(Entity(Vec::new()), |entity, name| Ok(entity.with(&part(name)?.into())))
}
