//! Elliptic's three files, and the transactions of Elliptic++.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;
use rayon::prelude::*;

use super::cells::numbers::{self, DecimalMark};
use super::cells::words::plain_label;
use super::cells::{ids, is_missing};
use super::links::{self, EdgeList};
use super::mapping::LabelColumn;
use super::names;
use super::nodes::{NewIds, NodeTable};
use super::notes::Notes;
use super::party_ids::PartyIds;
use super::propose::{Listing, Proposer, decimal_mark_of};
use super::sheet::{RowLocation, Sheet};
use super::source::Source;
use super::table::Table;
use crate::data::{Clock, Dataset, IdIndex, Label, Matrix, RowKind, StringsBuilder, Timeline, Topic};
use crate::statistics::narrow;
use crate::text::counted;

pub const FEATURES: &str = "txs_features";
pub const CLASSES: &str = "txs_classes";
pub const EDGES: &str = "txs_edgelist";
/// Elliptic's first features describe the transaction, and the rest its neighbours.
const LOCAL_FEATURES: usize = 93;

pub fn recognises(sources: &[Source]) -> bool {
    sources.iter().any(|source| [FEATURES, CLASSES, EDGES].iter().any(|name| source.table.ends_with(name)))
}

pub fn read(path: &Path, sources: &[Source], proposer: &mut Proposer, notes: &mut Notes) -> Result<Dataset> {
    let plus_plus = !sources.iter().any(|source| source.table.starts_with("elliptic"));
    let parts_of = |table: &str| {
        let mut parts: Vec<Source> =
            sources.iter().filter(|source| source.table.ends_with(table)).cloned().collect();
        // A file beside the archive that it came from counts once.
        parts.dedup_by(|later, _| !later.file_name().starts_with("part"));
        let file = format!("{}{table}.csv", if plus_plus { "" } else { "elliptic_" });
        ensure!(
            !parts.is_empty(),
            "{}: {file} is missing; Elliptic's layout is a folder of three files",
            path.display()
        );
        Ok(parts)
    };
    let features = parts_of(FEATURES)?;
    let edges = parts_of(EDGES)?;
    let classes = if proposer.mapping.labels.file.is_some() { None } else { Some(parts_of(CLASSES)?) };
    notes.fact(Topic::Layout, if plus_plus { "Elliptic++ transactions" } else { "Elliptic" });

    let unread = sources.iter().filter(|source| {
        !recognises(std::slice::from_ref(source)) && source.file_name() != super::folders::SYNTHETIC_MARK
    });
    unread.for_each(|source| {
        notes.fact(Topic::NotRead, format!("{}, which is none of the layout's three files", source.name))
    });

    let (mut data, mut index) = read_features(proposer.sheet(&features, notes)?, proposer, notes)?;
    if let Some(classes) = classes {
        let table = proposer.table(&classes, notes)?;
        let mapped =
            proposer.map_listing(table, Listing { classes: Some(["1", "2"]), ..Listing::default() })?;
        refuse_other_classes(&mapped.table, proposer.converter(&mapped).mapping.label.get())?;
        let mut classes =
            NodeTable::read(mapped, &mut index, NewIds::LeaveOut, &PartyIds::Plain, proposer, notes)?;
        let mut labels = vec![Label::UNKNOWN; data.node_count()];
        let labelled = classes.merge_labels(&mut labels, proposer, notes)?;
        ensure!(labelled, "{}: there is no column \"class\"", classes.mapped.table.sheet.path());
        let absent = classes
            .rows_by_node(data.node_count(), proposer, notes)?
            .iter()
            .filter(|row| row.is_none())
            .count();
        notes.tally(
            "missing classes",
            absent,
            "[transaction has no class, and counts|transactions have no class, and count] as unknown",
        );
        data.labels = labels.into();
    }
    let edges = EdgeList::read(proposer.sheet(&edges, notes)?, &index, &PartyIds::Plain, proposer, notes)?;
    links::connect(&mut data, &[edges], proposer.mapping.undirected, proposer.access.progress, notes)?;
    Ok(data)
}

/// In the published layout, a class that is neither 1 nor 2 is `unknown` or 3.
fn refuse_other_classes(table: &Table, label: Option<&LabelColumn>) -> Result<()> {
    let label = label.filter(|label| label.fraud == ["1"] && label.honest == ["2"]);
    let Some(column) = label.and_then(|label| table.column(&label.column)) else { return Ok(()) };
    let is_foreign = |cell: &str| {
        !matches!(cell, "1" | "2" | "unknown") && !["", "1", "2", "3"].contains(&plain_label(cell).as_str())
    };
    match column.texts().iter().position(is_foreign) {
        Some(row) => bail!(table.bad_cell(
            column,
            row,
            "is not a class of this layout (1 illicit, 2 licit, unknown); --fraud and --honest name others"
        )),
        None => Ok(()),
    }
}

#[derive(Default)]
struct FeatureRows {
    ids: StringsBuilder,
    places: Vec<RowLocation>,
    steps: Vec<f64>,
    values: Vec<f32>,
}

