//! A ledger: one row for each transfer. Its accounts are scored, or its transfers if they carry the labels.
//!
//! Each kind of export is mapped, converted and checked on its own, and then joined to the others. `repeats` counts
//! each transfer once, and `assembly` puts them in order of time.

mod account_tables;
mod account_versions;
mod accounts;
mod assembly;
mod beside;
mod chain;
mod dated_rows;
mod joining;
mod keyed_tables;
mod label_tables;
mod overlaps;
mod partyless;
mod rates;
mod repeats;
mod sets;
mod sorting;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::account_versions::LOST_COLUMN;
pub use self::beside::{DescribedAccounts, SideTables};
use self::chain::ChainFacts;
use self::sorting::Beside;
use super::convert::{Converted, Converter, LedgerRows};
use super::database::TableCursor;
use super::mapping::{CellFormat, ColumnUse, RowOrder, TableMapping};
use super::notes::Notes;
use super::propose::selection::{TableSelection, name_unread};
use super::propose::{Exchange, MappedTable, Proposer};
use super::record::{Cursor, Entry, Record, reconcile};
use super::setting::Setting;
use super::sheet::Sheet;
use super::table::Table;
use super::{check, names};
use crate::data::{Conventions, Dataset, Topic};
use crate::memory;

const PREVIEWED_ROWS: usize = 5;

/// A ledger's column as the user is shown it, to confirm its role.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnPreview {
    pub name: String,
    pub role: Option<Setting>,
    pub examples: Vec<String>,
}

pub struct LedgerContents {
    pub data: Dataset,
    pub preview: Vec<ColumnPreview>,
    /// It says nothing yet about the source's state.
    pub cursor: Cursor,
    pub entry: Option<Entry>,
}

impl LedgerContents {
    /// For data that has no record, and is only ever read as a whole.
    pub fn of(data: Dataset) -> Self {
        Self { data, preview: Vec::new(), cursor: Cursor::default(), entry: None }
    }
}

/// The transfers of all kinds of export, with a row of `table` for each.
struct Joined {
    table: Table,
    rows: LedgerRows,
    /// That of the first kind, with the uses and formats of all.
    mapping: TableMapping,
    /// For each file, whether it runs backwards.
    runs_backwards: Vec<bool>,
    exchanges: Vec<Exchange>,
    /// For each row of a statement, negative if its account paid. NaN for other rows, and empty if there are only those.
    signs: Vec<f64>,
    /// The rows from this one on are those that only the record still has.
    history: usize,
}