/// As text, the large file goes straight into numbers, without the detour through columns.
fn scan_text(sheet: &Sheet, proposer: &Proposer) -> Result<(FeatureRows, Vec<String>)> {
    let first_row: Vec<String> = sheet.sample()[0].iter().map(|cell| cell.trim().to_owned()).collect();
    let FeaturesHeader { skipped, names, is_present } = FeaturesHeader::of(&first_row, sheet)?;
    let mark = decimal_mark_of(sheet, &proposer.mapping).unwrap_or(DecimalMark::Point);
    let number = |row: &StringRecord, field: usize| {
        let cell = row.get(field).unwrap_or_default();
        let parsed = mark
            .parse(cell)
            .or_else(|| mark.parse(cell.trim()))
            .or_else(|| is_missing(cell.trim()).then_some(f64::NAN));
        parsed
            .ok_or_else(|| anyhow!("field {}, {:?}, is not a number", field + 1, crate::text::cut(cell, 60)))
    };
    let runs = sheet.scan(is_present, proposer.access.progress, |rows: &mut FeatureRows, row, place| {
        let id = row[skipped].trim();
        ensure!(!ids::is_rounded(id), "{id:?} {}", ids::ROUNDED);
        ensure!(!ids::mended(id).is_empty(), "the id is missing");
        rows.ids.push(ids::mended(id));
        rows.places.push(place);
        rows.steps.push(number(row, skipped + 1)?);
        for field in (skipped + 2..).take(names.len()) {
            rows.values.push(narrow(number(row, field)?));
        }
        Ok(())
    })?;

    let mut all = FeatureRows::default();
    all.values.reserve_exact(runs.iter().map(|run| run.values.len()).sum());
    for run in runs {
        all.ids.append(run.ids);
        all.places.extend(run.places);
        all.steps.extend(run.steps);
        all.values.extend(run.values);
    }
    Ok((all, names))
}

fn read_columns(
    table: &Table,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<(FeatureRows, Vec<String>)> {
    let header: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
    let FeaturesHeader { skipped, names, .. } = FeaturesHeader::of(&header, &table.sheet)?;
    let columns = &table.columns[skipped..];
    let mut all = FeatureRows {
        steps: proposer.numbers(table, &columns[1], notes)?,
        values: vec![0.0; table.rows() * names.len()],
        places: (0..table.rows()).map(|row| table.places().of(row)).collect(),
        ..FeatureRows::default()
    };
    proposer.ids(table, &columns[0], notes)?.iter().for_each(|id| all.ids.push(id));
    for (feature, column) in columns[2..].iter().take(names.len()).enumerate() {
        let cells = all.values.iter_mut().skip(feature).step_by(names.len());
        cells.zip(proposer.numbers(table, column, notes)?).for_each(|(cell, value)| *cell = narrow(value));
    }
    Ok((all, names))
}

fn read_features(sheet: Sheet, proposer: &mut Proposer, notes: &mut Notes) -> Result<(Dataset, IdIndex)> {
    let ((all, names), sheet) = if sheet.is_delimited() {
        (scan_text(&sheet, proposer)?, sheet)
    } else {
        let table = Table::read(sheet, proposer.access, notes)?;
        (read_columns(&table, proposer, notes)?, table.sheet)
    };
    let mut index = IdIndex::default();
    for (row, id) in all.ids.finish().iter().enumerate() {
        let first = index.insert(id).index();
        if first != row {
            bail!(
                "{}: the id {id:?} already appears in {}",
                sheet.locate(all.places[row]),
                sheet.locate(all.places[first])
            );
        }
    }
    let file = sheet.file_name();
    notes.fact(
        "features",
        format!(
            "{} of {file}: id, time step and {}",
            counted(index.count(), "row"),
            counted(names.len(), "feature")
        ),
    );
    let missing = all
        .values
        .par_chunks(1 << 16)
        .map(|values| values.iter().filter(|value| value.is_nan()).count())
        .sum();
    notes.tally_missing(missing, &file);

    let mut data = Dataset::new(RowKind::Transaction, index.ids());
    data.timeline = Timeline::new(Clock::Ticks, &all.steps);
    data.features = Matrix { names: names.into(), values: all.values.into() };
    Ok((data, index))
}

/// What the first row of the features says.
struct FeaturesHeader {
    /// How many leading columns to skip.
    skipped: usize,
    names: Vec<String>,
    /// If not, the first row is data.
    is_present: bool,
}

impl FeaturesHeader {
    fn of(first_row: &[String], sheet: &Sheet) -> Result<Self> {
        let skipped = usize::from(first_row.len() > 1 && names::is_row_index(&first_row[0]));
        let padding = first_row.iter().rev().take_while(|name| name.is_empty()).count();
        let never_filled =
            |field: usize| sheet.sample().iter().all(|row| row.get(field).is_none_or(str::is_empty));
        let end = first_row.len()
            - (first_row.len() - padding..first_row.len()).rev().take_while(|&f| never_filled(f)).count();
        let first = first_row.get(skipped..end).filter(|cells| cells.len() > 2);
        let first = first.with_context(|| {
            format!("{}, line 1: an id, a time step and features are expected", sheet.path())
        })?;

        let is_text = |cell: &String| numbers::peek(cell).is_none() && !is_missing(cell);
        let named = is_text(&first[0]) && is_text(&first[1]);
        // pandas heads a file that it read without a header with 0, 1, 2 and so on.
        let numbered = first.iter().enumerate().all(|(index, cell)| *cell == index.to_string());
        let name = |index: usize| match index.checked_sub(LOCAL_FEATURES) {
            _ if named => first[index + 2].clone(),
            None => format!("local_{}", index + 1),
            Some(index) => format!("aggregate_{}", index + 1),
        };
        let names = (0..first.len() - 2).map(name).collect();
        Ok(Self { skipped, names, is_present: named || numbered })
    }
}