/// `selection` has at least one ledger. Takes the table of labels, if the ledger has parties.
pub fn read(
    selection: TableSelection,
    labels: &mut Option<Table>,
    record: Option<&Record>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<LedgerContents> {
    let TableSelection { nodes, others, ledgers, chain, .. } = selection;
    let label_edit = proposer.edits().get(Setting::Label);
    let has_labels = |header: &[String]| {
        names::offers(header, Setting::Label)
            || label_edit.is_some_and(|given| header.iter().any(|name| names::same_name(name, given)))
    };
    let has_other_labels = labels.is_some() || nodes.iter().any(|sheet| has_labels(sheet.header()));
    let has_history = record.map(Record::heads).transpose()?.is_some_and(|heads| !heads.is_empty());
    let mut tables = Vec::new();
    let mut empty = None;
    for sheet in ledgers {
        let table = read_table(sheet, proposer, notes)?;
        if table.rows() > 0 {
            tables.push(proposer.map_ledger(table, has_other_labels)?);
        } else {
            // A file that has just been rotated has none yet.
            let complaint = format!("{} has a header but no rows", table.sheet.path());
            ensure!(has_history && !proposer.options.transient.drops_history, complaint);
            empty = Some(complaint);
        }
    }
    let preview = preview(&tables, proposer);
    let has_parties = |mapped: &MappedTable| proposer.mapping.tables[mapped.place].has_parties();
    if tables.len() == 1 && !has_parties(&tables[0]) {
        nodes.iter().for_each(|sheet| {
            notes.notice(Topic::NotRead, format!("{}, since the rows have no parties", sheet.file_name()))
        });
        others.iter().for_each(|sheet| name_unread(sheet, notes));
        return Ok(LedgerContents {
            preview,
            ..LedgerContents::of(partyless::read(tables.remove(0), proposer, notes)?)
        });
    }
    for mapped in tables.extract_if(.., |mapped| !has_parties(mapped)) {
        notes.notice(
            Topic::NotRead,
            format!("{}, which has no sender and receiver", mapped.table.sheet.file_name()),
        );
    }

    let no_parties = "no table has a sender and a receiver; name the one to open with --table";
    ensure!(!tables.is_empty() || empty.is_some(), no_parties);

    let source_tables = tables.len();
    // Rows that were read under guesses are about to be refused, and must not be held against the record.
    let record = record.filter(|_| !proposer.must_ask());
    let reconciled = record.map(|record| reconcile(record, &tables, proposer, notes)).transpose()?.flatten();
    let mut entry = reconciled.map(|(entry, history)| {
        tables.extend(history);
        entry
    });
    ensure!(!tables.is_empty(), empty.unwrap_or_default());
    let mut cursor = Cursor::default();
    if proposer.is_database && source_tables == 1 {
        cursor.table = TableCursor::new(proposer.converter(&tables[0]));
    }

    let has_chain_tables = !chain.is_empty();
    let mut facts = ChainFacts::default();
    for (kind, sheet) in chain {
        if let Err(error) = facts.add(kind, sheet, proposer, notes) {
            notes.notice(Topic::NotRead, format!("{error:#}"));
        }
    }
    proposer.name_native_coin(&tables);
    proposer.name_tokens(&tables, &facts.tokens, notes);
    let place = tables[0].place;
    let is_alone = tables.len() == 1;
    let mut all: Option<Joined> = None;
    let mut ends = Vec::new();
    let mut can_follow = false;
    for (number, mapped) in tables.into_iter().enumerate() {
        let is_history = number >= source_tables;
        let next =
            if is_history { convert_history(mapped, proposer)? } else { convert(mapped, proposer, notes)? };
        if source_tables == 1 && !is_history && !has_chain_tables && next.can_grow() {
            cursor.extents =
                next.table.sheet.extents(next.table.places(), proposer.access).unwrap_or_default();
            can_follow = !cursor.extents.is_empty() || cursor.table.is_some();
        }
        let joined = if let Some(earlier) = all.take() { earlier.with(next)? } else { next };
        ends.push(joined.rows.count());
        all = Some(joined);
    }
    let mut joined = all.context("there is no ledger")?;
    let has_owners = proposer.settle_owners(&mut joined.rows, &joined.table, &joined.signs, notes);
    if (has_owners || !is_alone) && !proposer.mapping.ledgers().any(|table| table.mirrors.is_absent()) {
        let pairs = check::mirrors::in_statements(&joined.rows, |row| joined.signs[row]);
        check::mirrors::merge(&pairs, &mut joined.rows, notes);
    }
    facts.complete(&mut joined.rows);
    chain::skip_restated(&mut joined.rows, &ends, notes);
    proposer.weigh(check::zones(&joined.rows.zones).filter(|_| !proposer.is_piece), None, notes);
    proposer.settle_party_kinds(&joined.rows, place);
    let familiar =
        nodes.into_iter().map(|sheet| Table::read(sheet, proposer.access, notes)).collect::<Result<_>>()?;
    let ties_by_id = joined.table.sheet.source(0).is_unordered();
    let has_id_column = joined.rows.ids.is_some();
    let beside = Beside { familiar, others, labels_file: labels.take() };
    let mut data = assembly::assemble(joined, beside, entry.as_mut(), proposer, notes)?;
    entry.iter_mut().for_each(|entry| entry.settle_labels(&mut data, &proposer.mapping, notes));

    let has_own_ids = proposer.mapping.own_ids == Some(true);
    let knows_ties = !ties_by_id || has_own_ids || !has_id_column;
    let is_settled = entry.as_ref().is_none_or(|entry| !entry.has_undecided_rows);
    // Labels that are left out would change unnoticed.
    let has_unused_labels =
        data.account_ledger().is_some() && proposer.mapping.tables[place].label.get().is_some();
    let can_follow =
        can_follow && knows_ties && is_settled && !has_unused_labels && !proposer.mapping.undirected;
    cursor.conventions = can_follow.then_some(Conventions { ties_by_id, has_own_ids });
    Ok(LedgerContents { data, preview, cursor, entry })
}

/// Some rows of a ledger, without the tables beside it.
pub fn read_part(table: Table, proposer: &mut Proposer, notes: &mut Notes) -> Result<Dataset> {
    let mapped = proposer.map_ledger(table, true)?;
    let place = mapped.place;
    proposer.name_native_coin(std::slice::from_ref(&mapped));
    proposer.name_tokens(std::slice::from_ref(&mapped), &ChainFacts::default().tokens, notes);
    let joined = convert(mapped, proposer, notes)?;
    ensure!(joined.can_grow(), "some rows give several transfers");
    proposer.weigh(check::zones(&joined.rows.zones).filter(|_| !proposer.is_piece), None, notes);
    proposer.settle_party_kinds(&joined.rows, place);
    assembly::assemble(joined, Beside::default(), None, proposer, notes)
}

fn read_table(sheet: Sheet, proposer: &Proposer, notes: &mut Notes) -> Result<Table> {
    let table = Table::read(sheet, proposer.access, notes)?;
    // Text is needed whole, and is quickest to gather for all columns at once.
    table
        .columns
        .par_iter()
        .filter(|column| !column.looks().is_numeric && !column.looks().is_date)
        .for_each(|column| _ = column.texts());
    Ok(table)
}

fn preview(tables: &[MappedTable], proposer: &Proposer) -> Vec<ColumnPreview> {
    let mut preview: Vec<ColumnPreview> = Vec::new();
    for MappedTable { table, place } in tables {
        for column in table.columns.iter().filter(|column| !names::is_row_index(&column.name)) {
            if !preview.iter().any(|shown| shown.name == column.name) {
                let mapping = &proposer.mapping.tables[*place];
                // The preview is cached, and an ignored column is never stored.
                let is_ignored = mapping.use_of(&column.name) == Some(ColumnUse::Ignored);
                let rows = if is_ignored { 0 } else { table.rows().min(PREVIEWED_ROWS) };
                let examples = (0..rows).map(|row| column.cell(row)).collect();
                let role = mapping.role_of(&column.name);
                preview.push(ColumnPreview { name: column.name.clone(), role, examples });
            }
        }
    }
    preview
}

fn convert(mapped: MappedTable, proposer: &mut Proposer, notes: &mut Notes) -> Result<Joined> {
    let converter = proposer.converter(&mapped);
    let file = mapped.table.sheet.file_name();
    if let Some(export) = &converter.mapping.export {
        notes.fact("export", format!("{file} is read as {export}"));
    }
    converter.mapping.caveat.iter().for_each(|caveat| notes.notice("export", caveat));
    let is_gone = |(role, name): &(Setting, &String)| {
        matches!(role, Setting::Amount | Setting::Time) && mapped.table.column(name).is_none()
    };
    for (role, name) in converter.mapping.used_up().into_iter().filter(is_gone) {
        notes.notice(
            "mapping",
            format!("{file} lacks the column {name:?}, which the mapping takes for the {}", role.name()),
        );
    }
    let mut converted = converter.transfers(notes)?;
    let exchanges = rates::exchanges(converter, &converted.rows)?;
    proposer.check(&mapped, &mut converted, notes);
    Ok(joined(mapped, converted, exchanges, proposer))
}

/// These rows were checked, and all was said about them, while the source had them.
fn convert_history(mapped: MappedTable, proposer: &Proposer) -> Result<Joined> {
    let notes = &mut Notes::default();
    let converter = proposer.converter(&mapped);
    let mut converted = Converter { settled: Some(converter.mapping), ..converter }.transfers(notes)?;
    let exchanges = rates::exchanges(converter, &converted.rows)?;
    if mapped
        .table
        .rows_by_part()
        .iter()
        .any(|(part, _)| super::served::is_source(&mapped.table.sheet.source(*part).name))
    {
        // A request may name a zone where the source names none, and nobody could have been asked.
        converted.rows.zones = Default::default();
    }
    if let Some(rule) = converter.mapping.mirrors.get() {
        let pairs = check::mirrors::pairs(&converted, &mapped.table, rule);
        check::mirrors::merge(&pairs, &mut converted.rows, notes);
    }
    Ok(Joined { history: 0, ..joined(mapped, converted, exchanges, proposer) })
}

fn joined(
    mapped: MappedTable,
    converted: Converted,
    exchanges: Vec<Exchange>,
    proposer: &Proposer,
) -> Joined {
    let mapping = proposer.mapping.tables[mapped.place].clone();
    let mut table = mapped.table;
    mapping.used_up().into_iter().for_each(|(_, name)| _ = table.remove(name));
    if !proposer.is_piece && proposer.access.since.is_none() {
        memory::give_back();
    }
    if let Some(origins) = &converted.rows.origins {
        table = table.gather(origins);
    }
    let runs_backwards = |part: usize| {
        let own = proposer.mapping.file(&table.sheet.source(part).name).and_then(|file| file.order);
        own.or(mapping.order) == Some(RowOrder::NewestFirst)
    };
    let runs_backwards = (0..table.sheet.part_count()).map(runs_backwards).collect();
    let rows = converted.rows;
    let entries = converted.entries.filter(|_| mapping.legs.get().is_none());
    let signs =
        entries.map(|entries| (0..rows.count()).map(|row| entries.signed[rows.origin(row)]).collect());
    Joined {
        table,
        history: rows.count(),
        rows,
        mapping,
        runs_backwards,
        exchanges,
        signs: signs.unwrap_or_default(),
    }
}

impl Joined {
    /// Whether rows that are appended to its files simply follow the others.
    fn can_grow(&self) -> bool {
        let mapping = &self.mapping;
        let is_row_by_row =
            !mapping.is_statement() && self.rows.origins.is_none() && mapping.mirrors.get().is_none();
        is_row_by_row && mapping.sequence().is_empty() && !self.runs_backwards.contains(&true)
    }

    fn with(mut self, mut other: Self) -> Result<Self> {
        self.signs.resize(self.rows.count(), f64::NAN);
        other.signs.resize(other.rows.count(), f64::NAN);
        self.signs.append(&mut other.signs);
        self.history += other.history;
        let rows = self.rows.joined(other.rows, [self.table.sheet.path(), other.table.sheet.path()])?;
        for (name, format) in other.mapping.formats {
            // Two exports may use one name for numbers and for words.
            let own = self.mapping.formats.entry(name).or_insert(format.clone());
            if std::mem::discriminant(own) != std::mem::discriminant(&format)
                || *own == CellFormat::Number(None)
            {
                *own = if *own == CellFormat::Number(None) && matches!(format, CellFormat::Number(_)) {
                    format
                } else {
                    CellFormat::Text
                };
            }
        }
        other
            .mapping
            .columns
            .into_iter()
            .for_each(|(name, own)| _ = self.mapping.columns.entry(name).or_insert(own));
        match other.mapping.label.get() {
            Some(label) if self.mapping.label.get().is_some() => _ = other.table.remove(&label.column),
            Some(_) => self.mapping.label = other.mapping.label,
            None => {}
        }
        self.table.append(other.table);
        self.runs_backwards.extend(other.runs_backwards);
        self.exchanges.extend(other.exchanges);
        Ok(Self { rows, ..self })
    }
}
